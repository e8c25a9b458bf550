"""Telling an export, a backup and a session's JSON apart."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.files import MAX_FILE_BYTES, STANDARD_INPUT, label, read_lines
from thoughtbox_cli.session_folder import MANIFEST, as_session_json
from thoughtbox_server.transfer.framing import BadFile, format_of


class DataFile(NamedTuple):
    """With no `format`, it may be a session's JSON."""

    name: str
    format: str | None
    lines: Iterator[str]

    @classmethod
    def open(cls, path: str) -> "DataFile":
        folder = Path(path).parent if Path(path).name == MANIFEST else Path(path)
        # Unlike Path's, this does not raise for a name that is too long or may not be read.
        if path != STANDARD_INPUT and os.path.isdir(folder):  # noqa: PTH112
            return cls(path, None, iter([as_session_json(folder)]))
        lines = read_lines(path)
        for blanks, first in enumerate(lines):
            if first.strip():
                whole = itertools.chain(itertools.repeat("\n", blanks), [first], lines)
                return cls(label(path), format_of(first.strip()), whole)
        raise Failure(f"{label(path)} is empty.", code="unreadable")

    def text(self) -> str:
        lines, size = [], 0
        for line in self.lines:
            lines.append(line)
            size += len(line)
            if size > MAX_FILE_BYTES:
                raise Failure(
                    f"{self.name} is not an export, and a session's JSON is read up to {MAX_FILE_BYTES >> 20} MiB.",
                    code="unreadable",
                )
        return "".join(lines)

    def failure(self, fault: BadFile, outcome: str = "") -> Failure:
        return Failure(f"{self.name}: {fault} {outcome}".rstrip(), code="unreadable", details=fault.place)
