"""Logic, from the claims' text to the conflict."""

import subprocess
import sys
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.formulas import pigeonhole

ATOMS = "pqrs"
CONNECTIVES = {"∧": bool.__and__, "∨": bool.__or__, "→": bool.__le__, "↔": bool.__eq__}
FORMULAS = st.recursive(
    st.sampled_from(ATOMS),
    lambda parts: st.tuples(parts) | st.tuples(parts, st.sampled_from(list(CONNECTIVES)), parts),
    max_leaves=4,
)


def written(formula):
    match formula:
        case (operand,):
            return f"¬({written(operand)})"
        case (left, sign, right):
            return f"({written(left)}) {sign} ({written(right)})"
    return formula


def holds(formula, world):
    match formula:
        case (operand,):
            return not holds(operand, world)
        case (left, sign, right):
            return CONNECTIVES[sign](holds(left, world), holds(right, world))
    return world[ATOMS.index(formula)]


def can_all_hold(formulas):
    worlds = product((False, True), repeat=len(ATOMS))
    return any(all(holds(formula, world) for formula in formulas) for world in worlds)


def assert_agrees_with_truth_table(team, formulas):
    by_text = {written(formula): formula for formula in formulas}
    conflicts = [conflict for _, conflict in team.ledger.numbered_conflicts("open")]
    assert bool(conflicts) != can_all_hold([by_text[text] for text in team.texts("live")])
    for conflict in conflicts:
        involved = [by_text[claim.text] for claim in conflict.claims if claim.status == "live"]
        assert (conflict.certainty, can_all_hold(involved)) == ("certain", False)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(formulas=st.lists(FORMULAS, min_size=1, max_size=9), withdrawn=st.lists(st.integers(0, 8), max_size=4))
def test_conflicts_agree_with_a_truth_table_and_are_minimal(new_team, formulas, withdrawn):
    team, by_text = new_team(), {written(formula): formula for formula in formulas}
    for formula in formulas:
        alerts = team.alerts()
        found = team.each_says(written(formula))
        assert found.unchecked == ()
        assert_agrees_with_truth_table(team, formulas)
        for conflict in found.conflicts if team.alerts() > alerts else ():
            core = [by_text[claim.text] for claim in conflict.claims]
            is_minimal = all(can_all_hold(core[:at] + core[at + 1 :]) for at in range(len(core)))
            assert conflict.type != "logic" or is_minimal
    for place, claim in list(team.ledger.numbered_claims()):
        if place in withdrawn:
            team.carry_out(team.ledger.retract(claim.claim_id, "why", team.new_id))
            assert_agrees_with_truth_table(team, formulas)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(formulas=st.lists(FORMULAS, min_size=1, max_size=9))
def test_so_do_the_formulas_of_one_text(new_team, formulas):
    team = new_team()
    team.say("a", "\n".join(f"CLAIM: {written(formula)}" for formula in formulas))
    assert_agrees_with_truth_table(team, formulas)


def test_a_contradiction_does_not_spread(team):
    team.each_says("p ∨ q", "¬p", "¬q")
    assert team.each_says("q ∨ r", "r → s", "p ∨ s").conflicts == ()
    assert team.alerts() == 1


def test_a_derivation_asserts_its_conclusion(team):
    team.say("a", "x, y ⊢ p ∧ q")
    [conflict] = team.say("b", "z ⊨ ¬q").conflicts
    assert conflict.type == "logic"


@pytest.mark.parametrize(
    ("claims", "certainties"),
    [
        (["p → q", "p", "¬q"], ["certain"]),
        (["the disk is full → writes fail", "the disk is full", "writes don't fail"], ["likely"]),
        (["(the disk is full → writes fail) ∧ p", "¬p"], ["certain"]),
        (["the disk is full ∨ the job fails", "the disk isn't full", "the job doesn't fail"], ["certain"]),
        (["open it → click save → it hangs", "open it", "click save", "¬(it hangs)"], []),
        (["p99 went 80 ms → 900 ms", "p99 went 80 ms", "¬(900 ms)"], []),
    ],
)
def test_an_arrow_between_prose_is_weak_ground(team, claims, certainties):
    assert [conflict.certainty for conflict in team.each_says(*claims).conflicts] == certainties


def test_denying_part_of_ones_own_formula_supersedes_it(team):
    team.say("a", "CLAIM: p ∧ q")
    found = team.say("a", "CLAIM: ¬q")
    assert (team.texts("superseded"), found.conflicts) == (["p ∧ q"], ())


@pytest.mark.parametrize("holes", [10, 30])
def test_a_hard_formula_is_stored_unchecked_and_spoils_nothing(team, holes):
    hard = pigeonhole(holes)
    found = team.say("a", f"CLAIM: {hard}\nCLAIM: the cache is warm")
    assert (found.unchecked, found.conflicts) == ((team.id_of(hard),), ())
    assert team.ledger.check(hard) == ([], False)
    assert team.replayed().picture() == team.picture()
    assert len(team.each_says("x0_0 ∨ q", "¬q", "¬x0_0").conflicts) == 1


def test_an_unchecked_claim_is_checked_when_restated(team):
    team.say("a", f"CLAIM: {pigeonhole(10)}\nCLAIM: p ∨ q")
    assert team.ledger.is_unchecked(team.id_of("p ∨ q"))
    assert team.say("a", "CLAIM: p ∨ q").unchecked == ()
    assert not team.ledger.is_unchecked(team.id_of("p ∨ q"))
    assert len(team.each_says("¬p", "¬q").conflicts) == 1


def test_plain_claims_never_load_the_solver():
    script = (
        "import sys; from thoughtbox_reasoning import detect_conflicts;"
        "assert detect_conflicts(['x', 'p ∨ q'], ['¬x']).has_conflicts; assert 'clingo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
