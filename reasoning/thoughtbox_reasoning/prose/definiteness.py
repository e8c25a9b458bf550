"""Whether a statement is about one definite thing. If not, it and its negation may both be true."""

from itertools import pairwise

from .lexicon import GRAMMAR
from .nouns import head, is_plural
from .parsing import subject_end
from .shares import SHARES
from .words import Word, Words, find, text_at

INDEFINITE = "∃? "
"""Starts the key of such a statement. "A replica is down" and "the replica is down" say different things."""

_ARTICLES = ("a", "an")
_QUANTIFIERS = SHARES.keys() | GRAMMAR["indefinites"] | {"1"}
_VAGUE_OPENERS = GRAMMAR["vague subjects"] | GRAMMAR["relative to the speaker"] | {"there"}
_PICKS_A_CASE = frozenset({*_ARTICLES, "1", "≥1", "some", "several", "certain", "many", "another", "other"})
_BEFORE_A_CASE = frozenset({"on", "in", "for", ",", ";"})
_ANYWHERE = GRAMMAR["frequencies"] | {"somewhere", "something", "someone", "somebody"}
_SINGULAR_VERBS = ("is", "was", "has", "does")
_OPERATORS = "=<>≤≥+-*/∈∉⊂⊆"


def is_indefinite(words: Words, scope: Words) -> bool:
    while len(words) > 2 and words[0].text in GRAMMAR["before a subject"]:
        words = words[1:]
    if len(words) < 2 or (words[0].text in ("a", "i") and words[1].text[0] in _OPERATORS):
        return False  # a symbol, as in "a > b"
    whole, end = words + scope, subject_end(words)
    is_named_a = end == 1 and words[0].text == "a"  # "A calls B"
    return (
        (end > 0 and not is_named_a and _is_open(words[:end], words[end:]))
        or find(whole, _ANYWHERE) < len(whole)
        or _picks_a_case(whole[:-1], _BEFORE_A_CASE)
    )


def _picks_a_case(phrase: Words, links: frozenset[str]) -> bool:
    """As "on a replica" does."""
    return any(
        link.text in links and word.text in _PICKS_A_CASE and word.spelling != "A"
        for link, word in pairwise(phrase)
    )


def _is_open(subject: Words, predicate: Words) -> bool:
    first = subject[0]
    if first.text in _ARTICLES or first.text in _QUANTIFIERS:
        return True
    if first.text in _VAGUE_OPENERS and first.spelling != "IT":
        return True
    if first.amount and len(subject) > 1 and not first.amount.dimension:  # "3 replicas", "5% of requests"
        return True
    if text_at(subject, 1) == "other" or _picks_a_case(subject, GRAMMAR["prepositions"]):
        return True
    is_bare = first.text not in GRAMMAR["determiners"] and find(subject, {"'s"}) == len(subject)
    return is_bare and _is_plural(subject, predicate[0] if predicate else first)


def _is_plural(subject: Words, verb: Word) -> bool:
    """ "Postgres" only looks plural, which its verb shows."""
    if verb.text in ("are", "were"):
        return subject[0].text != "we"
    # "Time out" and "times out" are both reworded as "timeouts".
    is_singular = verb.text in _SINGULAR_VERBS or (verb.ending == "s" and verb.text != "timeouts")
    noun = head(subject)
    return noun is not None and is_plural(noun) and not is_singular and verb.text.isascii()
