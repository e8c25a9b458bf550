"""Reading a text file as people save it: in any usual encoding, with any line ending."""

import contextlib
import io
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.terminal import tell

STANDARD_INPUT = "-"
MAX_FILE_BYTES = 256 * 1024 * 1024

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# The look-behind keeps a long run of returns from being searched to its end from each of them.
_LINE_END = re.compile(r"(?<!\r)\r+\n|\r|\n")
_UNDECODED = re.compile("[\udc80-\udcff]")
_LEADING_MARKS = re.compile("^\ufeff+", re.MULTILINE)


def label(path: str) -> str:
    return "(standard input)" if path == STANDARD_INPUT else path


def read_text(path: str, *, keep_damaged_json: bool = False) -> str:
    """The text, with each line ended by "\\n" and under the number that an editor gives it.

    With `keep_damaged_json`, bad bytes in JSON become surrogates, so that the caller can skip just their lines.
    """
    import chardet  # slow to load, and `read_lines` does without it

    name, data = label(path), _read_bytes(path)
    found = chardet.detect(
        data,
        max_bytes=MAX_FILE_BYTES,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    # chardet names no encoding for what starts like a binary format, as a note on "BMW" does.
    encoding = found["encoding"] or "utf-8"
    if encoding == "cp1252" and not data.decode(errors="ignore").isascii():
        encoding = "utf-8"  # with damage. Read as Windows-1252, its symbols would be garbled without a word.
    try:
        text = data.decode(encoding, "surrogateescape")
    except UnicodeError:
        raise _not_whole(name, encoding) from None
    # Files that were joined end to end keep their marks, and DOS ends a file with Ctrl+Z.
    text = _LEADING_MARKS.sub("", _LINE_END.sub("\n", text)).removesuffix("\x1a")
    if not (keep_damaged_json and text.lstrip().startswith('{"')):
        _require_text(text, name)
    if encoding == "cp1252":
        tell(f"{name} is not UTF-8, so it was read as Windows-1252. If that is wrong, save it as UTF-8.")
    return text


def read_lines(path: str) -> Iterator[str]:
    """Stream the lines of JSON of any size. JSON is Unicode, and its first four bytes tell which form."""
    name = label(path)
    with _opened(path) as file:
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)))
        try:
            while line := text.readline(MAX_FILE_BYTES + 1):
                if len(line) > MAX_FILE_BYTES:
                    raise _unreadable(name, f"has a line of more than {MAX_FILE_BYTES >> 20} MiB.")
                yield line.lstrip("\ufeff").removesuffix("\x1a")
        except UnicodeError:
            raise _not_whole(name, text.encoding) from None


@contextlib.contextmanager
def _opened(path: str) -> Iterator[io.BufferedReader]:
    try:
        if path == STANDARD_INPUT:
            yield cast(io.BufferedReader, sys.stdin.buffer) if sys.stdin else io.BufferedReader(io.BytesIO())
        else:
            with Path(path).open("rb") as file:
                yield file
    except IsADirectoryError:
        raise _unreadable(path, "is a folder. Name the files in it.") from None
    except FileNotFoundError:
        raise _unreadable(path, "does not exist. Check the path.") from None
    except OSError as error:
        raise _unreadable(label(path), f"cannot be read: {error.strerror}.") from None


def _read_bytes(path: str) -> bytes:
    with _opened(path) as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise _unreadable(label(path), f"is larger than {MAX_FILE_BYTES >> 20} MiB. Split it.")
    return data


def _require_text(text: str, name: str) -> None:
    if "\0" in text or text.startswith("%PDF-"):
        raise _unreadable(name, "is not a text file. Save or export it as text.")
    if bad := _UNDECODED.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        raise _unreadable(f"{name}:{line}", "is not UTF-8. Save the file as UTF-8.")


def _not_whole(name: str, encoding: str) -> Failure:
    return _unreadable(
        name, f"is not whole {encoding.removesuffix('-sig').upper()} text. Save it as text in UTF-8."
    )


def _unreadable(name: str, why: str) -> Failure:
    return Failure(f"{name} {why}", code="unreadable")
