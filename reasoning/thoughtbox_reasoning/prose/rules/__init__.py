"""The rules for likely clashes. Each gives a clause's position on a topic, and says which positions conflict."""

from collections.abc import Callable, Iterable

from ..clauses import Clause
from ..proposition import TopicPosition
from . import amount, antonym, cases, cause, choice, comparison, extent
from .cause import explained_by

__all__ = ["explained_by", "positions"]

# When two rules find the same rival, the earlier one explains the clash.
_READERS: tuple[Callable[[Clause], Iterable[TopicPosition]], ...] = (
    amount.positions,
    comparison.positions,
    cause.positions,
    choice.positions,
    antonym.positions,
    extent.positions,
    cases.positions,
)


def positions(clause: Clause) -> list[TopicPosition]:
    if clause.is_fragment:
        return []
    return [position for reader in _READERS for position in reader(clause)]
