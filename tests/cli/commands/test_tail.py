import asyncio
import contextlib
import json
import signal
from asyncio.subprocess import PIPE

import pytest

from tests.support.server import COMMAND, clean_environment
from tests.support.wire import PATIENCE_S

pytestmark = pytest.mark.sqlite_only


@contextlib.asynccontextmanager
async def tailing(cli, *arguments):
    process = await asyncio.create_subprocess_exec(
        *COMMAND, "tail", *arguments, env=clean_environment(**cli.env), stdout=PIPE, stderr=PIPE
    )
    try:
        assert "following" in await line_of(process.stderr)
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


async def line_of(stream):
    return (await asyncio.wait_for(stream.readline(), PATIENCE_S)).decode()


async def seqs(cli, *arguments):
    lines = await cli.text("tail", "--no-follow", "--json", *arguments)
    return [json.loads(line)["seq"] for line in lines.splitlines()]


async def test_it_is_live_and_resumes_after_a_restart_with_no_gap(own, connect):
    server, team, cli = own
    async with tailing(cli, "--json", "--since", "3") as tail:
        await team.a.call("thought", thought="before")
        assert json.loads(await line_of(tail.stdout))["data"]["thought"] == "before"
        server.kill()
        assert "connection is lost" in await line_of(tail.stderr)
        agent = await connect(server.start(), bearer=team.a.token)
        await agent.call("thought", thought="after")
        event = json.loads(await line_of(tail.stdout))
        assert (event["seq"], event["type"], event["data"]["thought"]) == (5, "thought_added", "after")
        assert "connected again" in await line_of(tail.stderr)
        tail.send_signal(signal.SIGINT)
        assert (await tail.communicate(), tail.returncode) == ((b"", b""), 130)


async def test_where_it_starts(cli, team):
    for number in range(10):
        await team.a.call("thought", thought=f"step {number}")
    events = (await team.a.call("read_events", workspaceId=team.id))["events"]
    assert await seqs(cli, team.id) == list(range(4, 14))
    assert await seqs(cli, team.id, "-n", 2) == await seqs(cli, team.id, "--since", 11) == [12, 13]
    assert await seqs(cli, team.id, "--since", "1h") == list(range(1, 14))
    assert await seqs(cli, team.id, "--since", 13) == []
    time = events[7]["at"]
    assert await seqs(cli, team.id, "--since", time) == [each["seq"] for each in events if each["at"] >= time]
    assert "the log ends at 13" in (await cli("tail", team.id, "--since", 14)).stderr


async def test_events_are_told_in_words(cli, team):
    problem = await team.problem("Find the cause", team.a)
    await team.a.call("update_problem", workspaceId=team.id, problemId=problem, comment="On it")
    (claim,) = (await team.a.call("thought", thought="CLAIM: the cache is warm"))["claims"]
    await team.b.call("thought", thought="PREMISE: the cache is warm\nCLAIM: reads are fast")
    await team.lead.call(
        "post_message", workspaceId=team.id, problemId=problem, content="CLAIM: ¬(the cache is warm)"
    )
    await team.a.call("retract_claim", workspaceId=team.id, claimId=claim["claimId"], reason="Misread")
    await team.review(team.b, await team.proposal(team.a, "main"), "request-changes")
    told = " ".join((await cli.text("tail", team.id, "--since", 0, "--no-follow")).split())
    for words in (
        '@lead creates the workspace "incident" The API is slow',
        "@agent-b joins as @agent-b",
        '@agent-a takes "Find the cause"',
        '@agent-a updates "Find the cause" On it',
        '@lead writes on "Find the cause" CLAIM: ¬(the cache is warm)',
        "(negation, certain)",
        'Claim "the cache is warm" is retracted Misread',
        '"reads are fast"',
        '@agent-b reviews "Fix it": request-changes Read it',
    ):
        assert words in told
