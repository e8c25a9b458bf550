import pytest

from thoughtbox_reasoning.ledger import ClaimText
from thoughtbox_reasoning.semantic.veto import are_compatible, sentence_of


def read(text):
    return sentence_of(ClaimText("key", text))


@pytest.mark.parametrize(
    "text",
    [
        "the cache might be cold",
        "is the cache cold?",
        "if it rains, the cache is cold",
        "¬(the cache is cold)",
        "the cache is cold ∨ the pool is full",
        "Cache eviction strategy",
        "With the index: the cache stays cold",
        "it keeps the cache cold",
        "cache_cold",
        "",
    ],
)
def test_only_a_plain_assertion_is_for_the_model(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("the lease lasts 90 seconds", "a lease expires after 1.5 minutes"),
        ("the image is signed", "the release key has not signed the image"),
        ("the app depends on react", "the app depends on zod"),
        ("the producer is written in Java", "the consumer is written in Python"),
        ("the job succeeded in Frankfurt", "the job crashed in Dublin"),
        ("read latency rose", "write latency fell"),
    ],
)
def test_the_rules_keep_these_from_the_model(a, b):
    assert are_compatible(read(a), read(b))
    assert are_compatible(read(b), read(a))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The migration is safe to rerun", "running the migration twice corrupts the table"),
        ("the file contains only ASCII", "the file contains emoji"),
        ("the rollout had zero downtime", "the site was unreachable for eleven minutes during the rollout"),
        ("all customer data stays inside the EU", "customer backups are stored in Virginia"),
        ("the study was purely observational", "participants in the study were randomly assigned"),
        ("key rotation is fully automated", "someone has to run a script for every key rotation"),
    ],
)
def test_the_rules_leave_these_to_the_model(a, b):
    assert not are_compatible(read(a), read(b))
