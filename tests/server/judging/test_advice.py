"""The life of a model's conflict, through a real server and its worker process."""

import asyncio
import json
import subprocess
import sys

import pytest
from playwright.async_api import expect

from tests.server.judging.helpers import caught_up, claim, conflicts, disagree, until
from tests.support.browser import chromium, new_page
from tests.support.full_workspace import admin_of
from tests.support.mcp import over_http
from tests.support.server import clean_environment, thoughtbox
from tests.support.team import Team
from tests.support.tiny_model import CORRUPTS, SAFE
from tests.support.wire import PATIENCE_S, metric


async def test_both_authors_hear_of_it_and_it_blocks_nothing(team, server):
    problem = await team.problem(owner=team.a)
    first = await claim(team, team.a, SAFE)
    await claim(team, team.b, CORRUPTS)

    found = (await team.lead.event("conflict_detected"))["data"]
    shown = [found[name] for name in ("type", "certainty", "score", "model", "claimA", "claimB")]
    assert shown == ["semantic", "advisory", 0.97, "tiny-nli", SAFE, CORRUPTS]
    for author in (team.a, team.b):
        [notice] = (await author.call("wait"))["notices"]
        assert f'advisory conflict {found["conflictId"]}, raised by the model "tiny-nli"' in notice["text"]
    assert metric(server, 'conflicts_total{type="semantic"}') == 1

    proposal = await team.proposal(team.a, first["branchId"], problemId=problem)
    await team.review(team.b, proposal)
    await team.lead.call("merge_proposal", workspaceId=team.id, proposalId=proposal, mergeMessage="Merged")

    kept = found["claims"][1]["claimId"]
    settled = await team.a.call(
        "resolve_conflict", workspaceId=team.id, conflictId=found["conflictId"], reason="tried it", keep=kept
    )
    assert (settled["conflict"]["status"], settled["conflict"]["model"]) == ("resolved", "tiny-nli")
    assert [each["status"] for each in settled["conflict"]["claims"]] == ["retracted", "live"]


@pytest.mark.sqlite_only
async def test_once_dismissed_it_never_alerts_again(team, server):
    await disagree(team)
    found = (await team.lead.event("conflict_detected"))["data"]
    names = {"workspaceId": team.id, "reason": "both hold"}
    await team.b.call("resolve_conflict", conflictId=found["conflictId"], dismiss=True, **names)
    await team.b.call("retract_claim", claimId=found["claims"][1]["claimId"], **names)
    assert (await team.b.call("check_claim", workspaceId=team.id, claim=CORRUPTS, semantic=True))[
        "conflicts"
    ] == []

    await claim(team, team.b, CORRUPTS)
    await caught_up(server)

    assert [each["status"] for each in await conflicts(team)] == ["dismissed"]


@pytest.mark.sqlite_only
async def test_the_model_sees_only_live_pairs_that_the_rules_left_alone(team, server, tiny):
    fallen = (await claim(team, team.a, SAFE))["claims"][0]["claimId"]
    await caught_up(server)
    await team.a.call("retract_claim", workspaceId=team.id, claimId=fallen, reason="unsure")
    await claim(team, team.a, SAFE, scope="staging")
    await claim(team, team.b, CORRUPTS)
    await claim(team, team.a, "checkout latency rose after the deploy")
    assert (await claim(team, team.b, "checkout latency fell after the deploy"))["conflicts"]
    await caught_up(server)

    assert (tiny.pairs(), [each["type"] for each in await conflicts(team)]) == ([], ["opposite"])


@pytest.mark.sqlite_only
@pytest.mark.parametrize("meanwhile", ["retract_claim", "archive_workspace"])
async def test_a_verdict_that_comes_too_late_is_dropped(team, server, tiny, meanwhile):
    tiny.paused.touch()
    said = await claim(team, team.a, SAFE)
    await claim(team, team.b, CORRUPTS)
    await until(tiny.pairs)
    args = (
        {"claimId": said["claims"][0]["claimId"], "reason": "wrong"} if meanwhile == "retract_claim" else {}
    )
    await team.lead.call(meanwhile, workspaceId=team.id, **args)

    tiny.paused.unlink()
    await caught_up(server)

    assert await conflicts(team) == []


@pytest.mark.sqlite_only
async def test_a_lone_session_is_judged_too(server, connect):
    guest = await connect(server)
    for text in (SAFE, CORRUPTS):
        await guest.call("thought", thought=f"CLAIM: {text}")

    assert await until(lambda: metric(server, 'conflicts_total{type="semantic"}')) == 1


