"""The claims that a file makes, each with its line and its speaker."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from thoughtbox_cli.checking.transcript import Passage, SkippedLine, read_passages
from thoughtbox_reasoning.claims import Statement, read_stretch
from thoughtbox_reasoning.markers import Stretch, find_stretches

MIN_SENTENCE_WORDS = 3

_COLOUR = re.compile(r"\x1b\[[\d;:]*[mK]")
_LAYOUT = re.compile(r"\s*(?:(?:[-*+•]|\d{1,3}[.)])\s+)?")
_SPEAKER = re.compile(r"[*_]{0,2}(?:\[(?!S\d)([^\[\]]{2,200})\]:?|(\w[\w.@-]{0,199})[*_]{0,2}:)[*_]{0,2}\s+")
_NO_SPEAKERS = re.compile(r"(?:claim|premise|refute)\d*|[\d:.TZ -]+", re.IGNORECASE)
_FENCE = re.compile(r"(```|~~~)")
_NOT_PROSE = re.compile(r"[#>|<]|[-=*_]{3,}\s*$")
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|\Z)", re.DOTALL)


@dataclass(frozen=True)
class FileClaim:
    """An `is_unmarked` one is a plain sentence, which its author never put forward as a claim."""

    file: str
    line: int
    speaker: str | None
    statement: Statement
    passage: Passage
    is_unmarked: bool = False

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def read_claims(file: str, text: str, *, unmarked: bool) -> tuple[list[FileClaim], list[SkippedLine]]:
    passages, skipped = read_passages(file, text)
    return [each for passage in passages for each in _sayings_in(file, passage, unmarked)], skipped


def _sayings_in(file: str, passage: Passage, unmarked: bool) -> Iterator[FileClaim]:
    # A log that was saved from a terminal keeps its colours, which would hide a marker or alter a word.
    passage = replace(passage, text=_COLOUR.sub("", passage.text))
    lines = re.split(r"\r\n?|\n", passage.text)
    # A stretch at a time: the bounds on one thought are not meant for a whole file.
    found = [
        (stretch, _speaker(lines[stretch.line - 1])[0], False) for stretch in find_stretches(passage.text)
    ]
    if passage.is_claim and not found:
        found = [(Stretch("claim", passage.text, start=0, line=1), None, False)]
    elif unmarked and passage.is_prose:
        marked = {stretch.line for stretch, _, _ in found}
        found += [(stretch, speaker, True) for stretch, speaker in _sentences(lines, marked)]
    for stretch, speaker, is_unmarked in sorted(found, key=lambda each: each[0].line):
        if statement := read_stretch(stretch):
            line = passage.line if passage.is_one_line else stretch.line
            yield FileClaim(file, line, passage.speaker or speaker, statement, passage, is_unmarked)


def _speaker(line: str) -> tuple[str | None, str]:
    """Who speaks, as in `Ada: …` or `[Ada] …`, and the rest of the line."""
    line = _LAYOUT.sub("", line, count=1)
    named = _SPEAKER.match(line)
    if named is None:
        return None, line
    name, rest = named[1] or named[2], line[named.end() :]
    if not _NO_SPEAKERS.fullmatch(name):
        return name, rest
    # After a time in brackets, the speaker may yet follow.
    later = _SPEAKER.match(rest) if named[1] else None
    is_speaker = later and not _NO_SPEAKERS.fullmatch(later[1] or later[2])
    return _speaker(rest) if is_speaker else (None, rest)


def _sentences(lines: list[str], marked: set[int]) -> Iterator[tuple[Stretch, str | None]]:
    for _, group in groupby(_prose_lines(lines, marked), key=lambda each: each[0]):
        (number, first), *others = ((number, line) for _, number, line in group)
        speaker, first = _speaker(first)
        paragraph, position = "\n".join([first, *(line for _, line in others)]), 0
        for sentence in _SENTENCE.finditer(paragraph):
            number, position = number + paragraph.count("\n", position, sentence.start()), sentence.start()
            words = sentence[0].split()
            if len(words) >= MIN_SENTENCE_WORDS and not words[-1].endswith(("?", "？", ":")):
                yield Stretch("claim", " ".join(words).rstrip("!"), start=0, line=number), speaker


def _prose_lines(lines: list[str], marked: set[int]) -> Iterator[tuple[int, int, str]]:
    """Each line of running text: its paragraph, its number and itself."""
    fence, paragraph = None, 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if edge := _FENCE.match(line):
            fence = None if fence == edge[1] else fence or edge[1]
        is_prose = line and not (fence or edge or number in marked or _NOT_PROSE.match(line))
        # Text that is wrapped goes on in lower case, mostly; a list item or a speaker starts afresh.
        paragraph += not is_prose or _speaker(line)[1] != line or line[0].isupper()
        if is_prose:
            yield paragraph, number, line
