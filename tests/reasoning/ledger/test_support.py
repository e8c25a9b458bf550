import sys

import pytest

from thoughtbox_reasoning.ledger import PremiseUndermined
from thoughtbox_reasoning.ledger.propagation import MAX_AFFECTED_PER_CHANGE

POOL = "the pool is exhausted"


@pytest.mark.parametrize(
    "text",
    [
        "PREMISE: The pool is exhausted.\nCLAIM: y",
        "PREMISE: as found in [S1]\nCLAIM: y",
        "PREMISE: [S1-S3]\nCLAIM: y",
        "PREMISE: agent-a/CLAIM\nCLAIM: y",
        "S9|C|S1|PREMISE: no connections are left. CLAIM: y",
        f"{POOL}, w ⊢ y",
        "[S1] ⊢ y",
    ],
)
def test_what_rests_on_a_claim_falls_with_it(team, text):
    team.say("a", f"CLAIM: {POOL} — 50 of 50 in use")
    team.say("b", text)
    team.say("c", "PREMISE: y\nCLAIM: z")
    team.say("d", "CLAIM: unrelated [S1]")
    affected = [claim.claim_id for claim in team.ledger.affected(team.id_of(POOL))]
    found = team.retract(POOL)
    assert team.texts("live") == ["unrelated [S1]"]
    assert team.log[-1] == PremiseUndermined(team.id_of(POOL), found.undermined)
    assert list(found.undermined) == affected


def test_a_premise_stands_while_another_claim_says_the_same(team):
    team.say("a", "CLAIM: x")
    team.say("b", "PREMISE: x\nCLAIM: y")
    team.say("a", "CLAIM: x\nCLAIM: more", revises="#1")
    assert team.texts("undermined") == []
    team.say("a", "never mind", revises="#3")
    assert team.texts("undermined") == ["x", "y"]


def test_a_premise_that_repeats_one_claim_of_a_step_rests_on_that_one(team):
    team.say("a", "CLAIM: x\nCLAIM: w")
    team.say("b", "PREMISE: x [S1]\nCLAIM: y")
    assert team.retract("w").undermined == ()


def test_a_retracted_premise_takes_only_its_own_thought(team):
    team.say("a", "PREMISE: x\nCLAIM: y")
    team.say("b", "PREMISE: x\nCLAIM: z")
    team.retract("x")
    assert team.texts("undermined") == ["y"]


def test_any_depth_and_circles(team):
    depth = max(sys.getrecursionlimit(), MAX_AFFECTED_PER_CHANGE) + 1
    team.say("a", "CLAIM: p0")
    for level in range(depth):
        team.say("b", f"PREMISE: p{level}\nCLAIM: p{level + 1}")
    team.say("c", f"PREMISE: p{depth}\nPREMISE: q\nCLAIM: q")
    assert len(team.retract("p0").undermined) == 2 * depth + 3
    sizes = [len(change.affected) for change in team.log if isinstance(change, PremiseUndermined)]
    assert (max(sizes), sum(sizes)) == (MAX_AFFECTED_PER_CHANGE, 2 * depth + 3)


def test_the_loser_of_a_conflict_undermines(team):
    team.say("a", "CLAIM: x")
    team.say("b", "PREMISE: x\nCLAIM: y")
    team.say("c", "CLAIM: ¬x")
    team.keep("¬x")
    assert (team.texts("retracted"), team.texts("undermined")) == (["x"], ["x", "y"])


def test_only_its_author_restating_it_lifts_undermined(team):
    team.say("a", "CLAIM: x")
    team.say("b", "PREMISE: x\nCLAIM: y")
    team.retract("x")
    team.say("c", "CLAIM: y")
    team.say("b", "PREMISE: y")
    assert team.texts("undermined") == ["x", "y"]
    assert team.say("b", "CLAIM: y — measured it myself").restored == (team.id_of("y"),)
    assert team.texts("undermined") == []


def test_saying_the_opposite_of_ones_undermined_claim_supersedes_it(team):
    team.say("a", "CLAIM: x")
    team.say("b", "PREMISE: x\nCLAIM: y")
    team.retract("x")
    assert team.say("b", "CLAIM: ¬y").superseded == (team.id_of("y"),)
    assert team.texts("undermined") == []


@pytest.mark.parametrize("after_the_fact", [False, True])
def test_what_is_outdated_undermines_nothing(team, after_the_fact):
    team.say("a", f"CLAIM: {POOL}")
    team.say("b", f"PREMISE: {POOL}\nCLAIM: a leak is the root cause")
    team.say("c", "PREMISE: a leak is the root cause\nCLAIM: z")
    if after_the_fact:
        team.say("a", "CLAIM: the pool isn't exhausted")
        assert len(team.texts("undermined")) == 4
    team.retract(POOL, outdated=True)
    team.say("a", "CLAIM: the pool isn't exhausted")
    assert (team.texts("outdated"), team.texts("undermined"), team.statuses()) == ([POOL, POOL], [], [])


def test_outdating_one_of_two_fallen_premises_is_not_enough(team):
    team.say("a", "CLAIM: x\nCLAIM: w")
    team.say("b", "PREMISE: x\nPREMISE: w\nCLAIM: y")
    team.say("a", "never mind", revises="#1")
    assert team.retract("x", outdated=True).restored == ()
    assert team.retract("w", outdated=True).restored == (team.id_of("y"),)


def test_a_restored_claim_is_checked_again(team):
    team.say("a", "CLAIM: x")
    team.say("b", "PREMISE: x\nCLAIM: y")
    team.retract("x")
    assert team.say("c", "CLAIM: ¬y").conflicts == ()
    assert len(team.retract("x", outdated=True).conflicts) == 1
