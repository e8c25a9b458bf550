"""Redis, or the way to it, fails and comes back with all that it had."""

import asyncio
import contextlib
import re
import signal
from types import SimpleNamespace

import pytest

from tests.e2e.cluster.helpers import (
    contents_of,
    line_length,
    lock_held,
    paused,
    post,
    post_until_answered,
    stored_events,
    until,
    until_readiness,
)
from tests.support.programs import find_program
from tests.support.proxy import Proxy
from tests.support.redis import DURABLE
from tests.support.wire import http


async def test_two_nodes_under_load_outlast_lost_subscriptions_and_a_restart(team, nodes, redis):
    async def write(wire):
        while not is_over:
            sent.append(content := f"post {len(sent)}")
            await post_until_answered(wire, team, content)

    async def more_are_sent():
        enough = len(sent) + 20
        await until(lambda: len(sent) > enough)

    sent, is_over = [], False
    writers = asyncio.gather(write(team.a), write(team.b))
    await more_are_sent()
    assert redis.command("CLIENT", "KILL", "TYPE", "pubsub") == 2
    await more_are_sent()
    redis.kill()
    for node in nodes:
        await until_readiness(node, 503)
        await until(lambda node=node: "is unavailable" in node.stderr)
        assert http(node, "/healthz")[0] == 200
    redis.start()
    await more_are_sent()
    is_over = True
    await writers

    stored = await stored_events(team.lead, team)
    assert sorted(contents_of(stored)) == sorted(sent)
    for member in (team.a, team.b):
        seen = await member.events_to(len(stored))
        assert seen == stored[seen[0]["seq"] - 1 :]
    for node in nodes:
        await until_readiness(node, 200)
        assert re.search("subscription .* was lost.*Subscribed .* again.* is back", node.stderr, re.DOTALL)


async def test_a_last_commit_that_was_never_published_is_found(team, redis, start_node, connect):
    redis.command("ACL", "SETUSER", "mute", "on", ">secret", "~*", "&*", "+@all")
    mute = await connect(start_node(f"redis://mute:secret@127.0.0.1:{redis.port}"), bearer=team.a.token)
    redis.command("ACL", "SETUSER", "mute", "-publish")

    posted = await post(mute, team, "unannounced")
    assert contents_of(await team.b.events_to(posted["seq"])) == ["unannounced"]


async def test_once_redis_is_known_to_hang_calls_fail_without_waiting_for_it(redis, start_node, assemble):
    team = await assemble(node := start_node(redis))
    with paused(redis):
        await until(lambda: "is unavailable" in node.stderr)
        # One after another, these would outlast the test if each waited for its timeout.
        for _ in range(100):
            await team.a.refused("unavailable", "post_message", workspaceId=team.id, content="no")
        assert "no answer" in http(node, "/readyz")[1]["reason"]
    posted = await post_until_answered(team.a, team, "yes")
    assert contents_of(await team.b.events_to(posted["seq"])) == ["yes"]


class ForgetfulProxy(Proxy):
    """While `is_forgetful`, it cuts every connection in place of passing on that an append was stored."""

    is_forgetful = False

    async def _pipe(self, reader, writer, is_to_client):
        async def read(size):
            data = await reader.read(size)
            if self.is_forgetful and b"\r\nstored\r\n" in data:
                self.cut()
                return b""
            return data

        await super()._pipe(SimpleNamespace(read=read), writer, is_to_client)


async def test_an_append_whose_reply_was_lost_is_delivered_and_not_repeated(redis, start_node, assemble):
    async with ForgetfulProxy(redis.port) as proxy:
        team = await assemble(await asyncio.to_thread(start_node, f"redis://127.0.0.1:{proxy.port}"))
        proxy.is_forgetful = True
        await team.a.refused("unavailable", "post_message", workspaceId=team.id, content="once", key="once")

        landed = await team.b.event("message_posted")
        assert (await post_until_answered(team.a, team, "once"))["seq"] == landed["seq"]
        assert contents_of(await stored_events(team.b, team)) == ["once"]


async def test_a_node_stopped_with_the_lock_holds_up_the_others_only_for_its_lease(team, nodes, redis):
    with lock_held(redis, team):
        late = await team.a.send("post_message", {"workspaceId": team.id, "content": "late"}, key="late")
        await until(lambda: line_length(redis, team) == 2)
        nodes[0].process.send_signal(signal.SIGSTOP)
    with paused(nodes[0]):
        await post(team.b, team, "meanwhile")

    if "error" in await team.a.reply(late):
        await post_until_answered(team.a, team, "late")
    assert contents_of(await team.a.events_to(await team.head())) == ["meanwhile", "late"]


async def test_a_full_redis_refuses_writes_whole_and_still_serves_reads(team, redis):
    redis.command("CONFIG", "SET", "maxmemory", 1)
    refusal = await team.a.refused("unavailable", "post_message", workspaceId=team.id, content="no")
    assert "maxmemory" in refusal["message"]
    assert contents_of(await stored_events(team.a, team)) == []

    redis.command("CONFIG", "SET", "maxmemory", 0)
    assert contents_of(await team.b.events_to((await post(team.a, team, "yes"))["seq"])) == ["yes"]


@pytest.mark.parametrize("victim", ["node", "redis"])
async def test_every_write_acknowledged_before_a_kill_is_kept(redis, start_node, assemble, connect, victim):
    team = await assemble(node := start_node(redis))
    sent = [
        await team.a.send("post_message", {"workspaceId": team.id, "content": str(n)}) for n in range(2000)
    ]
    await team.a.reply(sent[100])
    {"node": node, "redis": redis}[victim].restart()

    acknowledged = []
    with contextlib.suppress(ConnectionError):
        for number in range(101, len(sent)):
            acknowledged += [str(number)] * ("result" in await team.a.reply(sent[number]))
    await until_readiness(node, 200)
    stored = contents_of(await stored_events(await connect(node, bearer=team.b.token), team))
    assert {*map(str, range(101)), *acknowledged} <= set(stored)
    assert len(stored) == len(set(stored))


async def test_redis_syncs_a_commit_before_it_answers_or_publishes(
    start_redis, start_node, assemble, tmp_path
):
    trace = tmp_path / "trace"
    calls = ["-f", "-s", "4096", "-o", trace, "-e", "trace=write,writev,fsync,fdatasync"]
    redis = start_redis(wrapper=[find_program("strace", apt="strace"), *calls], **DURABLE)
    team = await assemble(start_node(redis), start_node(redis))
    await team.b.events_to((await post(team.a, team, "a traced message"))["seq"])
    redis.kill()

    signs = {
        "append": "XADD.*a traced message",
        "sync": r"sync\(",
        "tell": r"nstored\\r|nmessage\\r.*a traced",
    }
    steps = [
        step for line in trace.read_text().splitlines() for step in signs if re.search(signs[step], line)
    ]
    after_append = steps[steps.index("append") + 1 :]
    assert after_append[0] == "sync"
    assert after_append.count("tell") == 3
