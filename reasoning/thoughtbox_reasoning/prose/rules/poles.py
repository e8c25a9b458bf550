"""Finds the words of a clause that have an opposite, and the scale that each is on."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ..clauses import Clause
from ..inflection import split_ending, stem
from ..lexicon import GRAMMAR, sections
from ..nouns import NOUNS
from ..verbs import BE, VERBS
from ..words import MAX_CACHED_CHUNKS, Words, text_at

_NEGATIVE_PREFIXES = ("non-", "non", "un-", "un")
_LATIN_PREFIXES = ("in", "im", "ir", "il")
_LATIN_SUFFIXES = ("ble", "ent", "ant", "ate", "ive", "al", "ect", "id", "ete", "ure", "ar", "ise", "act")
_MIN_ROOT_CHARS = 3
_MANNERS = ("order", "mode", "state", "status")  # "in ascending order"
_SCOPE_STARTS = GRAMMAR["subordinators"] | GRAMMAR["occasions"] | {"for", "without", "than", "under"}
_AFTER_A_STATE = GRAMMAR["prepositions"] | GRAMMAR["subordinators"] | {"", "first", "last", "as", "("}


class Pole(NamedTuple):
    """A word of a clause that has an antonym: its scale, and which end of the scale it is at."""

    at: int
    """In the rest of the clause, or -1 for its verb."""
    scale: str
    side: int
    wording: str
    """Equal for words that mean the same, so that denying one denies the other."""


def _load_scales(rows: list[str], spelling: Callable[[str], str]) -> dict[str, list[tuple[str, int]]]:
    """For each word, the scales that it is on, named after their first word, and its side of each."""
    scales: dict[str, list[tuple[str, int]]] = {}
    for row in rows:
        for side, words in enumerate(row.split("|")):
            for word in words.split():
                scales.setdefault(spelling(word), []).append((stem(row.split()[0]), side))
    return scales


_VERB_SCALES = _load_scales(sections("antonyms")["verbs"], stem)
_STATE_SCALES = _load_scales(sections("antonyms")["states"], str)


def poles(clause: Clause) -> Iterator[Pole]:
    if clause.mood == "can":  # what can pass can also fail
        return
    verb, rest = clause.verb, clause.rest
    if verb is not BE:
        for scale, side in _VERB_SCALES.get(verb.stem, ()):
            yield Pole(-1, scale, side, scale)
        if verb.text in _STATE_SCALES and text_at(rest, 0) in _AFTER_A_STATE:  # "port closed"
            yield from (Pole(-1, scale, side, verb.text) for scale, side in _STATE_SCALES[verb.text])
    for at, word in enumerate(() if verb.stem in VERBS["offers"] else rest):
        if word.text in _SCOPE_STARTS:
            return
        if (places := _places(word.text)) and _is_the_point(clause, rest, at):
            yield from (Pole(at, *place) for place in places)


@lru_cache(maxsize=MAX_CACHED_CHUNKS)
def _places(text: str) -> tuple[tuple[str, int, str], ...]:
    """The scales, sides and wordings of an adjective, adverb, participle or noun."""
    if text.endswith("ly") and text not in _STATE_SCALES:
        forms = (text[:-2], text[:-4], text[:-1] + "e", text[:-3] + "y")
        text = next((form for form in forms if form in _STATE_SCALES), text)
    states = _STATE_SCALES.get(text) or [
        (scale, 1) for scale, side in _STATE_SCALES.get(negated_root(text), ()) if side == 0
    ]
    root, ending = split_ending(text)
    verbs = _VERB_SCALES.get(root, ()) if ending != "s" else ()
    found = {scale: (scale, side, scale) for scale, side in verbs}
    return tuple(({scale: (scale, side, text) for scale, side in states} | found).values())


def _is_the_point(clause: Clause, rest: Words, at: int) -> bool:
    """Tell "has versioning disabled" and "is a public repo" from "logs failed uploads"."""
    word, before, following = rest[at], text_at(rest, at - 1), text_at(rest, at + 1)
    if word.is_name and word.text not in ("true", "false", "on", "off"):
        return False
    if word.text in GRAMMAR["prepositions"]:
        return following in _AFTER_A_STATE or (word.text != "on" and not clause.verb.sense and not at)
    if before in GRAMMAR["prepositions"] and before not in ("in", "to"):
        return False
    if following in _AFTER_A_STATE or word.text.endswith("ly") or following in _MANNERS:
        return True
    is_first = not any(earlier.sense and not earlier.text.endswith("ly") for earlier in rest[:at])
    is_decided = clause.verb.stem in VERBS["decides"] or (clause.mood == "will" and not clause.verb.sense)
    return is_first and (clause.verb is BE or is_decided or rest[at + 1].stem in NOUNS["effects"])


@lru_cache(maxsize=MAX_CACHED_CHUNKS)
def negated_root(text: str) -> str:
    """The word "safe" for "unsafe", and nothing for a word without such a prefix."""
    if text.startswith(_NEGATIVE_PREFIXES + _LATIN_PREFIXES) and text not in GRAMMAR["prepositions"]:
        for prefix in _NEGATIVE_PREFIXES + (_LATIN_PREFIXES if text.endswith(_LATIN_SUFFIXES) else ()):
            if text.startswith(prefix) and len(text) >= len(prefix) + _MIN_ROOT_CHARS:
                return text.removeprefix(prefix)
    return ""