async def test_check_claim_asks_the_model_and_writes_nothing(team, server):
    await claim(team, team.a, SAFE)
    head, asked = await team.head(), {"workspaceId": team.id, "claim": CORRUPTS}

    checked = await team.b.call("check_claim", semantic=True, **asked)

    [found] = checked["conflicts"]
    assert (found["type"], found["status"], found["claimA"], found["score"]) == (
        "semantic",
        "possible",
        SAFE,
        0.97,
    )
    assert "unchecked" not in checked
    assert (await team.b.call("check_claim", **asked))["conflicts"] == []
    assert (await team.b.call("check_claim", semantic=True, scope="staging", **asked))["conflicts"] == []
    await caught_up(server)
    assert await team.head() == head


@pytest.mark.sqlite_only
async def test_without_a_model_check_claim_says_that_it_did_not_check(start_server, connect):
    team = await Team.assemble(connect, start_server())

    checked = await team.a.call("check_claim", workspaceId=team.id, claim=SAFE, semantic=True)

    assert (checked["unchecked"], "--semantic" in checked["warnings"][0]) == (True, True)


async def test_it_is_replayed_and_imported_with_no_model(team, server, start_server, connect, tmp_path):
    await disagree(team)
    await team.lead.event("conflict_detected")
    before, file = await conflicts(team), tmp_path / "export.jsonl"

    async def run(at, *arguments):
        env = {"THOUGHTBOX_URL": at.url, "THOUGHTBOX_STATE_DIR": str(tmp_path / "state")}
        done = await asyncio.to_thread(thoughtbox, *arguments, env=env)
        assert done.returncode in (0, 3), done.stderr
        return done.stdout

    server.flags, server.env = server.flags[2:], {}
    server.restart()
    assert await conflicts(team, await admin_of(connect, server)) == before
    assert "semantic, advisory" in await run(server, "conflicts")

    await run(server, "export", "-o", file)
    assert json.loads(await run(server, "verify", file, "--json"))["valid"]
    other = start_server()
    await run(other, "import", file)
    assert await conflicts(team, await admin_of(connect, other)) == before


@pytest.mark.sqlite_only
async def test_over_mcp_the_notice_rides_on_the_next_result(team, server):
    await disagree(team)
    await team.lead.event("conflict_detected")

    async with over_http(server, bearer=team.a.token) as model:
        checked = await model.call(
            "check_claim", workspaceId=team.id, claim="a second migration run corrupts rows", semantic=True
        )

    assert [each["certainty"] for each in checked["conflicts"]] == ["advisory"]
    assert ["tiny-nli" in each["text"] for each in checked["notices"]] == [True]


@pytest.mark.sqlite_only
async def test_the_dashboard_shows_it_with_its_model_and_score(team, server):
    faults = []
    async with chromium() as browser:
        page = await new_page(browser, faults)
        await page.goto(f"{server.url}/#/{team.id}/overview")
        await disagree(team)

        for words in ("semantic conflict", "advisory", SAFE, CORRUPTS, "the model tiny-nli", "score 0.97"):
            await expect(page.locator(".conflict-card")).to_contain_text(words, timeout=PATIENCE_S * 1000)
    assert faults == []


def test_the_benchmark_prints_its_figures(tiny, pytestconfig):
    sizes = ["--live", "20", "--probes", "4", "--writes", "30", "--rounds", "1"]
    command = [sys.executable, "-m", "benchmarks.semantic", "--model", tiny.folder, *sizes]

    ended = subprocess.run(
        command, cwd=pytestconfig.rootpath, env=clean_environment(**tiny.env), capture_output=True, text=True
    )

    assert (ended.returncode, ended.stdout.count("limit")) == (0, 4), ended.stderr


def test_check_asks_the_model_about_files(tiny, tmp_path):
    for name, text in (("a.md", SAFE), ("b.md", CORRUPTS)):
        (tmp_path / name).write_text(f"CLAIM: {text}")
    assert thoughtbox("check", "a.md", "b.md", cwd=tmp_path).returncode == 0

    done = thoughtbox(
        "check", "--semantic", "a.md", "b.md", "--model", tiny.folder, "--json", cwd=tmp_path, env=tiny.env
    )

    [found] = json.loads(done.stdout)["conflicts"]
    assert (done.returncode, found["certainty"], found["score"], found["model"]) == (
        3,
        "advisory",
        0.97,
        "tiny-nli",
    )
    assert [each["file"] for each in found["claims"]] == ["a.md", "b.md"]
