"""Finds the spans of a text that make a statement, by markers and layout. `claims` parses what they say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .text import mask_quoted, outside_brackets

# After this many lines that look like statements, only a plain marker in capitals counts.
MAX_LINES_SEARCHED = 2000

TURNSTILE = re.compile(r"[⊢⊨]|(?<!\S)\|[-=](?=\s)")

# Not the "|-|" of a step line that cites nothing, which most thoughts in the cipher have.
_ASCII_TURNSTILE = re.compile(r"\|[-=](?!\|)")
_PLAIN_MARKER = re.compile(r"(?:CLAIM|PREMISE|REFUTE)[*_]{0,3}:")
_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_BULLET = r"(?:[-*+•]|\d{1,3}[.)])\s++"
_LIST_ITEM = re.compile(rf"(\s*+){_BULLET}")
_FENCE = re.compile(rf"\s*+(?:{_BULLET})?(`{{3,}}+(?!.*`)|~{{3,}}+)(.*)")
_LAYOUT = re.compile(
    rf"""
    \s*+ (?:\#{{1,6}}\s++ | {_BULLET} | \[[ xX]\]\s++){{0,3}}
    (?: (?P<label>[A-Z]{{1,2}}\d{{1,9}}) \s?\|\s? [A-Z]{{1,2}} \s?\| (?P<refs>[^|]{{0,200}}) \| \s*+ )?
    """,
    re.VERBOSE,
)
_SPEAKER = re.compile(r"[*_]{0,2}(?:\[[^\[\]]{1,200}\]:?|[\w.@-]{1,200}[*_]{0,2}:)[*_]{0,2}\s++")
_CITED_STEP = re.compile(r"\[[A-Z]\d")
_MARKER = re.compile(
    r"""
    (?=[*_CcPpRr]) (?<![A-Za-z0-9_/*]) (?<![A-Za-z]-) (?<!['’]s\ )
    (?P<emphasis>[*_]{0,3}) (?P<word>(?ai:claim|premise|refute))
    (?:\ ?\#?\d{1,4})? (?:\ \((?:!|~|p=[\d.]{1,6})\))?
    (?: (?P=emphasis)\ ?[:：] | [:：](?P=emphasis) | [:：](?P<unclosed>) ) (?![:=])
    """,
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"[.;!?]\s++|[。；]")
_AFTER_SENTENCE = re.compile(r"(?:[.;!?]\s{1,4}|[。；]\s{0,4})\Z")


@dataclass(slots=True)
class Stretch:
    """What follows a marker, or (with no `word`) an unmarked sentence that holds a turnstile."""

    word: str | None
    text: str
    start: int
    line: int
    label: str | None = None
    refs: str = ""


@dataclass(slots=True)
class _Heading:
    """A marker alone on its line, which takes the next line or list."""

    word: str
    reaches_over_blank: bool
    after_blank: bool = False
    list_indent: int | None = None


def find_stretches(text: str) -> Iterator[Stretch]:
    if not may_assert(text):
        return
    heading: _Heading | None = None
    lines_left = MAX_LINES_SEARCHED
    for number, offset, line in _spoken_lines(text):
        if line is None:
            heading = None
        elif not line.strip():
            if heading:
                heading.after_blank = True
        elif (heading or may_assert(line)) if lines_left > 0 else _PLAIN_MARKER.search(line):
            lines_left -= 1
            stretches, heading = _read_line(line, offset, number, heading)
            yield from stretches


def may_assert(text: str) -> bool:
    lowered = text.lower()
    return "claim" in lowered or "premise" in lowered or "refute" in lowered or may_hold_turnstile(text)


def may_hold_turnstile(text: str) -> bool:
    return "⊢" in text or "⊨" in text or _ASCII_TURNSTILE.search(text) is not None


def _spoken_lines(text: str) -> Iterator[tuple[int, int, str | None]]:
    """Each line's number, offset and text, which is None in a code fence or a block quote."""
    fence = ""
    for number, match in enumerate(_LINE.finditer(text), 1):
        line = match[1]
        edge = _FENCE.match(line) if "```" in line or "~~~" in line else None
        spoken = not (fence or edge or line.lstrip().startswith(">"))
        if edge and not fence:
            fence = edge[1]
        elif edge and edge[1].startswith(fence) and not edge[2].strip():
            fence = ""
        yield number, match.start(), line if spoken else None


def _read_line(
    line: str, offset: int, number: int, heading: _Heading | None
) -> tuple[Iterator[Stretch], _Heading | None]:
    masked = mask_quoted(line)
    layout = _LAYOUT.match(masked)
    assert layout  # every part of the pattern is optional
    content = layout.end()
    if masked.startswith(">", content):
        return iter(()), None
    speaker = _SPEAKER.match(masked, content)
    openings = (content, speaker.end() if speaker else content)
    markers = [found for found in _MARKER.finditer(masked, content) if _is_marker(found, openings)]
    edges = [*(marker.start() for marker in markers), len(line)]

    inherited, heading = _inherit(heading, line)
    pieces: list[tuple[str | None, int, str]] = []
    if inherited and not markers and not layout["label"]:
        pieces.append((inherited, content, line[content:]))
    else:
        after_speaker = content if _CITED_STEP.match(masked, content) else openings[1]
        sentences = _derivations(masked, min(after_speaker, edges[0]), edges[0])
        pieces += [(None, start, line[start:end]) for start, end in sentences]
    for marker, end in zip(markers, edges[1:], strict=True):
        word, body = marker["word"].lower(), line[marker.end() : end]
        if marker["unclosed"] is not None:
            body = body.replace(marker["emphasis"], "", 1)
        if body.strip():
            pieces.append((word, marker.end(), body))
        elif end == len(line):
            heading = _Heading(word, reaches_over_blank=line.lstrip().startswith("#"))

    label, refs = layout["label"], layout["refs"] or ""
    return (Stretch(word, body, offset + at, number, label, refs) for word, at, body in pieces), heading


def _is_marker(found: re.Match[str], openings: tuple[int, int]) -> bool:
    """In capitals it counts anywhere. Otherwise it must open a statement, unlike "the JWT claim: sub"."""
    start = found.start()
    if found["word"].isupper() or start in openings:
        return True
    return _AFTER_SENTENCE.search(found.string[max(start - 5, 0) : start]) is not None


def _inherit(heading: _Heading | None, line: str) -> tuple[str | None, _Heading | None]:
    """The marker that this line takes from a heading above it, and the heading if it still holds."""
    if heading is None:
        return None, None
    if item := _LIST_ITEM.match(line):
        indent = len(item[1])
        if heading.list_indent is None:
            heading.list_indent = indent
        if indent < heading.list_indent:
            return None, None
        return (heading.word if indent == heading.list_indent else None), heading
    if heading.list_indent is not None or line.lstrip().startswith("#"):
        return None, None
    return (heading.word if heading.reaches_over_blank or not heading.after_blank else None), None


def _derivations(masked: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The spans of the sentences that hold a turnstile."""
    region = masked[start:end]
    if not may_hold_turnstile(region):
        return
    position = 0
    for stop in [*(found.end() for found in outside_brackets(_SENTENCE_END, region)), len(region)]:
        if TURNSTILE.search(region, position, stop):
            yield start + position, start + stop
        position = stop
