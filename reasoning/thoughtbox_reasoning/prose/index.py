"""Finds the live propositions that a new one is likely to contradict."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from .proposition import ClashType, Proposition, Rule, TopicPosition

MAX_RIVALS = 8
MAX_COMPARED_PER_SIDE = 16
MAX_QUOTE_CHARS = 120


@dataclass(frozen=True, slots=True)
class Clash:
    """A live proposition that probably cannot hold together with the one asked about."""

    rival: Proposition
    type: ClashType
    rule: str
    topic: str
    """The same for all the values of one subject, so that they become sides of one conflict."""
    explanation: str


class RivalIndex:
    """A multiset of propositions: one that was added twice stays until it is removed twice.

    Propositions are indexed by rule, topic and side. A look-up reads only the buckets that can hold a rival,
    and only the newest entries of each, so its cost does not grow with the index.
    """

    def __init__(self) -> None:
        self._copies: dict[Proposition, int] = {}
        self._buckets: dict[tuple[Rule, str, str], dict[Proposition, TopicPosition]] = {}

    def add(self, proposition: Proposition) -> None:
        if not proposition.positions:
            return
        self._copies[proposition] = self._copies.get(proposition, 0) + 1
        for position in proposition.positions:
            self._buckets.setdefault(position[:3], {})[proposition] = position

    def remove(self, proposition: Proposition) -> None:
        """Take one copy out. Removing what is not there does nothing."""
        copies = self._copies.pop(proposition, 0)
        if copies > 1:
            self._copies[proposition] = copies - 1
        elif copies == 1:
            for label in {position[:3] for position in proposition.positions}:
                del self._buckets[label][proposition]
                if not self._buckets[label]:
                    del self._buckets[label]

    def rivals(self, proposition: Proposition) -> Iterator[Clash]:
        """At most MAX_RIVALS clashes, one for each rival. The index may be changed while they are read.

        The plain negation of the proposition is left out: its key finds that, and with certainty.
        """
        clashes: dict[Proposition, Clash] = {}
        for position in proposition.positions:
            rule, topic, side, _, _ = position
            for rival_side in rule.rival_sides[side]:
                if bucket := self._buckets.get((rule, topic, rival_side)):
                    for rival, theirs in _excluded_by(position, bucket):
                        if rival not in clashes and not _is_settled_by_key(rival, proposition):
                            clashes[rival] = _clash(position, theirs, rival, proposition)
                        if len(clashes) == MAX_RIVALS:
                            return iter(clashes.values())
        return iter(clashes.values())


def _excluded_by(
    mine: TopicPosition, bucket: dict[Proposition, TopicPosition]
) -> Iterator[tuple[Proposition, TopicPosition]]:
    for rival, theirs in islice(reversed(bucket.items()), MAX_COMPARED_PER_SIDE):
        if mine.rule.excludes(mine.value, theirs.value) and mine.setting.fits(theirs.setting):
            yield rival, theirs


def _is_settled_by_key(one: Proposition, other: Proposition) -> bool:
    return one.key == other.key and (one.positive != other.positive or one == other)


def _clash(mine: TopicPosition, theirs: TopicPosition, earlier: Proposition, later: Proposition) -> Clash:
    rule = mine.rule
    topic = rule.shared_topic(mine.value, theirs.value) if rule.shared_topic else mine.topic
    explanation = f"{_quote(earlier.text)} and {_quote(later.text)} {rule.advice}"
    return Clash(earlier, rule.type, rule.name, f"{rule.name}: {topic}", explanation)


def _quote(text: str) -> str:
    line = " ".join(text.split())
    return f"“{line}”" if len(line) <= MAX_QUOTE_CHARS else f"“{line[: MAX_QUOTE_CHARS - 1]}…”"
