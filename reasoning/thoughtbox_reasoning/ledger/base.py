"""Checks new claims for logical consistency with the belief base: the live claims known to be consistent.

Only the part of the base that the new claims can affect goes to the solver. That part is collected again for each
write, so there is no solver state to lose in a restart.
"""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from ..formula import Atom, Formula, Not
from ..logic import Budget, find_contradiction, follows_from
from .entries import ClaimGroup
from .index import MeaningIndex, stances_in
from .meaning import Meaning, Stance

_STEPS_PER_VISIT = 2
_STEPS_PER_LITERAL = 6
_LOGICAL_TYPES = ("negation", "refutation", "logic")


class Core(NamedTuple):
    """An unsatisfiable core: groups that cannot all hold, oldest first."""

    groups: list[ClaimGroup]
    certain: bool
    minimal: bool
    definite: bool = True
    """False if it turns on an atom such as "a replica is down"."""


def is_held_out(group: ClaimGroup) -> bool:
    """Whether a group is kept out of the base because it is the challenger in a logical conflict.

    An inconsistent base would contradict every later claim.
    """
    return any(
        each.challenger is group and each.opening.type in _LOGICAL_TYPES and each.all_sides_live
        for each in group.active
    )


def needs_solver(index: MeaningIndex, meaning: Meaning) -> bool:
    """Whether the claim is a formula, or denies a literal of a live formula."""
    return meaning.formula is not None or bool(index.formulas_with(meaning.stance.opposite()))


def find_core(
    index: MeaningIndex, new: Mapping[ClaimGroup, Meaning], ignored: set[ClaimGroup], budget: Budget
) -> Core | None:
    """Find an unsatisfiable core among `new` and the base. Raises OverBudget if the search runs out of steps."""
    touched = _Neighbourhood(index, new, ignored, budget).gather()
    if not any(meaning.formula for meaning in touched.values()):
        return None
    groups = sorted(touched, key=lambda group: group.oldest.added_at)
    found = find_contradiction([_as_formula(touched[group]) for group in groups], budget)
    if found is None:
        return None
    core = [groups[position] for position in found.places]
    stances = {stance for group in core for stance in stances_in(touched[group]) or [touched[group].stance]}
    definite = all(stance.is_definite for stance in stances if stance.opposite() in stances)
    return Core(core, found.certain and definite, found.minimal, definite)


def _as_formula(meaning: Meaning) -> Formula:
    atom = Atom(meaning.stance.key)
    return meaning.formula or (atom if meaning.stance.holds else Not(atom))


class _Neighbourhood:
    """Collects the groups of the base that the new claims could contradict.

    A formula can only be broken by making one of its literals false, so the search follows those alone. It stops
    at an atom that a plain claim settles, and at a formula that can be satisfied without affecting any other.
    """

    def __init__(
        self, index: MeaningIndex, new: Mapping[ClaimGroup, Meaning], ignored: set[ClaimGroup], budget: Budget
    ) -> None:
        self._index = index
        self._new = new
        self._ignored = ignored
        self._budget = budget
        self._wanted = {stance for meaning in new.values() for stance in self._literals(meaning)}

    def gather(self) -> dict[ClaimGroup, Meaning]:
        touched: dict[ClaimGroup, Meaning] = {}
        waiting, seen = deque(self._new.items()), set(self._new)
        followed: set[Stance] = set()
        while waiting:
            group, meaning = waiting.popleft()
            stances = self._literals(meaning)
            if meaning.formula and self._is_harmless(meaning.formula, meaning.stance.scope):
                continue
            touched[group] = meaning
            for stance in stances:
                if stance in followed:
                    continue
                followed.add(stance)
                facts = self._facts(stance) + self._facts(stance.opposite())
                touched.update((fact, self._index.meanings[fact]) for fact in facts)
                for other in () if facts else self._index.formulas_with(stance.opposite()):
                    if other not in seen:
                        self._budget.spend(_STEPS_PER_VISIT)
                        seen.add(other)
                        if self._in_base(other):
                            waiting.append((other, self._index.meanings[other]))
        return touched

    def _literals(self, meaning: Meaning) -> list[Stance]:
        stances = list(stances_in(meaning)) or [meaning.stance]
        self._budget.spend(_STEPS_PER_LITERAL * len(stances))
        return stances

    def _is_harmless(self, formula: Formula, scope: str) -> bool:
        def is_given(key: str, holds: bool) -> bool:
            against = Stance(scope, key, not holds)
            opposed = against in self._wanted or self._index.formulas_with(against) or self._facts(against)
            return not opposed or bool(self._facts(against.opposite()))

        return follows_from(formula, is_given)

    def _facts(self, stance: Stance) -> list[ClaimGroup]:
        return [
            group for group in self._index.taking(stance) if group not in self._new and self._in_base(group)
        ]

    def _in_base(self, group: ClaimGroup) -> bool:
        return not (group.unchecked or group.is_cause or group in self._ignored or is_held_out(group))
