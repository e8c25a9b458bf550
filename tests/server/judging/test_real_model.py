"""The real models, which are downloaded: `make test-semantic`."""

import json

import pytest

from benchmarks.conflicts import DATA, model_objects, score_pairs
from tests.server.judging.helpers import caught_up, claim, conflicts
from tests.support.server import thoughtbox
from tests.support.tiny_model import CORRUPTS, SAFE
from thoughtbox_reasoning.semantic import DEFAULT_EMBEDDER, DEFAULT_MODEL, CannotLoad, Choice, load_judge

pytestmark = [pytest.mark.real_model, pytest.mark.sqlite_only, pytest.mark.timeout(900)]

STAND_INS = ("cross-encoder/nli-deberta-v3-base", "facebook/bart-large-mnli")


@pytest.fixture(scope="module")
def judge(pytestconfig):
    failures = []
    for name in (DEFAULT_MODEL, *STAND_INS):
        try:
            loaded = load_judge(Choice(name))
        except CannotLoad as failure:
            failures.append(str(failure))
            continue
        with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            print(
                "",
                *failures,
                f"Testing with {name}, {'a stand-in' if failures else 'the default'}.",
                sep="\n",
            )
        return loaded
    pytest.fail("\n".join(failures))


@pytest.fixture
def pair(judge):
    """The manual's example, or for a stand-in one that is easier."""
    if judge.model_name == DEFAULT_MODEL:
        return SAFE, CORRUPTS
    return (
        "The desktop client works entirely offline",
        "The desktop client refuses to start without an internet connection",
    )


@pytest.fixture
def server(start_server, judge):
    return start_server("--semantic", *([] if judge.model_name == DEFAULT_MODEL else [judge.model_name]))


async def test_a_server_finds_what_no_rule_sees(team, server, judge, pair):
    await claim(team, team.a, "the upload limit is 2 GiB")
    await claim(team, team.b, "uploads may be as large as 2048 MiB")
    await claim(team, team.b, "the migration adds an index")
    await claim(team, team.a, pair[0])
    await claim(team, team.b, pair[1])
    await caught_up(server)

    [found] = await conflicts(team)
    assert (found["claimA"], found["claimB"], found["model"]) == (*pair, judge.model_name)
    assert 0.9 <= found["score"] <= 1
    logged = map(json.loads, server.stderr.splitlines())
    assert [each["level"] for each in logged if not each["message"].startswith("Registered")] == ["info"]


def test_it_finds_a_third_of_what_the_rules_miss(judge):
    """On a development set, so that nobody is tempted to tune to the fresh one."""
    alone, together = score_pairs(DATA / "development_pairs.jsonl", judge)

    assert together[True, True] - alone[True, True] >= alone[True, False] / 3
    assert together[True, True] / (together[True, True] + together[False, True]) >= 0.93


@pytest.mark.parametrize(
    ("a", "b", "is_alarm"),
    [
        ("The reporting account is read-only", "The reporting account can drop tables", True),
        ("Results stream to the dashboard", "The dashboard shows a replay of the reasoning", False),
    ],
)
def test_one_direction_is_enough_but_another_topic_is_not(judge, a, b, is_alarm):
    if judge.model_name != DEFAULT_MODEL:
        pytest.skip("These scores are the default model's.")
    assert model_objects(judge, {"a": a, "b": b}) == is_alarm


def test_check_runs_from_folders_with_no_network(judge, pair, tmp_path):
    from huggingface_hub import hf_hub_download

    for name, folder in ((judge.model_name, "our-nli"), (DEFAULT_EMBEDDER, "our-embedder")):
        (tmp_path / folder).symlink_to(
            hf_hub_download(name, "config.json", local_files_only=True).removesuffix("config.json")
        )
    (tmp_path / "notes.md").write_text(f"Ada: CLAIM: {pair[0]}\nBo: CLAIM: {pair[1]}")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}

    done = thoughtbox(
        "check",
        "notes.md",
        "--semantic",
        "--model",
        "our-nli",
        "--embedder",
        "our-embedder",
        cwd=tmp_path,
        env=offline,
    )

    assert (done.returncode, done.stderr) == (3, "")
    assert "semantic, advisory" in done.stdout
    assert "the model our-nli " in done.stdout


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("./nowhere", "there is no folder"),
        (".", "cannot load the model"),
        ("not/downloaded", "cannot load the model"),
        (DEFAULT_EMBEDDER, "is not an NLI model"),
    ],
)
def test_a_wrong_model_is_one_line_at_start(judge, model, words, tmp_path):
    done = thoughtbox(
        "serve", "--port", 0, "--data", "data", "--semantic", model, cwd=tmp_path, env={"HF_HUB_OFFLINE": "1"}
    )

    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout, words in line) == (1, "", True), line
