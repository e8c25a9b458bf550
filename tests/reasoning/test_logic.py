import random
from concurrent.futures import ThreadPoolExecutor

from thoughtbox_reasoning.formula import Atom, Not, Or
from thoughtbox_reasoning.logic import Budget, find_contradiction


def random_3sat(seed):
    """Near the ratio of clauses to variables at which half of such problems are satisfiable."""
    chance, atoms = random.Random(seed), [Atom(f"x{number}") for number in range(20)]
    return [
        Or(tuple(chance.choice((atom, Not(atom))) for atom in chance.sample(atoms, 3))) for _ in range(91)
    ]


def solve(formulas):
    budget = Budget()
    return find_contradiction(formulas, budget), budget.steps_left


def test_answers_and_their_cost_are_the_same_on_threads_and_in_any_order():
    problems = [random_3sat(seed) for seed in range(16)]
    alone = [solve(problem) for problem in problems]
    assert {core is None for core, _ in alone} == {True, False}
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(solve, reversed(problems))) == alone[::-1]
