import pytest

from thoughtbox_reasoning.ledger.propagation import MAX_SIDES_REOPENED


def timeouts(count):
    return [f"the timeout is {seconds} s" for seconds in range(11, 11 + count)]


@pytest.mark.parametrize(
    ("a", "b", "kind", "certainty"),
    [
        ("the cache is warm", "The cache isn't warm", "negation", "certain"),
        ("latency ↑", "latency decreased", "opposite", "likely"),
        ("latency ↓", "latency ↑", "opposite", "likely"),
        ("the timeout is 30 s", "the timeout is 5 s", "value", "likely"),
        ("the timeout is 30 s ∧ the pool is full", "the timeout is 5 s", "value", "likely"),
        (
            "the build fails because the disk is full",
            "the build fails bc the token expired",
            "value",
            "likely",
        ),
        ("the build fails because of the disk", "¬(the build fails bc of the disk)", "negation", "certain"),
        ("the build fails because of the disk", "the build doesn't fail", "negation", "certain"),
        ("the pool is full ∧ the disk is full", "the disk isn't full", "logic", "certain"),
    ],
)
def test_types(team, a, b, kind, certainty):
    [conflict] = team.each_says(a, b).conflicts
    assert (conflict.type, conflict.certainty, len(conflict.claims)) == (kind, certainty, 2)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("the timeout is 30 s", "the timeout is 30000 ms"),
        ("the cache might be warm", "the cache might not be warm"),
        ("I can reproduce it", "I can't reproduce it"),
        ("the build failed", "the build didn't fail because of the disk"),
        ("the pool is full", "¬((the pool is full)"),
        ("the pool is full ∧", "the pool isn't full"),
        ("p", "¬P"),
    ],
)
def test_no_alarm(team, a, b):
    assert team.each_says(a, b).conflicts == ()


@pytest.mark.parametrize(
    "words",
    [
        *["the cache might be warm", "I can reproduce it", "is it warm?", "it isn't warm", "a ∧", "done :)"],
        *["x — seen twice", "x because y", "x [S1]", "it didn't fail because of y", "p ∨ q", "кэш прогрет"],
        *["p99 went 80 ms → 900 ms", "open it → click save → it hangs", "p ∨ q because r", "¬p because q"],
        pytest.param("word " * 20_000 + "end", id="long"),
    ],
)
def test_a_formal_denial_of_the_very_words_always_conflicts(team, words):
    [conflict] = team.each_says(words, f"¬({words})").conflicts
    has_a_pronoun_subject = words.startswith(("I ", "it "))
    assert (conflict.type, conflict.certainty) == (
        "negation",
        "likely" if has_a_pronoun_subject else "certain",
    )


def test_several_values_are_sides_of_one_conflict(team):
    [conflict] = team.each_says(*timeouts(3), "the timeout is 11000 ms").conflicts
    assert (conflict.claim_count, len(team.ledger.parties(conflict.conflict_id)), team.alerts()) == (4, 4, 1)


def test_the_survivors_are_checked_again(team):
    first, *others = timeouts(4)
    team.each_says(first, *others)
    [conflict] = team.retract(first).conflicts
    assert ([claim.text for claim in conflict.claims], team.statuses()) == (others, ["resolved", "open"])


def test_a_conflict_of_many_values_outlives_one_of_them(team):
    values = timeouts(MAX_SIDES_REOPENED + 2)
    team.each_says(*values)
    team.retract(values[0])
    assert team.statuses() == ["open"]
    team.keep(values[1])
    assert (team.texts("live"), team.statuses()) == ([values[1]], ["resolved"])


def test_a_value_that_agrees_with_the_kept_one_does_not_lose(team):
    team.each_says("the timeout is 30 s", "the timeout is 5 s", "the timeout is under 10 s")
    team.keep("the timeout is 5 s")
    assert (team.texts("retracted"), team.statuses()) == (["the timeout is 30 s"], ["resolved"])


def test_a_denial_meets_all_the_causes_in_one_conflict(team):
    team.each_says("the build fails because the disk is full", "the build fails because the token expired")
    [denial] = team.each_says("the build doesn't fail").conflicts
    assert (denial.claim_count, team.alerts()) == (3, 2)


def test_refuting_a_cause_leaves_the_symptom_alone(team):
    team.each_says("the build fails because the disk is full", "the build fails")
    [conflict] = team.say("b", "REFUTE: [S1] bc df shows 40%").conflicts
    assert [claim.ref for claim in conflict.claims] == ["#1", "#3"]


@pytest.mark.parametrize("texts", [["{claim}\n{refute}"], ["{refute}\n{claim}"], ["{claim}", "{refute}"]])
def test_a_refutation_beside_a_likely_conflict_only_joins_it(team, texts):
    team.say("a", "CLAIM: the timeout is 30 s")
    for text in texts:
        found = team.say("b", text.format(claim="CLAIM: the timeout is 5 s", refute="REFUTE: agent-a/CLAIM"))
    assert [(conflict.type, conflict.claim_count) for conflict in found.conflicts] == [("value", 3)]


def test_a_likely_contradiction_of_oneself_supersedes_nothing(team):
    team.say("a", "CLAIM: the timeout is 30 s")
    found = team.say("a", "CLAIM: the timeout is 5 s")
    assert (len(found.conflicts), found.superseded) == (1, ())
