"""Reading a text file as people save it: in any usual encoding, with any line ending."""

import codecs
import contextlib
import io
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.terminal import tell

STANDARD_INPUT = "-"
MAX_FILE_BYTES = 256 * 1024 * 1024

# UTF-32 goes first, because its little-endian mark begins with that of UTF-16.
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_BYTES = 4096
_BLOCK_BYTES = 65536
# The look-behind keeps a long run of returns from being searched to its end from each of them.
_LINE_END = re.compile(r"(?<!\r)\r+\n|\r|\n")
_BINARY = re.compile(r"\x00|\A%PDF-")
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19\x1c-\x1f]")
_LEADING_MARKS = re.compile("^\ufeff+", re.MULTILINE)


def label(path: str) -> str:
    return "(standard input)" if path == STANDARD_INPUT else path


def read_text(path: str, *, keep_damaged_json: bool = False) -> str:
    """The text, with each line ended by "\\n" and under the number that an editor gives it.

    With `keep_damaged_json`, bad bytes in JSON become surrogates, so that the caller can skip just their lines.
    """
    data = _read_bytes(path)
    try:
        text = _decode(data, label(path))
    except Failure:
        if not (keep_damaged_json and data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b'{"')):
            raise
        text = data.decode(errors="surrogateescape")
    # Files that were joined end to end keep their marks, and DOS ends a file with Ctrl+Z.
    return _LEADING_MARKS.sub("", _LINE_END.sub("\n", text)).removesuffix("\x1a")


def read_lines(path: str) -> Iterator[str]:
    """As `read_text`, a line at a time, for JSON of any size. That is Unicode, so no older encoding is tried."""
    with _opened(path) as file:
        sample = file.read(_SAMPLE_BYTES)
        encoding = _encoding_of(sample)
        _require_text(sample.decode(encoding, "replace"), label(path))
        decoder = codecs.getincrementaldecoder(encoding)()
        blocks = itertools.chain([sample], iter(lambda: file.read(_BLOCK_BYTES), b""))
        try:
            for line in _lines_in(map(decoder.decode, blocks), label(path)):
                yield _LEADING_MARKS.sub("", line).removesuffix("\x1a")
            decoder.decode(b"", final=True)
        except UnicodeError:
            raise _unreadable(
                label(path), f"is not whole {encoding.upper()} text. Save it as UTF-8."
            ) from None


def _lines_in(blocks: Iterable[str], name: str) -> Iterator[str]:
    unended: list[str] = []
    size, returns = 0, ""
    for block in blocks:
        # The next block may hold the rest of a line ending.
        text = (returns + block).rstrip("\r")
        returns = "\r" * ((returns + block) != text)
        *ended, rest = _LINE_END.split(text)
        for piece in ended:
            yield "".join([*unended, piece, "\n"])
            unended, size = [], 0
        unended.append(rest)
        size += len(rest)
        if size > MAX_FILE_BYTES:
            raise _unreadable(name, f"has a line of more than {MAX_FILE_BYTES >> 20} MiB.")
    if size:
        yield "".join(unended)


@contextlib.contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    try:
        if path == STANDARD_INPUT:
            yield sys.stdin.buffer if sys.stdin else io.BytesIO()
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


def _decode(data: bytes, name: str) -> str:
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        return _decode_legacy(data, name, error)
    _require_text(text, name)
    return text


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKED_ENCODINGS.items():
        if data.startswith(mark):
            return encoding
    # UTF-16 with no mark: the high byte of each space, digit and Latin letter is zero.
    even, odd = data[:_SAMPLE_BYTES:2], data[1:_SAMPLE_BYTES:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 4 > low.count(0) * 4:
            return encoding
    return "utf-8"


def _decode_legacy(data: bytes, name: str, error: UnicodeDecodeError) -> str:
    if error.encoding != "utf-8":
        raise _unreadable(name, f"is not whole {error.encoding.upper()} text. Save it again as UTF-8.")
    text = data.decode("cp1252", errors="replace")
    _require_text(text, name)
    # In a file that is partly UTF-8, another reading would garble the symbols that were right.
    if "\ufffd" in text or not data.decode(errors="ignore").isascii():
        line = data.count(b"\n", 0, error.start) + 1
        raise _unreadable(f"{name}:{line}", "is not UTF-8. Save the file as UTF-8.")
    tell(f"{name} is not UTF-8, so it was read as Windows-1252. If that is wrong, save it as UTF-8.")
    return text


def _require_text(text: str, name: str) -> None:
    sample = text[:_SAMPLE_BYTES]
    if _BINARY.search(text) or len(_CONTROL.findall(sample)) > len(sample) / 20:
        raise _unreadable(name, "is not a text file. Save or export it as text.")


def _unreadable(name: str, why: str) -> Failure:
    return Failure(f"{name} {why}", code="unreadable")
