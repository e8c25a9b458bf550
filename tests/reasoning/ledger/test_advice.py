"""A model's conflict is advice: nothing follows from it, and it hides nothing."""

import pytest

from thoughtbox_reasoning.ledger import SuspectedConflict


def suspect(team, rival, challenger):
    suspicion = SuspectedConflict(team.id_of(rival), team.id_of(challenger), 0.98765)
    team.carry_out(team.ledger.advise([suspicion], "nli", team.new_id))


@pytest.fixture
def advised(team):
    team.say("a", "CLAIM: safe")
    team.say("b", "CLAIM: corrupts")
    suspect(team, "safe", "corrupts")
    return team


def test_it_opens_once_and_replays_the_same(advised):
    suspect(advised, "corrupts", "safe")

    [conflict] = advised.ledger.conflicts()
    assert (conflict.type, conflict.certainty, conflict.score, conflict.model) == (
        "semantic",
        "advisory",
        0.988,
        "nli",
    )
    assert advised.replayed().picture() == advised.picture()
    assert advised.replayed().ledger.group_changes(0, 9) == advised.ledger.group_changes(0, 9)


def test_it_supersedes_nothing_even_from_one_author(team):
    team.say("a", "CLAIM: safe")
    team.say("a", "CLAIM: corrupts")
    suspect(team, "safe", "corrupts")

    assert (team.texts("live"), team.statuses()) == (["safe", "corrupts"], ["open"])
    assert not list(team.ledger.blocking_conflicts_on("a"))
    assert not team.ledger.is_contested("#2")


def test_both_claims_stay_in_the_logic_base(advised):
    [conflict] = advised.say("c", "CLAIM: ¬safe ∨ ¬corrupts").conflicts

    assert (conflict.type, conflict.certainty, conflict.claim_count) == ("logic", "certain", 3)


def test_a_party_that_refutes_the_other_still_opens_a_certain_conflict(advised):
    [conflict] = advised.say("b", "REFUTE: [S1] ⊖ agent-a/CLAIM").conflicts

    assert (conflict.type, conflict.certainty) == ("refutation", "certain")


def test_it_closes_when_a_side_falls_and_the_group_changes_say_so(advised):
    advised.say("c", "CLAIM: corrupts")
    assert advised.ledger.group_change_count == 2
    advised.retract("safe")

    assert advised.statuses() == ["resolved"]
    assert [each.text for each in advised.ledger.group_changes(0, 9)] == ["", "corrupts", ""]
