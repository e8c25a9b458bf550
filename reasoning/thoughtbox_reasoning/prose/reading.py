"""Turns the text of one atom into a proposition."""

import re
import unicodedata

from . import rules
from .compounds import SentencePart, split_parts
from .definiteness import INDEFINITE, is_indefinite
from .lexicon import GRAMMAR
from .numerals import fold_numbers
from .parsing import parse
from .proposition import Proposition, TopicPosition
from .stance import is_asserted, unframe
from .words import Words, split, terms, text_at

MAX_PROSE_CHARS = 400
MAX_POSITIONS = 16

_LATIN = re.compile("[A-Za-z]")


def read(text: str, negated: bool = False, reason: str = "") -> Proposition:
    """Read one atom of a claim. Any text will do: what is not short English prose is compared as a whole.

    `negated` is a formal ¬ around the atom. It flips `positive` and never changes the key.
    `reason` is what followed "because". It never changes the key either.
    """
    wording = f"¬({text})" if negated else text
    words = words_of(text)
    if len(words) < 2:
        return Proposition(
            _opaque_key(text), not negated, not text.rstrip().endswith(("?", "？")), (), wording
        )
    if not is_asserted(words) or text.rstrip(" *").endswith(":"):  # a heading
        key = f"{_mark([words], [])}? {' '.join(word.text for word in words)}"
        return Proposition(key, not negated, False, (), wording)

    words, scope, denied = unframe(words)
    denied = denied != negated
    parts = split_parts(words)
    asserted = words[0].text != "i"  # "I can reproduce it" and "I can't" are both true, of two agents
    if len(parts) == 1:
        clause = parse(words + scope)
        if denied:
            clause.deny()
        positions = rules.positions(clause) if asserted else []
        if reason and asserted and (cause := rules.explained_by(clause, words_of(reason))):
            positions.append(cause)
            wording = f"{text} because {reason}"
        key = _mark([words], scope) + (clause.key or _opaque_key(text))
        return Proposition(key, clause.positive, asserted, tuple(positions), wording)

    # A compound that is denied leaves open which of its parts is false.
    positions = [] if denied or not asserted else _positions_of_parts(words, parts, scope)
    mark = _mark([words, *(part.words for part in parts)], scope)
    key = mark + " ".join(filter(None, ("&", terms(words + scope))))
    return Proposition(key, not denied, asserted, tuple(positions[:MAX_POSITIONS]), wording)


def words_of(text: str) -> Words:
    if len(text) > MAX_PROSE_CHARS or not _LATIN.search(text):
        return []
    return fold_numbers(split(text if text.isascii() else unicodedata.normalize("NFC", text)))


def _mark(statements: list[Words], scope: Words) -> str:
    return INDEFINITE if any(is_indefinite(words, scope) for words in statements) else ""


def _positions_of_parts(words: Words, parts: list[SentencePart], scope: Words) -> list[TopicPosition]:
    positions: list[TopicPosition] = []
    reason = next((words[at + 1 :] for at, word in enumerate(words) if word.text == "because"), [])
    for part in parts:
        # What "it" stands for is in another part.
        if not part.words or text_at(part.words, 0) in GRAMMAR["pronouns"] - {"we"}:
            continue
        clause = parse(part.words + scope)
        if part.denied:
            clause.deny()
        if not reason or clause.positive:  # "it didn't fail because of X" does not say that it didn't fail
            positions += rules.positions(clause)
        if cause := rules.explained_by(clause, reason):
            positions.append(cause)
    return positions


def _opaque_key(text: str) -> str:
    """Letter case vanishes, except from a lone letter: p and P may be two variables."""
    line = " ".join(unicodedata.normalize("NFC", text).split()).rstrip(".!。")
    line = line.strip("`") or line
    return line if len(line) == 1 else line.casefold()
