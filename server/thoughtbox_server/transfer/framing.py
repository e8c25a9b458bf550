"""JSON Lines between a versioned header and a trailer, so that a file that was cut or changed is noticed.

The trailer's digest is of the values, not of their spelling: a file may be saved again in any way.
"""

import hashlib
from typing import Any

import msgspec

from thoughtbox_protocol.plain import quote
from thoughtbox_server.storage.ports import FORMAT_VERSION

Fields = dict[str, Any]

EXPORT = "thoughtbox-export"
BACKUP = "thoughtbox-backup"


class BadFile(Exception):
    """A file is invalid. `place` holds whatever is known of where, such as `line` and `seq`."""

    def __init__(self, reason: str, **place: Any) -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place

    def __str__(self) -> str:
        places = (f"{name} {self.place[name]}" for name in ("line", "node") if name in self.place)
        return ": ".join([*places, self.reason])


class Unreadable(BadFile):
    """The file may be intact, but is of another kind or from a later release."""


def format_of(first_line: str) -> str | None:
    try:
        found = _fields_in(first_line).get("format")
    except BadFile:
        return None
    return found if found in (EXPORT, BACKUP) else None


class _Checksum:
    def __init__(self, file_format: str) -> None:
        self.count = 0
        self._format = file_format
        self._digest = hashlib.sha256()

    def _take(self, fields: Fields) -> None:
        self._digest.update(msgspec.json.encode(fields, order="sorted"))

    def _trailer(self) -> Fields:
        return {"end": self._format, "count": self.count, "sha256": self._digest.hexdigest()}


class Writer(_Checksum):
    """Makes a file's lines: call `header`, then `line` for each record, then `trailer`."""

    def header(self, **about: object) -> str:
        fields = {"format": self._format, "version": FORMAT_VERSION, **about}
        self._take(fields)
        return _line_of(fields)

    def line(self, fields: Fields) -> str:
        self._take(fields)
        self.count += 1
        return _line_of(fields)

    def trailer(self) -> str:
        return _line_of(self._trailer())


class FileReader(_Checksum):
    """Checks a file that is fed to it line by line. Call `finish` at the end."""

    def __init__(self, file_format: str) -> None:
        super().__init__(file_format)
        self.header: Fields = {}
        self.line_number = 0
        self._has_ended = False

    def feed(self, line: str) -> Fields | None:
        """What the next line holds, unless it is blank, the header or the trailer."""
        self.line_number += 1
        if not line.strip():
            return None
        try:
            return self._read(line.strip())
        except BadFile as fault:
            fault.place["line"] = self.line_number
            raise

    def finish(self) -> None:
        if not self._has_ended:
            raise BadFile("The file ends with no trailer, so it was cut short.", line=self.line_number)

    def _read(self, line: str) -> Fields | None:
        if self._has_ended:
            raise BadFile("The file goes on after its trailer. Keep each in a file of its own.")
        if not self.header:
            self._read_header(line)
            return None
        fields = _fields_in(line)
        if "end" in fields:
            if fields != self._trailer():
                raise BadFile("The file does not match its trailer: a line was changed, added or removed.")
            self._has_ended = True
            return None
        self._take(fields)
        self.count += 1
        return fields

    def _read_header(self, line: str) -> None:
        if format_of(line) != self._format:
            raise Unreadable(f"This is not the header of a {self._format} file.")
        self.header = _fields_in(line)
        version = self.header.get("version")
        if type(version) is not int or version < 1:
            raise BadFile(f"The version is {quote(version)}, and not a whole number as it was written.")
        if version > FORMAT_VERSION:
            raise Unreadable(
                f"The file has format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade Thoughtbox."
            )
        self._take(self.header)


def _fields_in(line: str) -> Fields:
    try:
        return msgspec.json.decode(line, type=Fields)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"The line is not one whole JSON object ({error}).") from None


def _line_of(fields: Fields) -> str:
    return msgspec.json.encode(fields).decode() + "\n"
