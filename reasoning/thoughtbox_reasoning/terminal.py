"""Putting other people's text on a terminal: harmless, measured and wrapped."""

import re
from collections.abc import Iterator

from wcwidth import iter_graphemes, wcswidth

_LINE_BREAK = re.compile("\r\n|[\n\u2028\u2029]")
_UNSAFE = re.compile(
    r"""
      [\x00-\x1f\x7f-\x9f\u2028\u2029]                      # controls, escapes and line breaks
    | [\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f]        # these reorder what is around them
    | [\u00ad\u200b\u2060-\u2064\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]  # these hide text
    | [\ud800-\udfff]                                       # these cannot be encoded
    """,
    re.VERBOSE,
)
_JOINER = "\u200d"
_WORD = re.compile(r" *[^ ]+")


def terminal_safe(text: str, *, multiline: bool = False) -> str:
    """Spell out control, escape and bidirectional characters as `\\x1b` or `\\u202e`.

    Tabs become spaces, and so do line breaks unless `multiline`.
    """
    lines = _LINE_BREAK.split(text.replace("\t", "    "))
    return ("\n" if multiline else " ").join(_UNSAFE.sub(_spell_out, line) for line in lines)


def _spell_out(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()


def cells(safe: str) -> int:
    """The columns that safe text takes between spaces, which the marks at its ends may attach to."""
    return len(safe) if safe.isascii() else wcswidth(f" {safe}  ") - 3


def pad(safe: str, width: int, fill: str = " ") -> str:
    """Safe text and a space, filled to `width` columns. A final joiner would swallow the space."""
    safe = safe.rstrip(_JOINER)
    return f"{safe} {fill * (width - 1 - cells(safe))}"


def shorten(text: str, width: int) -> str:
    """Text made safe, on one line of at most `width` columns."""
    safe = terminal_safe(text)
    if cells(safe.rstrip(_JOINER)) <= width:
        return safe
    return next(_fitted(next(_pieces(safe, width - 2)), width - 2)) + " …"


def wrap(text: str, width: int) -> Iterator[str]:
    """Text made safe, in lines of at most `width` columns, in time linear in its length.

    `wcwidth.wrap` takes seconds over one long word, which any agent can write.
    """
    for line in _fill(text, width):
        yield from _fitted(line, width)


def _fitted(line: str, width: int) -> Iterator[str]:
    """Halve a line that is wider than the sum of its parts, as stray flag letters and viramas make it."""
    line = line.rstrip(_JOINER)
    if cells(line) <= width:
        yield line
    else:
        yield from _fitted(line[: len(line) // 2], width)
        yield from _fitted(line[len(line) // 2 :], width)


def _fill(text: str, width: int) -> Iterator[str]:
    for paragraph in terminal_safe(text, multiline=True).split("\n"):
        line: list[str] = []
        used = 0
        for found in _WORD.finditer(paragraph.rstrip(" ")):
            word = found[0].rstrip(_JOINER)
            size = cells(word)
            if used + size <= width:
                line.append(word)
                used += size
                continue
            if line:
                yield "".join(line)
            *full, rest = _pieces(word.lstrip(" "), width)
            yield from full
            line, used = [rest], cells(rest)
        yield "".join(line)


def _pieces(safe: str, width: int) -> Iterator[str]:
    """Cut between graphemes, into at least one piece."""
    piece: list[str] = []
    used = 0
    for grapheme in safe if safe.isascii() else iter_graphemes(safe):
        size = cells(grapheme)
        if size > width:
            grapheme, size = "…", 1
        if used + size > width:
            yield "".join(piece)
            piece, used = [], 0
        piece.append(grapheme)
        used += size
    yield "".join(piece)
