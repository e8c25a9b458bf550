"""Splits a text into words, and spells the common ways of saying one thing alike."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from .inflection import Ending, split_ending
from .lexicon import GRAMMAR, lines
from .senses import sense_of

if TYPE_CHECKING:
    from .amounts import Amount

MAX_CACHED_CHUNKS = 16_384

_CHUNK = re.compile(r'`[^`]+`[.,;:?]?|"[^"]+"[.,;:?]?|\S+')
_COMPARISON = re.compile(r"([\w.]*)(<=|>=|==|!=|[<>=≤≥≠≈~])([-$]?[\w.%/]+)")
_MEASURE = re.compile(r"(\d[\d,.]*)-([a-z]{3,})")  # 768-dimensional
_SPAN = re.compile(
    r"(one|two|three|four|five|six|seven|eight|nine|ten)-(second|minute|hour|day|week|month|year|fold)"
)  # one-week
_PLURAL_ACRONYM = re.compile("[A-Z]{2,}s")
_SEPARATE = re.compile("([↑↓—])")
_TYPOGRAPHY = str.maketrans("’‘“”−–μ", "''\"\"--µ")
_CONTRACTIONS = {
    "n't": "not",
    "'re": "are",
    "'ve": "have",
    "'ll": "will",
    "'m": "am",
    "'d": "would",
    "'s": "'s",
}
_CONTRACTED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}


@dataclass(slots=True, eq=False)
class Word:
    """Shared between claims, so never changed. It is not frozen only because that is slow to build."""

    text: str
    """In lower case."""
    stem: str
    term: str
    """How it is written in a key: number and person vanish, tense stays."""
    ending: Ending = ""
    is_name: bool = False
    """Capitalised, quoted or shaped like an identifier."""
    amount: "Amount | None" = None
    sense: str = ""
    """What it adds to the gist."""
    spelling: str = ""
    """With its letter case, which tells Mb from MB."""


Words = list[Word]


def terms(words: Iterable[Word]) -> str:
    return " ".join([word.term for word in words if word.term])


@lru_cache(maxsize=MAX_CACHED_CHUNKS)
def word_for(spelling: str) -> Word:
    text = spelling.casefold()
    if text in GRAMMAR["silent"]:
        return Word(text, text, "", is_name=spelling == "A", spelling=spelling)
    *modifiers, last = text.split("-")
    if not (last.isalpha() and all(map(str.isalpha, modifiers))):
        is_name = any(map(str.isalnum, text)) and text != "'s"
        return Word(
            text, text, text, is_name=is_name, sense=text if is_name else sense_of(text), spelling=spelling
        )
    stem, ending = split_ending(last)
    sense = sense_of(text) or (text if spelling.isupper() else "")  # the US, the IT team
    if _PLURAL_ACRONYM.fullmatch(spelling):
        stem, ending, sense = split_ending(last[:-1])[0], "s", sense_of(last[:-1])
    # Only a verb group tells "is building" from "the building", so -ing stays until one is found.
    term = {"ed": f"{stem}+ed", "ing": last}.get(ending, stem)
    stem, term = "-".join([*modifiers, stem]), " ".join([*modifiers, term])
    return Word(text, stem, term, ending, spelling != text, sense=sense, spelling=spelling)


def split(text: str) -> Words:
    chunks = _CHUNK.findall(text) if "`" in text or '"' in text else text.split()
    words = list(chain.from_iterable(map(_split_chunk, chunks)))
    while words and words[-1].text in ",;:":
        words.pop()
    return _reword(words)


@lru_cache(maxsize=MAX_CACHED_CHUNKS)
def _split_chunk(chunk: str) -> tuple[Word, ...]:
    """The words and punctuation in a run of characters with no space, or in a quotation."""
    chunk = chunk.translate(_TYPOGRAPHY)
    body = chunk.rstrip(".,;:?!")
    marks = [word_for(mark) for mark in chunk[len(body) :] if mark in ",;:?"]
    if len(body) > 2 and body[0] == body[-1] and body[0] in "`\"'":
        return (_quoted(body[1:-1]), *marks)
    body = body.removeprefix("**").removesuffix("**").strip('"')
    opening = ["("] if body.startswith("(") else []
    closing = [")"] if body.endswith(")") and body.count(")") > body.count("(") - len(opening) else []
    pieces = _pieces(body[len(opening) : len(body) - len(closing)])
    return (*[word_for(piece) for piece in (*opening, *pieces, *closing) if piece], *marks)


def _quoted(spelling: str) -> Word:
    """Quoted words are mentioned, not used: `not null` denies nothing."""
    text = " ".join(spelling.casefold().split())
    plain = word_for(spelling) if " " not in text else Word(text, text, text)
    term, sense = plain.term or text, plain.sense or text.replace(" ", "_")
    text = text if text[:1].isdigit() else f"`{text}`"
    return Word(text, term, term, is_name=True, sense=sense, spelling=spelling)


def _pieces(body: str) -> Iterable[str]:
    if comparison := _COMPARISON.fullmatch(body):
        return comparison.groups()
    for suffix, full in _CONTRACTIONS.items():
        if body.lower().endswith(suffix):
            host = body[: -len(suffix)]
            return _CONTRACTED.get(host.lower(), host) if full == "not" else host, full
    if measure := _MEASURE.fullmatch(body) or _SPAN.fullmatch(body):
        return measure.groups()
    return _SEPARATE.split(body)


def _load_rewordings() -> dict[tuple[str, ...], Words]:
    rows = [line.partition("->") for line in lines("rewordings")]
    return {
        tuple(phrase.split()): [word_for(word) for word in plain.split()]
        for phrases, _, plain in rows
        for phrase in phrases.split("|")
    }


_REWORDINGS = _load_rewordings()
_PHRASE_STARTS = {phrase[:2] for phrase in _REWORDINGS}
_SINGLE_WORDS = {phrase[0] for phrase in _REWORDINGS if len(phrase) == 1}
_FIRST_WORDS = {phrase[0] for phrase in _REWORDINGS}
_LONGEST_PHRASE = max(map(len, _REWORDINGS))


def _reword(words: Words) -> Words:
    texts = tuple([word.text for word in words])
    if _SINGLE_WORDS.isdisjoint(texts) and _PHRASE_STARTS.isdisjoint(pairwise(texts)):
        return words
    plain: Words = []
    done = 0
    for at, text in enumerate(texts):
        if text not in _FIRST_WORDS or at < done:
            continue
        longest = _LONGEST_PHRASE if texts[at : at + 2] in _PHRASE_STARTS else 1
        for end in range(min(at + longest, len(texts)), at, -1):
            if (replacement := _REWORDINGS.get(texts[at:end])) is not None:
                plain += words[done:at] + replacement
                done = end
                break
    return plain + words[done:]


def find(words: Words, texts: frozenset[str] | set[str], start: int = 0) -> int:
    """Where the first of `texts` is, or the length of `words`."""
    at = start
    for word in words[start:] if start else words:
        if word.text in texts:
            return at
        at += 1  # this is the hottest loop, and enumerate costs a third more
    return len(words)


def text_at(words: Words, at: int) -> str:
    return words[at].text if 0 <= at < len(words) else ""
