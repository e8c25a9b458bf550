import pytest

INDEFINITE = [
    "a worker is{} idle",
    "An index is{} used",
    "a worker does{} respond",
    "one worker is{} idle",
    "one of the workers is{} idle",
    "another worker is{} idle",
    "some workers are{} idle",
    "all workers are{} idle",
    "either worker is{} idle",
    "2 workers are{} idle",
    "something is{} wrong",
    "workers are{} idle",
    "Workers do{} respond",
    "workers in staging did{} respond",
    "there is{} a leak",
    "it is{} idle",
    "they are{} idle",
    "this job is{} idle",
    "my branch is{} green",
    "a worker's disk is{} full",
    "the disk of a worker is{} full",
    "the disk is{} full on a worker",
    "On one worker, the disk is{} full",
    "the job is sometimes{} slow",
    "I confirmed that a worker is{} idle",
    "the pool is full and a worker is{} idle",
    "a `worker` is{} idle",
    "a 500 is{} returned",
    "Today a worker is{} idle",
    "one is{} idle",
    "part of the index is{} corrupt",
    "the other worker is{} idle",
    "a worker might{} be idle",
]
DEFINITE = [
    "the worker is{} idle",
    "the workers are{} idle",
    "worker 3 is{} idle",
    "Postgres is{} down",
    "Redis does{} respond",
    "latency is{} high",
    "A is{} idle",
    "the disk of node A is{} full",
    "our pool does{} have a leak",
    "we are{} ready",
    "we do{} use Redis",
]


def certainties(team, *texts):
    for number, text in enumerate(texts):
        team.say(f"n{number}", text if text.startswith("REFUTE") else f"CLAIM: {text}")
    return {conflict.certainty for conflict in team.ledger.conflicts()}


@pytest.mark.parametrize("form", INDEFINITE + DEFINITE)
def test_only_a_definite_subject_makes_a_conflict_certain(new_team, form):
    said, denied = form.format(""), form.format(" not")
    expected = {"certain" if form in DEFINITE else "likely"}
    assert ("certain" in certainties(new_team(), said, denied)) == (form in DEFINITE)
    for others in (
        [f"¬({said})"],
        [f"REFUTE: {said}"],
        ["REFUTE: agent-n0/CLAIM"],
        [f"¬({said}) ∨ q", "¬q"],
    ):
        assert certainties(new_team(), said, *others) == expected, others
    assert certainties(new_team(), f"{said} ∨ q", f"¬({said} ∨ q)") == expected


@pytest.mark.parametrize(
    "atom", ["a", "i", "a > b", "缓存已预热", "кэш прогрет", "pods 正常", "الخادم متوقف"]
)
def test_symbols_and_other_scripts_stay_certain(new_team, atom):
    assert certainties(new_team(), atom, f"¬({atom})") == {"certain"}
    assert certainties(new_team(), f"{atom} ∨ q", f"¬({atom})", "¬q") == {"certain"}


def test_an_indefinite_atom_that_plays_no_part_changes_nothing(team):
    assert certainties(team, "a worker is idle ∧ p", "¬p") == {"certain"}


def test_an_indefinite_claim_is_no_party_to_a_certain_conflict(team):
    certainties(team, "the worker is idle", "a worker is idle", "the worker is not idle")
    team.retract("the worker is idle")
    assert not [
        each for each in team.ledger.conflicts() if (each.status, each.certainty) == ("open", "certain")
    ]


def test_a_bare_plural_is_still_a_likely_rival_of_the_definite_one(team):
    assert certainties(team, "workers are idle", "the workers are not idle") == {"likely"}
