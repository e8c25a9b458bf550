"""The edits that setup makes to a host's files. Each is idempotent, and can be undone."""

import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

SERVER = "thoughtbox"

_BY_URL = ("url", "httpUrl", "serverUrl")


class Launch(NamedTuple):
    """`program` is the words that run the `thoughtbox` command."""

    program: tuple[str, ...]
    workspace: str

    def server(self, *flags: str) -> dict[str, Any]:
        # With "=", so that a name may begin with a dash.
        workspace = (
            [f"--workspace={self.workspace}"] if self.workspace[0] == "-" else ["--workspace", self.workspace]
        )
        return {"command": self.program[0], "args": [*self.program[1:], "mcp", *workspace, *flags]}

    def hook(self, *flags: str) -> str:
        words = [each.replace(os.sep, "/") for each in self.program]
        return shlex.join([*words, "hook", *flags])

    @classmethod
    def of_server(cls, entry: Mapping[str, Any] | None) -> "Launch | None":
        if not isinstance(entry, Mapping) or not isinstance(entry.get("args"), list):
            return None
        words = [str(each) for each in (entry.get("command"), *entry["args"])]
        for place, word in enumerate(words):
            flag, _, value = word.partition("=")
            if (
                flag == "--workspace"
                and "mcp" in words[1:place]
                and (name := value or "".join(words[place + 1 :][:1]))
            ):
                return cls(tuple(words[: words.index("mcp", 1)]), name)
        return None


class Part(Protocol):
    """Both raise ValueError for a text that they cannot read."""

    def put_in(self, text: str, launch: Launch) -> str: ...

    def take_out(self, text: str) -> str: ...


@dataclass
class Prompt:
    """A marked block of Markdown. `preamble` heads a file that setup creates."""

    words: str
    preamble: str = ""

    _BEGIN, _END = "<!-- thoughtbox:begin -->", "<!-- thoughtbox:end -->"

    def put_in(self, text: str, launch: Launch) -> str:
        block = f"{self._BEGIN}\n{self.words}\n{self._END}"
        before, after = self._around(text)
        if after is not None:
            return before + block + after
        return f"{text}\n{block}\n" if text else f"{self.preamble}{block}\n"

    def take_out(self, text: str) -> str:
        before, after = self._around(text)
        if after is None:
            return text
        after = after.removeprefix("\n")
        if before == self.preamble and not after:
            return ""
        return before + after if after else before.removesuffix("\n")

    def _around(self, text: str) -> tuple[str, str | None]:
        before, begin, rest = text.partition(self._BEGIN)
        _, end, after = rest.partition(self._END)
        if begin and not end:
            raise ValueError(f"{self._BEGIN} has no {self._END} after it")
        return before, after if begin else None


def check_is_not_by_url(get: Callable[[str], object]) -> None:
    if any(map(get, _BY_URL)):
        raise ValueError(f"it has a server named {SERVER} already, reached by URL")
