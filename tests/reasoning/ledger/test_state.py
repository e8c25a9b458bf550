"""Replay: it comes out as the live run did, whatever the rules are by then."""

from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from thoughtbox_reasoning.ledger import Findings
from thoughtbox_reasoning.ledger.meaning import Meaning, MeaningReader, Stance

SAYINGS = [
    *["p", "¬p", "q", "¬q", "p ∨ q", "p ∧ ¬q", "p → q", "[S1]", "[S2]", "agent-a/CLAIM", "p ⊢ q"],
    *["the timeout is 30 s", "the timeout is 5 s", "the timeout is 9 s", "latency ↑", "latency fell"],
    *[f"the build fails{cause}" for cause in ("", " because the disk is full", " because the token expired")],
]
STATEMENTS = st.tuples(st.sampled_from(["CLAIM", "CLAIM", "PREMISE", "REFUTE"]), st.sampled_from(SAYINGS))
TEXTS = st.lists(STATEMENTS.map(": ".join), min_size=1, max_size=3).map("\n".join)
ACTS = st.sampled_from(["say"] * 6 + ["revise", "retract", "outdate", "keep", "give up", "dismiss"])
HISTORIES = st.lists(
    st.tuples(ACTS, st.sampled_from("abc"), TEXTS, st.integers(0, 30)), min_size=4, max_size=20
)


def act(team, what, who, text, pick):
    ledger = team.ledger
    claims, conflicts = list(ledger.claims()), [each for _, each in ledger.numbered_conflicts("open")]
    if what in ("say", "revise") or not claims:
        return team.say(
            who, text, claims[pick % len(claims)].source.ref if claims and what != "say" else None
        )
    claim_id = claims[pick % len(claims)].claim_id
    if what == "outdate":
        return team.carry_out(ledger.outdate(claim_id, "why", team.new_id))
    if what == "retract" and ledger.status(claim_id) in ("live", "undermined"):
        return team.carry_out(ledger.retract(claim_id, "why", team.new_id))
    if what == "retract" or not conflicts:
        return Findings()
    conflict_id = conflicts[pick % len(conflicts)].conflict_id
    if what == "dismiss":
        return team.carry_out(ledger.dismiss(conflict_id, "why"))
    named = [each.claim_id for each in claims if ledger.is_in(conflict_id, each.claim_id)]
    losers = ledger.losers(conflict_id, named[pick % len(named)], kept=what == "keep")
    return team.carry_out(ledger.resolve(conflict_id, losers, "why", team.new_id, outdated=what != "keep"))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(history=HISTORIES)
def test_a_restart_changes_nothing_that_follows(new_team, history):
    steady, restarted = new_team(), new_team()
    for step in history:
        restarted = restarted.replayed()
        assert act(restarted, *step) == act(steady, *step)
        assert steady.ledger.check(step[2]) == restarted.ledger.check(step[2])
    assert (restarted.log, restarted.picture()) == (steady.log, steady.picture())


OTHER_RULES = [
    lambda *_: (None, None),
    lambda _reader, _kind, text, _cause=None: (Meaning(Stance("", "all alike", len(text) % 2 == 0)), None),
]


@settings(derandomize=True, deadline=None)
@given(history=HISTORIES, rules=st.sampled_from(OTHER_RULES))
def test_history_applies_under_other_rules_and_its_conflicts_can_still_end(new_team, history, rules):
    team = new_team()
    for step in history:
        act(team, *step)
    with patch.object(MeaningReader, "read", rules):
        later = team.replayed()
        assert later.picture() == team.picture()
        for step in history:
            act(later, *step)
        while claim := next(later.ledger.newest_live(), None):
            later.carry_out(later.ledger.retract(claim.claim_id, "why", later.new_id))
    assert "open" not in later.statuses()


def test_a_replay_and_its_listings_read_no_meaning(team):
    team.each_says("the pool is full", "the pool is not full")
    with patch.object(MeaningReader, "read", side_effect=AssertionError):
        later = team.replayed()
        assert (later.statuses(), later.texts("live")) == (["open"], team.texts("live"))
    assert later.ledger.may_be_slow
    assert later.ledger.check("the pool is full") == team.ledger.check("the pool is full")
    assert not later.ledger.may_be_slow


def test_a_long_chain_may_be_slow_and_as_many_loose_claims_are_not(new_team):
    chained, loose = new_team(), new_team()
    for step in range(200):
        chained.say("a", f"PREMISE: stage_{step} is sound\nCLAIM: stage_{step + 1} is sound")
        loose.say("a", f"CLAIM: disk_{step} is sound\nCLAIM: stage_{step + 1} is sound")
    assert (chained.ledger.may_be_slow, loose.ledger.may_be_slow) == (True, False)
