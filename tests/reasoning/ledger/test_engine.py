import pytest

from thoughtbox_reasoning.conflicts import MAX_LISTED_CLAIMS
from thoughtbox_reasoning.ledger import MAX_MARKERS, TooManyMarkers


def test_restaters_join_one_bounded_conflict(team):
    long = "x" * 5000
    team.say("a", f"CLAIM: {long}")
    team.say("b", f"CLAIM: ¬{long}")
    for number in range(50):
        [conflict] = team.say(f"c{number}", f"CLAIM: {long}").conflicts
    assert team.alerts() == 1
    assert (len(conflict.claims), conflict.claim_count) == (MAX_LISTED_CLAIMS, 52)
    assert [conflict.claims[at].agent_id for at in (0, 1, -1)] == ["id-a", "id-b", "id-c49"]
    assert len(repr(conflict)) < 12_000
    assert len(team.ledger.parties(conflict.conflict_id)) == 52
    [between] = team.ledger.conflicts_between(["#2"], ["#3"])
    assert [claim.ref for claim in between.claims] == ["#1", "#2", "#3"]
    assert team.ledger.conflicts_between(["#1"], ["#3"]) == []


@pytest.mark.parametrize("name", ["AGENT A", "Agent-A", "id-a"])
@pytest.mark.parametrize(("step", "disputed"), [("S1", "first"), ("S7", "second"), ("S9", "third")])
def test_a_refutation_finds_its_target(team, name, step, disputed):
    for text in ("CLAIM: first", "S7|C|—|CLAIM: second", "CLAIM: third"):
        team.say("a", text)
    [conflict] = team.say("b", f"REFUTE: [{step}] ⊖ {name}/CLAIM bc no").conflicts
    assert (conflict.type, conflict.claim_a) == ("refutation", disputed)


@pytest.mark.parametrize("target", ["nobody/CLAIM", "[S1] ⊖ agent-a/CLAIM", "[S9]"])
def test_a_refutation_of_nothing_live_is_unresolved(team, target):
    team.say("a", "CLAIM: old")
    team.say("a", "CLAIM: new", revises="#1")
    assert team.say("b", f"REFUTE: {target}").conflicts == ()


def test_changing_ones_mind_supersedes(team):
    team.say("a", "CLAIM: x")
    team.say("b", "CLAIM: ¬x")
    findings = team.say("a", "CLAIM: ¬x")
    assert (findings.superseded, findings.conflicts, team.statuses()) == (("1",), (), ["resolved"])
    assert team.ledger.status("1") == "superseded"


@pytest.mark.parametrize("other", [{"chain": "elsewhere"}, {"agent_name": "Sub-agent"}])
def test_another_chain_or_name_is_no_change_of_mind(team, other):
    team.say("a", "CLAIM: x")
    findings = team.say("a", "CLAIM: ¬x", **other)
    assert (len(findings.conflicts), findings.superseded) == (1, ())


def test_a_side_falls_with_its_last_claim(team):
    for who, text in (("a", "CLAIM: x"), ("c", "CLAIM: x"), ("b", "CLAIM: ¬x")):
        team.say(who, text)
    team.say("a", "I was wrong", revises="#1")
    assert team.statuses() == ["open"]
    team.say("c", "so was I", revises="#2")
    team.say("d", "CLAIM: x")
    assert team.statuses() == ["resolved", "open"]
    assert [len(team.ledger.conflicts_of([ref])) for ref in ("#1", "#3", "#4", "#6")] == [1, 2, 0, 1]


def test_scopes_keep_claims_apart(team):
    team.say("a", "CLAIM: x", scope="prod")
    assert team.say("b", "CLAIM: ¬x\nREFUTE: agent-a/CLAIM", scope="staging").conflicts == ()
    assert len(team.say("c", "CLAIM: ¬x", scope="Prod").conflicts) == 1


def test_markers_are_limited(team):
    team.say("a", "CLAIM: x\n" * MAX_MARKERS)
    with pytest.raises(TooManyMarkers, match=str(MAX_MARKERS)):
        team.say("a", "CLAIM: x\n" * (MAX_MARKERS + 1))
    assert len(list(team.ledger.claims())) == MAX_MARKERS


def test_the_loser_is_retracted_and_a_party_concedes_only_its_own(team):
    for who, text in (("a", "x"), ("c", "x"), ("b", "¬x")):
        team.say(who, f"CLAIM: {text}")
    team.keep("¬x", only_of="id-a")
    assert (team.texts("retracted"), team.statuses()) == (["x"], ["open"])
    team.keep("¬x")
    assert team.texts("live") == ["¬x"]
    assert [conflict.resolution for conflict in team.ledger.conflicts()] == ["why"]


@pytest.mark.parametrize(
    "claims", [("x", "¬x"), ("the timeout is 30 s", "the timeout is 5 s"), ("p ∨ q", "¬p", "¬q")]
)
def test_what_was_dismissed_never_alerts_again(team, claims):
    team.dismiss(*team.each_says(*claims).conflicts)
    for text in claims:
        team.retract(text)
    for text in (*reversed(claims), *claims):
        assert team.ledger.check(text) == ([], True)
        assert team.each_says(text).conflicts == ()
    assert team.statuses() == ["dismissed"]


@pytest.mark.parametrize(
    ("said", "tried", "kind"),
    [
        (["the cache is warm"], "the cache isn't warm", "negation"),
        (["the cache is warm"], "REFUTE: [S1]", "refutation"),
        (["the timeout is 30 s"], "CLAIM: the timeout is 5 s", "value"),
        (["p ∨ q", "¬p"], "¬q", "logic"),
        (["p", "¬q"], "p → q", "logic"),
    ],
)
def test_a_dry_run_predicts_the_conflict_and_records_nothing(team, said, tried, kind):
    team.each_says(*said)
    before = team.picture()
    [possible], complete = team.ledger.check(tried)
    assert (possible.type, possible.status, complete, team.picture()) == (kind, "possible", True, before)
    [opened] = team.say("z", tried if ":" in tried else f"CLAIM: {tried}").conflicts
    assert [claim.text for claim in opened.claims] == [claim.text for claim in possible.claims]
    assert team.ledger.check(tried) == ([opened], True)
