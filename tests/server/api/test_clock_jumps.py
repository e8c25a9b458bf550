"""Leases and keys, on a server that sleeps, stops, or has its clock set."""

import asyncio
import signal
import time

import pytest

from tests.support.clock import ShiftedClock
from tests.support.team import Team
from tests.support.wire import eventually
from thoughtbox_server import clock as server_clock
from thoughtbox_server.domain.timestamps import milliseconds
from thoughtbox_server.storage.redis.keys import of_log

DAY_S = 24 * 3600


@pytest.fixture
def clock(tmp_path):
    return ShiftedClock(tmp_path)


async def ready(team):
    return (await team.b.call("ready_problems", workspaceId=team.id))["problems"]


def expiries(team):
    return sum(event["type"] == "lease_expired" for event in team.lead.events)


async def test_a_jump_ahead_takes_no_problem_and_no_role(start_server, connect, clock):
    server = start_server(env=clock.env)
    team = await Team.assemble(connect, server)
    problem = await team.problem(owner=team.a)
    clock.set_offset(3600)

    assert await ready(team) == []
    await team.b.refused("already_claimed", "claim_problem", workspaceId=team.id, problemId=problem)
    await team.b.refused("forbidden", "transfer_coordinator", workspaceId=team.id, to="@agent-b")


async def test_time_in_which_the_server_stood_still_does_not_count(start_server, connect):
    server = start_server("--lease", 3, constants={(server_clock, "MAX_TICK_S"): 0.4})
    team = await Team.assemble(connect, server)
    await team.problem(owner=team.a)
    server.process.send_signal(signal.SIGSTOP)
    await asyncio.sleep(3.5)
    server.process.send_signal(signal.SIGCONT)

    assert await ready(team) == []
    await eventually(lambda: ready(team))


async def test_each_silence_expires_and_is_announced_after_a_jump_back(start_server, connect, clock):
    team = await Team.assemble(connect, start_server("--lease", 1, env=clock.env))
    clock.set_offset(2 * DAY_S)
    await team.problem(owner=team.a)
    await team.lead.until(lambda: expiries(team) == 1)
    clock.set_offset(0)

    await team.a.call("read_thoughts")
    assert await ready(team) == []
    await team.lead.until(lambda: expiries(team) == 2)
    assert await ready(team)
    agents = (await team.lead.call("workspace_status", workspaceId=team.id))["agents"]
    assert max(milliseconds(each["lastSeenAt"]) for each in agents) <= 1000 * time.time()


async def test_a_fresh_key_outlives_a_jump_ahead(start_server, connect, clock, backend, request):
    server = start_server(env=clock.env)
    team = await Team.assemble(connect, server)

    async def think(key):
        return (await team.a.call("thought", workspaceId=team.id, thought=key, key=key))["seq"]

    first = await think("first")
    clock.set_offset(2 * DAY_S)
    if backend == "redis":
        # As if Redis's clock had jumped too.
        db = int(server.flags[-1].rpartition("/")[2])
        with request.getfixturevalue("shared_redis").client(db) as redis:
            expiries_key = of_log(team.id).receipt_expiries
            for key in redis.zrange(expiries_key, 0, -1):
                redis.zincrby(expiries_key, -2 * DAY_S * 10**6, key)
            assert redis.zcard(expiries_key)
            assert redis.ttl(expiries_key) > 2 * DAY_S

    await think("second")
    assert await think("first") == first
    clock.set_offset(0)
    assert await think("first") == first


def test_deadlines_pass_again_once_the_clock_has_run_steadily(monkeypatch):
    monotonic, wall = 0, DAY_S
    monkeypatch.setattr(server_clock.time, "monotonic", lambda: monotonic)
    monkeypatch.setattr(server_clock, "now_ms", lambda: 1000 * wall)
    expiry = server_clock.ExpiryClock()
    cutoffs = []
    for elapsed, jump in ((10, 0), (3600, 0), (10, DAY_S), (3000, 0), (600, 0)):
        monotonic, wall = monotonic + elapsed, wall + elapsed + jump
        cutoffs.append(expiry.cutoff_s(DAY_S) / wall)

    assert cutoffs == [0, 1, 0, 0, 1]


async def test_a_restart_keeps_a_lease_running_and_announces_it_once(start_server, connect, clock):
    server = start_server("--lease", 3, env=clock.env)
    team = await Team.assemble(connect, server)
    await team.problem(owner=team.a)

    async def restart_a_day_later(days):
        server.stop()
        clock.set_offset(days * DAY_S)
        server.start()
        team.b = await connect(server, bearer=token)
        await team.b.call("subscribe", workspaceId=team.id, since=0)

    token = team.b.token
    await restart_a_day_later(1)
    assert await ready(team) == []
    await team.b.event("lease_expired")
    await restart_a_day_later(2)
    assert await ready(team)
    team.lead = await connect(server, bearer=team.lead.token)
    second = await team.problem(owner=team.b)

    def expired():
        return [each["data"]["id"] for each in team.b.events if each["type"] == "lease_expired"]

    await team.b.until(lambda: second in expired())
    assert len(expired()) == 2
