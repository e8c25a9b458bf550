"""The work goes on through floods, crashes, restarts and several nodes."""

import os
import signal
from collections import Counter

import pytest

from tests.server.judging.helpers import caught_up, claim, conflicts, disagree, until, worker_of
from tests.support.full_workspace import admin_of
from tests.support.server import has_ended, thoughtbox
from tests.support.team import Team
from tests.support.tiny_model import CORRUPTS, SAFE
from tests.support.wire import eventually, metric
from thoughtbox_server.judging import advisor, nli


@pytest.fixture
def start_node(start_process, shared_redis, tiny):
    url = shared_redis.new_database()
    return lambda **options: start_process("--redis", url, *tiny.flags, env=tiny.env, **options)


async def test_pending_work_is_taken_up_after_a_crash_with_no_call(team, server, tiny, connect):
    tiny.paused.touch()
    await disagree(team)
    worker = worker_of(server)

    server.kill()
    tiny.paused.unlink()
    server.start()

    assert await until(lambda: metric(server, 'conflicts_total{type="semantic"}')) == 1
    await until(lambda: has_ended(worker))
    await caught_up(server)
    judged = tiny.pairs()
    server.restart()
    await claim(team, await admin_of(connect, server), "the dashboard is green")
    await caught_up(server)
    assert (tiny.pairs(), metric(server, "semantic_judged_total")) == (judged, 1)


@pytest.mark.sqlite_only
async def test_a_worker_that_dies_is_replaced_and_told_all_again(team, server, tiny):
    await claim(team, team.a, SAFE)
    await caught_up(server)
    tiny.paused.touch()
    await claim(team, team.b, CORRUPTS)
    await until(tiny.pairs)

    tiny.broken.touch()
    worker_of(server).kill()
    await until(lambda: "the tiny model is broken" in server.stderr)
    checked = await team.a.call(
        "check_claim", workspaceId=team.id, claim="the migration is done", semantic=True
    )
    assert (checked["unchecked"], metric(server, "semantic_lag_claims")) == (True, 1)
    tiny.broken.unlink()
    tiny.paused.unlink()

    assert (await team.lead.event("conflict_detected"))["data"]["claimA"] == SAFE
    assert metric(server, "semantic_restarts_total") >= 2


@pytest.mark.sqlite_only
async def test_a_claim_that_the_model_fails_on_is_skipped_alone(team, server):
    said = await claim(team, team.a, f"the queue holds a poison message\nCLAIM: {SAFE}")
    await claim(team, team.b, CORRUPTS)

    await team.lead.event("conflict_detected")

    assert f"skipped the claim {said['claims'][0]['claimId']}" in server.stderr
    assert ("poison" in server.stderr, metric(server, "semantic_restarts_total")) == (False, 0)


@pytest.mark.sqlite_only
async def test_a_flood_is_lag_and_holds_up_neither_writes_nor_other_workspaces(team, server, tiny, connect):
    tiny.paused.touch()
    await disagree(team)
    await until(tiny.pairs)
    for start in range(0, 2000, 500):
        flood = "\n".join(f"CLAIM: db_{number} is healthy" for number in range(start, start + 500))
        await team.a.call("thought", workspaceId=team.id, thought=flood)
    other = await Team.assemble(connect, server)
    await disagree(other)
    await claim(team, team.a, "the installer works entirely offline")
    await claim(team, team.b, "the installer refuses to start without an internet connection")
    assert metric(server, "semantic_lag_claims") >= 2005

    tiny.paused.unlink()
    await caught_up(server)

    assert len(await conflicts(team)) == 2
    alerts = [
        (await each.lead.call("read_events", workspaceId=each.id, limit=100))["events"][-1]
        for each in (other, team)
    ]
    assert [each["type"] for each in alerts] == ["conflict_detected"] * 2
    assert alerts[0]["at"] < alerts[1]["at"]
    assert metric(server, "semantic_judged_total") == 2006


async def test_of_several_nodes_one_judges_each_claim(start_node, connect, tiny):
    nodes = [start_node(), start_node()]
    places = iter([nodes[0], *nodes])
    team = await Team.assemble(lambda _: connect(next(places)), None)

    for number in range(20):
        await claim(team, team.a, SAFE.replace("migration", f"migration_{number}"))
        await claim(team, team.b, CORRUPTS.replace("migration", f"migration_{number}"))
    await caught_up(*nodes)

    assert len(await conflicts(team)) == 20
    assert set(Counter(tiny.pairs()).values()) == {1}
    assert sum(metric(each, "semantic_judged_total") for each in nodes) == 40


async def test_another_node_takes_over_from_one_that_dies_in_mid_step(start_node, connect, tiny):
    dying = start_node(constants={(nli, "STEP_LEASE_S"): 1})
    survivor = start_node(constants={(advisor, "SWEEP_INTERVAL_S"): 0.5})
    team = await Team.assemble(connect, dying)
    tiny.paused.touch()
    await disagree(team)
    await until(tiny.pairs)

    dying.kill()
    tiny.paused.unlink()

    assert await until(lambda: metric(survivor, 'conflicts_total{type="semantic"}')) == 1


async def test_a_workspace_that_comes_back_with_another_history_is_judged_anew(
    team, server, connect, tmp_path
):
    def run(*arguments):
        done = thoughtbox(
            *arguments, env={"THOUGHTBOX_URL": server.url, "THOUGHTBOX_STATE_DIR": str(tmp_path)}
        )
        assert done.returncode == 0, done.stderr

    await claim(team, team.a, SAFE)
    run("export", "-o", tmp_path / "early.jsonl")
    for number in range(3):
        await claim(team, team.a, f"service_{number} is healthy")
    await caught_up(server)
    admin = await admin_of(connect, server)
    await admin.call("delete_workspace", workspaceId=team.id)
    run("import", tmp_path / "early.jsonl", "--trust-ids")

    await claim(team, admin, CORRUPTS)

    assert [each["claimB"] for each in await eventually(lambda: conflicts(team, admin))] == [CORRUPTS]


@pytest.mark.sqlite_only
async def test_stopping_does_not_wait_for_the_model(team, server, tiny):
    tiny.paused.touch()
    await disagree(team)
    await until(tiny.pairs)
    worker = worker_of(server)

    assert (server.stop(signal.SIGTERM), has_ended(worker)) == (0, True)


@pytest.mark.parametrize("command", [("serve", "--port", "0", "--data", "data"), ("check", "a.md")])
def test_a_missing_extra_is_one_line(command, tmp_path):
    (tmp_path / "a.md").write_text(f"CLAIM: {SAFE}")
    without_torch = "import sys; sys.modules['torch'] = None"
    (tmp_path / "sitecustomize.py").write_text(without_torch)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}

    done = thoughtbox(*command, "--semantic", cwd=tmp_path, env=env)

    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout, "pip install '.[semantic]'" in line) == (1, "", True)


def test_a_model_that_cannot_be_loaded_is_one_line(tiny, tmp_path):
    tiny.broken.touch()
    variables = tiny.env | {"THOUGHTBOX_SEMANTIC": str(tiny.folder)}

    done = thoughtbox("serve", "--port", "0", "--data", tmp_path / "data", env=variables)

    assert (done.returncode, done.stdout, done.stderr) == (1, "", "thoughtbox: the tiny model is broken.\n")
