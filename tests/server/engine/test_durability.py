"""What was acknowledged is there, whatever happens to the process or the file."""

import asyncio
import contextlib
import re
import sqlite3

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.programs import find_program
from tests.support.team import Team


async def test_a_kill_in_a_burst_loses_no_acknowledged_write_identity_or_role(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    problem = await team.problem(owner=team.a)
    hashes, tokens = [], {}

    async def think(wire):
        while True:
            hashes.append((await wire.call("thought", thought=f"thought {len(hashes)}"))["contentHash"])

    async def enrol(wire):
        while True:
            joined = await wire.call("quick_join", name="Late", workspaceId=team.id, subscribe=False)
            tokens[joined["token"]] = joined["agentId"]

    writers = [*(think(wire) for wire in (team.a, team.b) * 16), enrol(await connect(server))]
    burst = asyncio.gather(*writers, return_exceptions=True)
    await team.lead.until(lambda: len(hashes) > 1000 and len(tokens) > 3)
    server.restart()
    assert all(isinstance(ending, ConnectionError | ConnectionClosed) for ending in await burst)

    lead = await connect(server, bearer=team.lead.token)
    stored = await lead.events_to((await lead.call("subscribe", workspaceId=team.id, since=0))["seq"])
    assert stored[1 : len(team.lead.events) + 1] == team.lead.events
    assert set(hashes) <= {event["data"].get("contentHash") for event in stored}
    assert (await lead.call("verify"))["valid"]
    await lead.call("create_problem", workspaceId=team.id, title="I still coordinate", description="")
    owner = await connect(server, bearer=team.a.token)
    assert (await owner.call("thought", thought="back"))["branchId"] == f"agent-a/{problem}"
    for token, agent_id in tokens.items():
        greeting = await owner.call("hello", token=token)
        assert (greeting["agentId"], greeting["workspaces"]) == (agent_id, [team.id])


async def test_claims_are_checked_against_those_from_before_a_restart(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    await team.a.call("thought", thought="CLAIM: the cache is warm")
    b = await connect(server.restart(), bearer=team.b.token)
    (opened,) = (await b.call("thought", thought="CLAIM: ¬(the cache is warm)"))["conflicts"]
    lead = await connect(server.restart(), bearer=team.lead.token)
    (joined,) = (await lead.call("thought", thought="CLAIM: the cache is warm"))["conflicts"]

    assert joined["conflictId"] == opened["conflictId"]


@pytest.mark.sqlite_only
async def test_the_sync_comes_before_the_reply_and_the_push(start_server, connect, tmp_path):
    trace = tmp_path / "trace"
    calls = "trace=pwrite64,fsync,fdatasync,write,writev,sendto,sendmsg"
    strace = find_program("strace", apt="strace", conda="strace")
    server = start_server(wrapper=[strace, "--follow-forks", "-s", "5000", "-e", calls, "-o", trace])
    (traced,) = psutil.Process(server.process.pid).children()
    try:
        team = await Team.assemble(connect, server)
        for each in range(5):
            await team.b.events_to((await team.a.call("thought", thought=f"needle-{each}"))["seq"])
    finally:
        traced.kill()
    server.process.wait()

    lines = trace.read_text().splitlines()
    for each in range(5):
        stored = next(at for at, line in enumerate(lines) if "pwrite64" in line and f"needle-{each}" in line)
        told = next(
            at for at, line in enumerate(lines) if "pwrite64" not in line and f'seq\\":{4 + each},' in line
        )
        assert any(re.search(r"f(data)?sync.* = 0", line) for line in lines[stored:told])


@pytest.fixture
async def tampered(start_server, connect):
    """Runs a statement on a stopped server's file, which holds the thoughts 1 to 3 at seq 4 to 6."""

    async def tamper(statement):
        server = start_server()
        team = await Team.assemble(connect, server)
        for text in ("one", "two", "three"):
            await team.a.call("thought", thought=text)
        server.stop()
        with contextlib.closing(sqlite3.connect(server.data / "thoughtbox.db")) as file, file:
            file.execute(statement)
        return team, await connect(server.start(), bearer=team.a.token)

    return tamper


@pytest.mark.sqlite_only
async def test_verify_names_an_altered_thought(tampered):
    _, wire = await tampered("""UPDATE events SET body = replace(body, '"two"', '"2"')""")
    verified = await wire.call("verify")

    broken = verified["firstBroken"]
    assert (verified["valid"], verified["checked"], broken["seq"], broken["thoughtNumber"]) == (
        False,
        3,
        5,
        2,
    )
    assert broken["expected"] != broken["actual"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "statement", ["DELETE FROM events WHERE seq = 5", "UPDATE events SET body = '{' WHERE seq = 5"]
)
async def test_a_lost_event_is_named_and_never_passed_over_in_silence(tampered, statement):
    team, wire = await tampered(statement)

    assert (await wire.call("verify"))["firstBroken"]["seq"] == 5
    assert "event 5" in (await wire.call("read_thoughts"))["warnings"][0]
    assert "event 5" in (await wire.refused("internal", "thought", thought="four"))["message"]
    await wire.call("subscribe", workspaceId=team.id, since=0)
    assert (await wire.stream_error())["code"] == "internal"
    assert [event["seq"] for event in wire.events] == [1, 2, 3, 4]
