"""Satisfiability of formulas and minimal unsatisfiable cores, by a SAT solver on a counted budget."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .formula import And, Atom, Formula, Iff, Implies, Not, Or

# Work is counted, not timed, so that the same write is judged alike on every machine.
# The prices make a step about a microsecond on a current core.
BUDGET_STEPS = 80_000
_STEPS_PER_CLAUSE = 3
_STEPS_PER_CALL = 20
_STEPS_PER_CONFLICT = 4  # a conflict of the solver's search, where it backtracks
_CLAUSES_PER_STEP = 200  # each conflict and each call costs more in a larger problem
_FIRST_CONFLICT_LIMIT = 8


class OverBudget(Exception):
    """The budget ran out before the solver had an answer."""


class Budget:
    def __init__(self) -> None:
        self.steps_left = BUDGET_STEPS

    def spend(self, steps: int) -> None:
        if steps > self.steps_left:
            raise OverBudget
        self.steps_left -= steps


class Contradiction(NamedTuple):
    """An unsatisfiable core. `places` are indexes into the formulas.

    It is `certain` if it needs no loose arrow (one between prose, which may not mean implication), and
    `minimal` unless the budget ran out while it was being shrunk.
    """

    places: list[int]
    certain: bool
    minimal: bool


def literals(formula: Formula, signs: tuple[bool, ...] = (True,)) -> Iterator[tuple[str, bool]]:
    """Each atom with its polarity: the truth value of it that can help to satisfy the formula."""
    match formula:
        case Atom(text):
            yield from ((text, sign) for sign in signs)
        case Not(operand):
            yield from literals(operand, tuple(not sign for sign in signs))
        case And(operands) | Or(operands):
            for operand in operands:
                yield from literals(operand, signs)
        case Implies(condition, consequence):
            yield from literals(Not(condition), signs)
            yield from literals(consequence, signs)
        case Iff(left, right):
            yield from literals(left, (True, False))
            yield from literals(right, (True, False))


def follows_from(formula: Formula, given: Callable[[str, bool], bool], sign: bool = True) -> bool:
    """Whether the `given` literals alone satisfy the formula. A shortcut with no solver: False proves nothing."""
    match formula:
        case Atom(text):
            return given(text, sign)
        case Not(operand):
            return follows_from(operand, given, not sign)
        case And(operands) | Or(operands):
            enough = all if isinstance(formula, And) == sign else any
            return enough(follows_from(operand, given, sign) for operand in operands)
        case Implies(condition, consequence):
            return follows_from(Or((Not(condition), consequence)), given, sign)
        case Iff():
            return False


def find_contradiction(formulas: Sequence[Formula], budget: Budget) -> Contradiction | None:
    """An unsatisfiable core, a certain one if there is one, or None if the formulas are satisfiable.

    The core is minimized by deleting one formula at a time. Raises OverBudget if satisfiability is undecided.
    """
    problem = _Problem(formulas, budget)
    everything = list(range(len(formulas)))
    core = problem.core(everything, trust_arrows=True)
    if core is None:
        return None
    certain_core = problem.core(everything, trust_arrows=False) if problem.has_loose_arrows else core
    needed: list[int] = []
    untried = certain_core or core
    try:
        while untried:
            smaller = problem.core(needed + untried[:-1], trust_arrows=certain_core is None)
            if smaller is None:
                needed.append(untried.pop())
            else:
                untried = sorted(set(smaller).difference(needed))
    except OverBudget:
        pass
    return Contradiction(sorted(needed + untried), certain=certain_core is not None, minimal=not untried)


class _Problem:
    """Formulas as clauses, by the Tseitin transformation, in an incremental solver.

    Variable n + 1 is the selector of formula n: assuming it turns the formula on. The next variable selects the
    loose arrows. Each problem has a solver of its own, so threads share nothing and no answer depends on an
    earlier problem.
    """

    def __init__(self, formulas: Sequence[Formula], budget: Budget) -> None:
        from clingo import Control  # a workspace with no formulas never loads it

        self.has_loose_arrows = False
        self._budget = budget
        self._arrows = self._last_variable = len(formulas) + 1
        self._atoms: dict[str, int] = {}
        self._clauses: list[list[int]] = []
        for selector, formula in enumerate(formulas, 1):
            for part in formula.operands if isinstance(formula, And) else (formula,):
                options = part.operands if isinstance(part, Or) else (part,)
                self._add([-selector, *map(self._literal, options)])
        self._solver = Control()
        # clingo takes rules: one that leaves every variable free, and for each clause one that forbids its negation.
        with self._solver.backend() as program:
            program.add_rule([program.add_atom() for _ in range(self._last_variable)], choice=True)
            for clause in self._clauses:
                program.add_rule([], [-literal for literal in clause])

    def core(self, indexes: list[int], *, trust_arrows: bool) -> list[int] | None:
        """An unsatisfiable subset of these formulas, not always minimal, or None if they are satisfiable."""
        assumptions = [self._arrows if trust_arrows else -self._arrows, *(index + 1 for index in indexes)]
        size, conflict_limit = len(self._clauses) // _CLAUSES_PER_STEP, _FIRST_CONFLICT_LIMIT
        failed: list[int] = []
        # Reading the solver's statistics costs more than most calls, so the limit starts low and is paid in full.
        while True:
            call = _STEPS_PER_CALL * (1 + size) + len(assumptions) // 4
            self._budget.spend(call + conflict_limit * (_STEPS_PER_CONFLICT + size))
            self._solver.configuration.solve.solve_limit = str(conflict_limit)  # type: ignore[union-attr]
            result = self._solver.solve(assumptions, on_core=failed.extend)
            if result.satisfiable:
                return None
            if result.unsatisfiable:
                return sorted({selector - 1 for selector in failed if 0 < selector < self._arrows})
            conflict_limit *= 2

    def _literal(self, formula: Formula) -> int:
        """A literal that is true exactly when the formula is."""
        match formula:
            case Atom(text):
                return self._atoms.get(text) or self._atoms.setdefault(text, self._variable())
            case Not(operand):
                return -self._literal(operand)
            case Or(operands):
                return self._any([self._literal(operand) for operand in operands])
            case And(operands):
                return -self._any([-self._literal(operand) for operand in operands])
            case Implies(condition, consequence, loose):
                self.has_loose_arrows |= loose
                options = [-self._literal(condition), self._literal(consequence)]
                return self._any(options, unless=(-self._arrows,) if loose else ())
            case Iff(left, right):
                one, other = self._literal(left), self._literal(right)
                return -self._any([-self._any([-one, other]), -self._any([one, -other])])

    def _any(self, options: list[int], unless: tuple[int, ...] = ()) -> int:
        gate = self._variable()
        self._add([*unless, -gate, *options])
        for option in options:
            self._add([*unless, gate, -option])
        return gate

    def _variable(self) -> int:
        self._last_variable += 1
        return self._last_variable

    def _add(self, clause: list[int]) -> None:
        self._budget.spend(_STEPS_PER_CLAUSE + len(clause) // 2)
        self._clauses.append(clause)
