"""Two things put in both orders: A is faster than B, and B is faster than A."""

from collections.abc import Iterator
from typing import NamedTuple

from ..clauses import Clause
from ..gist import gist, senses
from ..inflection import stem
from ..lexicon import GRAMMAR, sections
from ..proposition import Rule, TopicPosition
from ..shares import ALL, FEW, NONE
from ..verbs import BE, VERBS, is_participle
from ..words import Words, find, text_at, word_for

_ORDERS = {
    heading: {
        stem(word) if heading == "verbs" else word: (row.split()[0], side == 0)
        for row in rows
        for side, words in enumerate(row.split("|"))
        for word in words.split()
    }
    for heading, rows in sections("comparisons").items()
}
_ENDS = {
    **{word[:-1] + "st": order for word, order in _ORDERS["adjectives"].items() if word.endswith("er")},
    **{word: order for word, order in _ORDERS["ends"].items() if word != order[0]},
}
_BEING_PLACED = VERBS["takes place"] | VERBS["ranks"] | {BE.stem}
_PIVOTS = frozenset({"than", *_ORDERS["links"]} - {"more"})  # which only names the scale of "above"
_CUES = _PIVOTS | {"first"}
_IN_TIME = "before"
_NOT_COMPARED = frozenset(
    {"times", "only", "first", "second", "last", "later", "afterwards", "and", "ones", "it", "they"}
)


class _Order(NamedTuple):
    left: tuple[str, ...]
    right: tuple[str, ...]
    is_ahead: bool
    """Whether what is written on the left is ahead."""
    affirmed: bool
    can_recur: bool
    """What is slow before the fix may be slow after it too."""


def _excludes(mine: _Order, theirs: _Order) -> bool:
    left, right = set(mine.left) - set(mine.right), set(mine.right) - set(mine.left)
    other_left, other_right = set(theirs.left) - set(theirs.right), set(theirs.right) - set(theirs.left)
    is_swapped = bool(left & other_right and right & other_left)
    if not is_swapped and (mine.can_recur or theirs.can_recur or not right & other_right):
        return False
    is_same_order = is_swapped != (mine.is_ahead == theirs.is_ahead)
    return not is_same_order if mine.affirmed and theirs.affirmed else is_same_order


COMPARISON = Rule(
    "comparison",
    "opposite",
    "put the same two things in opposite orders: check which order holds, then retract the other.",
    {"stated": ("stated", "denied"), "denied": ("stated",)},
    _excludes,
)
EXTREME = Rule(
    "comparison",
    "opposite",
    "put one thing at the end of an order and another beyond it: check the order, then retract one.",
    {
        "ahead of all": ("behind one",),
        "behind one": ("ahead of all",),
        "behind all": ("ahead of one",),
        "ahead of one": ("behind all",),
    },
)


def positions(clause: Clause) -> Iterator[TopicPosition]:
    if not clause.subject or not clause.rest or clause.mood == "can":
        return
    if order := _ORDERS["verbs"].get(clause.verb.stem):
        yield from _ordered(clause, *order, clause.lead[:-1], clause.rest)
    yield from _at_an_end(clause)
    if _CUES.isdisjoint(clause.texts):
        return
    words = clause.lead + clause.rest
    start, pivot = len(clause.lead), find(words, _PIVOTS, 1)
    if text_at(words, (first := find(words, {"first"}, start)) + 1) == "and":  # "dried first and cut later"
        words[first + 1], pivot = word_for("then"), first + 1
    if pivot < len(words) - 1:
        left, middle, right, word = words[:pivot], words[start:pivot], words[pivot + 1 :], words[pivot].text
        if word == "than":
            yield from _by_degree(clause, middle, right)
        else:
            can_recur = pivot < start or _can_recur(clause, middle)
            yield from _ordered(clause, *_ORDERS["links"][word], left, right, can_recur)


def _by_degree(clause: Clause, middle: Words, right: Words) -> Iterator[TopicPosition]:
    """The scale is in the words between the verb and "than"."""
    middle = [word for word in middle if not word.amount]
    for at, word in enumerate(middle):
        if word.text in ("other", "rather"):
            return
        if word.text in _ORDERS["adjectives"] or (word.text.endswith("er") and at == len(middle) - 1):
            scale, is_ahead = _ORDERS["adjectives"].get(word.text, (word.text, True))
            if scale == "more" and clause.verb.stem in ("cost", "spend", "pay"):
                scale = "costlier"
            yield from _ordered(clause, scale, is_ahead, clause.lead + middle[:at] + middle[at + 1 :], right)
            return


def _can_recur(clause: Clause, middle: Words) -> bool:
    verb = clause.verb
    if verb is BE and middle:
        if not is_participle(middle[0]):
            return True
        verb = middle[0]
    is_state = (
        verb.stem in VERBS["outcomes"] or verb.stem in VERBS["equals"] or verb.stem in VERBS["not an event"]
    )
    return is_state or any(word.amount for word in middle)


def _compared(side: Words, scale: str) -> Words:
    idle = VERBS["takes place"] if scale == _IN_TIME else VERBS["ranks"]
    return [word for word in side if word.text not in _NOT_COMPARED and word.stem not in idle]


def _ordered(
    clause: Clause, scale: str, is_ahead: bool, left: Words, right: Words, can_recur: bool = False
) -> Iterator[TopicPosition]:
    if not clause.affirmed and clause.share not in (FEW, NONE):
        return
    left, right = _compared(left, scale), _compared(right, scale)
    topic, _ = gist(left + right)
    order = _Order(senses(left), senses(right), is_ahead, clause.affirmed, can_recur and clause.share != ALL)
    yield TopicPosition(COMPARISON, f"{topic}: {scale}", "stated" if clause.affirmed else "denied", order)
    if clause.affirmed and not can_recur:
        yield TopicPosition(
            EXTREME, f"{gist(right)[0]}: {scale}", "behind one" if is_ahead else "ahead of one"
        )


def _at_an_end(clause: Clause) -> Iterator[TopicPosition]:
    """As in "signing is the last step of the release" and "Rust is the fastest"."""
    rest = clause.rest[clause.rest[0].text == "very" :]
    if rest and rest[0].text in _ENDS and clause.affirmed and clause.verb.stem in _BEING_PLACED:
        scale, is_ahead = _ENDS[rest[0].text]
        topic, _ = gist(clause.subject + rest[find(rest, GRAMMAR["prepositions"]) :])
        yield TopicPosition(EXTREME, f"{topic}: {scale}", "ahead of all" if is_ahead else "behind all")
