import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thoughtbox_reasoning.prose import RivalIndex, read
from thoughtbox_reasoning.prose.lexicon import lines
from thoughtbox_reasoning.prose.reading import MAX_PROSE_CHARS

DEVELOPMENT_PAIRS = Path(__file__).parents[3] / "benchmarks" / "data" / "development_pairs.jsonl"
VOCABULARY = sorted(
    {word for name in ("grammar", "rewordings", "bounds", "stance") for word in " ".join(lines(name)).split()}
)
ODDITIES = [
    *",;:()`\"'-$%/.—↑²٣\0",
    "1e99",
    "1-2",
    "..-5",
    "5/s",
    "0",
    "1m30s",
    "v1",
    "half",
    "tests",
    "fail",
]


def clashes(earlier, later):
    index = RivalIndex()
    index.add(earlier)
    return [clash.rule for clash in index.rivals(later)]


@pytest.mark.parametrize(
    "wordings",
    [
        ["the cache is warm", "The cache's warm.", "cache warm", "However, the cache is still warm"],
        ["The tests are failing", "the tests fail", "the test does fail"],
        ["The lease lasts 90 seconds", "the lease lasts 1m30s", "lease lasts 1.5 min"],
        ["In staging, the flag is on", "The flag is on in staging"],
        ["The proxy terminates TLS", "TLS is terminated by the proxy"],
        ["Кэш прогрет", "кэш  прогрет."],
        ["café is open", "cafe\u0301 is open"],
    ],
)
def test_wordings_of_one_statement_share_a_key(wordings):
    assert len({(read(text).key, read(text).positive) for text in wordings}) == 1


def test_lone_letters_are_variables():
    assert len({read(letter).key for letter in "aAxXI"}) == 5


def test_a_formal_negation_cancels_a_natural_one():
    assert read("the cache is not warm", negated=True) == read("the cache is warm")


def test_a_long_text_is_compared_as_a_whole():
    text = "the cache is not warm ".ljust(MAX_PROSE_CHARS, "x")
    assert not read(text).positive
    assert read(text + "x").positive
    assert read(text + "x").key == read(text.upper() + "X").key


def test_the_cause_of_a_symptom_is_compared_but_stays_out_of_the_key():
    disk = read("The build fails", reason="the disk is full")
    token = read("The build fails", reason="the token expired")
    assert disk.key == token.key == read("The build fails").key
    assert clashes(disk, token) == ["cause"]
    assert clashes(disk, read("The build fails", reason="no storage is left")) == []
    assert clashes(disk, read("The build fails because the token expired")) == ["cause"]


@pytest.mark.parametrize(
    ("claim", "reasons"),
    [
        ("The cache is warm", ["the hit rate is 99%", "it was preloaded"]),
        ("The build fails", ["the dashboard shows red", "the token expired"]),
    ],
)
def test_evidence_adds_up(claim, reasons):
    assert clashes(*(read(claim, reason=reason) for reason in reasons)) == []


def test_denying_a_cause_does_not_deny_the_effect():
    denial = read("the cache is stale because of the cron job", negated=True)
    assert denial.key != read("the cache is stale").key
    assert clashes(denial, read("the cache is stale")) == []


def test_each_part_of_a_compound_counts_unless_it_is_denied():
    compound = "The disk is full and the queue is empty"
    assert clashes(read(compound), read("The queue is not empty")) == ["antonym"]
    assert clashes(read(compound, negated=True), read("The queue is empty")) == []


@settings(derandomize=True, max_examples=500, deadline=None)
@given(
    st.text() | st.lists(st.sampled_from(VOCABULARY) | st.sampled_from(ODDITIES), max_size=8).map(" ".join)
)
def test_any_text_is_read_and_a_formal_negation_only_flips_it(text):
    plain, denied = read(text, reason=text), read(text, negated=True)
    assert (plain.key, plain.positive) == (denied.key, not denied.positive)


def test_precision_and_recall_on_the_development_pairs(verdict):
    pairs = [json.loads(line) for line in DEVELOPMENT_PAIRS.read_text(encoding="utf-8").splitlines()]
    prose = [pair for pair in pairs if not set(pair["a"] + pair["b"]) & set("¬∧∨→↔!")]
    alarms = [pair["contradiction"] for pair in prose if verdict(f"{pair['a']} | {pair['b']}")]
    assert sum(alarms) / len(alarms) >= 0.97
    assert sum(alarms) / sum(pair["contradiction"] for pair in prose) >= 0.75
