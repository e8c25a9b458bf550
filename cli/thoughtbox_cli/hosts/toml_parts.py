"""The parts that go in a TOML file. tomlkit keeps the layout, and each edit is checked to keep the meaning."""

import contextlib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import tomlkit

from thoughtbox_cli.hosts.parts import SERVER, Launch, check_is_not_by_url

_SERVERS = "mcp_servers"
_OUR_HEADER = re.compile(rf"(^\n)?^\[{_SERVERS}\.{SERVER}\].*\n?", re.MULTILINE)
_FEATURES_HEADER = re.compile(r"^[ \t]*\[[ \t]*features[ \t]*\].*", re.MULTILINE)
_FEATURES_TABLE = f"\n[features]  # for {SERVER}\n"


@dataclass
class TomlServer:
    """`defaults` are set only where the user has not set them."""

    defaults: Mapping[str, object]

    def launch_in(self, text: str) -> Launch | None:
        return Launch.of_server(_split(text)[0])

    def put_in(self, text: str, launch: Launch) -> str:
        entry, others = _split(text)
        check_is_not_by_url(entry.get)
        wanted = launch.server() | {name: value for name, value in self.defaults.items() if name not in entry}
        changes = {name: value for name, value in wanted.items() if entry.get(name) != value}
        document: Any = tomlkit.parse(text)
        if entry:
            document[_SERVERS][SERVER].update(changes)
            edited = tomlkit.dumps(document)
        elif isinstance(document.get(_SERVERS), tomlkit.items.InlineTable):
            document[_SERVERS][SERVER] = changes
            edited = tomlkit.dumps(document)
        else:
            # At the end. Where tomlkit would put it, a table can swallow the dotted keys that follow.
            edited = text + ("\n" if text else "") + tomlkit.dumps({_SERVERS: {SERVER: changes}})
        return _checked(edited, entry | changes, others)

    def take_out(self, text: str) -> str:
        entry, others = _split(text)
        if "command" not in entry:
            return text
        document: Any = tomlkit.parse(text)
        if not _OUR_HEADER.search(text):
            del document[_SERVERS][SERVER]
            return _checked(tomlkit.dumps(document), {}, others)
        # Not the table as a whole: to tomlkit, the comments that introduce the next one are part of it.
        document[_SERVERS][SERVER].clear()
        return _checked(_OUR_HEADER.sub("", tomlkit.dumps(document)), {}, others)


@dataclass
class TomlSetting:
    """A top-level setting, unless the user has it. Its comment marks it as ours to take out."""

    name: str
    value: int

    def put_in(self, text: str, launch: Launch) -> str:
        return text if self.name in tomllib.loads(text) else self._line + text

    def take_out(self, text: str) -> str:
        return text.replace(self._line, "")

    @property
    def _line(self) -> str:
        return f"{self.name} = {self.value}  # for {SERVER}\n"


@dataclass
class TomlFeatureOff:
    """`name = false` in the table of features, unless the user has set it, or has made that an inline table."""

    name: str

    def put_in(self, text: str, launch: Launch) -> str:
        before = tomllib.loads(text)
        features = before.get("features", {})
        if not isinstance(features, dict) or self.name in features:
            return text
        # One of these suits each way to write the table: not yet there, under a header, or as dotted keys.
        for edited in (
            text + _FEATURES_TABLE + self._line,
            _FEATURES_HEADER.sub(lambda header: f"{header[0]}\n{self._line.rstrip()}", text, count=1),
            f"features.{self._line}{text}",
        ):
            with contextlib.suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(edited) == before | {"features": features | {self.name: False}}:
                    return edited
        return text

    def take_out(self, text: str) -> str:
        text = text.replace(f"features.{self._line}", "").replace(self._line, "")
        # Our header stays if the user has put features of their own under it.
        edited = text.replace(_FEATURES_TABLE, "")
        with contextlib.suppress(tomllib.TOMLDecodeError):
            if {"features": {}} | tomllib.loads(edited) == tomllib.loads(text):
                return edited
        return text

    @property
    def _line(self) -> str:
        return f"{self.name} = false  # for {SERVER}\n"


def _split(text: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Our server's entry, and all the rest."""
    rest = tomllib.loads(text)
    servers = rest.setdefault(_SERVERS, {})
    entry = servers.pop(SERVER, {}) if isinstance(servers, dict) else None
    if not isinstance(entry, dict):
        raise ValueError(f"{_SERVERS} must be a table of tables")
    return entry, rest


def _checked(edited: str, entry: dict[str, Any], others: dict[str, Any]) -> str:
    if _split(edited) != (entry, others):
        raise ValueError(f"its layout cannot be edited safely; give {SERVER} a [{_SERVERS}.{SERVER}] table")
    return edited
