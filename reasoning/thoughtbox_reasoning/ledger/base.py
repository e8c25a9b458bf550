"""The base is the live claims that are known to hold together. New ones are tested against the part they touch.

That part is found afresh for each write, so there is no solver state to lose in a restart.
"""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from ..formula import Atom, Formula, Not
from ..logic import Budget, find_contradiction, follows_from
from .index import Index, stances_in
from .meaning import Meaning, Stance
from .sides import Side

_STEPS_PER_VISIT = 2
_STEPS_PER_LITERAL = 6
_LOGICAL_TYPES = ("negation", "refutation", "logic")


class Core(NamedTuple):
    """Sides that cannot all hold, oldest first."""

    sides: list[Side]
    certain: bool
    minimal: bool
    definite: bool = True
    """False if it turns on an atom such as "a replica is down"."""


def is_held_out(side: Side) -> bool:
    """A conflict's challenger stays out of the base, or one contradiction would make all contradictory."""
    return any(
        each.challenger is side and each.opening.type in _LOGICAL_TYPES and each.is_whole
        for each in side.active
    )


def needs_solver(index: Index, meaning: Meaning) -> bool:
    return meaning.formula is not None or bool(index.formulas_with(meaning.stance.opposite()))


def find_core(index: Index, new: Mapping[Side, Meaning], ignored: set[Side], budget: Budget) -> Core | None:
    """Raises OverBudget if that cannot be settled."""
    touched = _Neighbourhood(index, new, ignored, budget).gather()
    if not any(meaning.formula for meaning in touched.values()):
        return None
    sides = sorted(touched, key=lambda side: side.spokesman.added_at)
    found = find_contradiction([_as_formula(touched[side]) for side in sides], budget)
    if found is None:
        return None
    core = [sides[place] for place in found.places]
    stances = {stance for side in core for stance in stances_in(touched[side]) or [touched[side].stance]}
    definite = all(stance.is_definite for stance in stances if stance.opposite() in stances)
    return Core(core, found.certain and definite, found.minimal, definite)


def _as_formula(meaning: Meaning) -> Formula:
    atom = Atom(meaning.stance.key)
    return meaning.formula or (atom if meaning.stance.holds else Not(atom))


class _Neighbourhood:
    """A formula can only be broken by making one of its literals false, so the search follows those alone.

    It stops at an atom that a plain claim settles, and at a formula that can hold at no cost to any other.
    """

    def __init__(self, index: Index, new: Mapping[Side, Meaning], ignored: set[Side], budget: Budget) -> None:
        self._index = index
        self._new = new
        self._ignored = ignored
        self._budget = budget
        self._wanted = {stance for meaning in new.values() for stance in self._literals(meaning)}

    def gather(self) -> dict[Side, Meaning]:
        touched: dict[Side, Meaning] = {}
        waiting, seen = deque(self._new.items()), set(self._new)
        followed: set[Stance] = set()
        while waiting:
            side, meaning = waiting.popleft()
            stances = self._literals(meaning)
            if meaning.formula and self._is_harmless(meaning.formula, meaning.stance.scope):
                continue
            touched[side] = meaning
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

    def _facts(self, stance: Stance) -> list[Side]:
        return [side for side in self._index.taking(stance) if side not in self._new and self._in_base(side)]

    def _in_base(self, side: Side) -> bool:
        return not (side.unchecked or side.is_cause or side in self._ignored or is_held_out(side))
