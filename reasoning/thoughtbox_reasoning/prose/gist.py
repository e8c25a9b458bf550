"""What two claims must share to be about the same thing, however each is worded.

The topic is the set of their senses, so an index finds it in one step whatever the order, voice or
prepositions. What a set forgets is kept in a `Setting`, and compared only once two topics have met.
"""

from itertools import pairwise
from typing import NamedTuple

from .senses import GENERIC, KINDS
from .words import Word, Words

PAST, PRESENT, FUTURE = 1, 2, 4
ANY_TIME = PAST | PRESENT | FUTURE

DOES = Word("", "", "", sense="·does")
IS = Word("", "", "", sense="·is")
"""One of these two stands between the subject and the predicate."""

_DIRECTIONS = {"to": "·to", "into": "·to", "from": "·from"}
_GAP = "·"
_MARKS = frozenset({DOES.sense, IS.sense, _GAP, *_DIRECTIONS.values()})
_NOT_IN_A_TOPIC = GENERIC | _MARKS


class Setting(NamedTuple):
    """The tense and word order that a topic leaves out. Two claims can clash only if their settings fit."""

    times: int = ANY_TIME
    order: str = ""
    """The senses as they were written, with marks for the verb, for "to" and "from", and between phrases."""

    def fits(self, other: "Setting") -> bool:
        if not self.times & other.times:
            return False
        if self.order == other.order:
            return True
        mine, theirs = self.order.split(), other.order.split()
        return not any(differ(mine, theirs) for differ in _DIFFERENCES)


def gist(words: Words, times: int = ANY_TIME) -> tuple[str, Setting]:
    setting = setting_of(words, times)
    return " ".join(sorted({*setting.order.split()} - _NOT_IN_A_TOPIC)), setting


def setting_of(words: Words, times: int) -> Setting:
    return Setting(times, " ".join([word.sense or _DIRECTIONS.get(word.text, _GAP) for word in words]))


def senses(words: Words) -> tuple[str, ...]:
    return tuple(" ".join([word.sense for word in words]).split())


def _other_kind_of_thing(mine: list[str], theirs: list[str]) -> bool:
    """Either may be called "orders", but the orders service is not the orders table, nor its own host."""
    fewer, more = sorted((GENERIC.intersection(mine), GENERIC.intersection(theirs)), key=len)
    extra = (more - fewer) & KINDS
    pairs = (*pairwise(mine), *pairwise(theirs))
    return not fewer <= more or any(first in fewer & KINDS and second in extra for first, second in pairs)


def _roles_swapped(mine: list[str], theirs: list[str]) -> bool:
    """ "A calls B" and "B calls A"."""
    for mark in (DOES.sense, IS.sense):
        if mark in mine and mark in theirs:
            one, other = set(mine[: mine.index(mark)]), set(theirs[: theirs.index(mark)])
            moved = ((one ^ other) & set(mine) & set(theirs)) - _MARKS
            return bool(moved & one and moved & other)
    return False


def _direction_reversed(mine: list[str], theirs: list[str]) -> bool:
    """ "Traffic to the VPN" and "traffic from the VPN"."""
    there, back = (
        {pair for pair in pairwise(order) if pair[0] in ("·to", "·from")} for order in (mine, theirs)
    )
    return any(word == other for _, word in there - back for _, other in back - there)


def _modifiers_swapped(mine: list[str], theirs: list[str]) -> bool:
    """ "The read timeout of the write pool", or "step 3 on node 4", and the other way round."""
    one, other = (
        {pair for pair in pairwise(order) if _GAP not in pair[0] + pair[1]} for order in (mine, theirs)
    )
    return any((a, d) in other and (c, b) in other for a, b in one - other for c, d in one - other)


_DIFFERENCES = (_other_kind_of_thing, _roles_swapped, _direction_reversed, _modifiers_swapped)
