"""Redis comes back with less than it had, and is written past its old head."""

import asyncio
import hashlib
from types import SimpleNamespace

import pytest

from tests.e2e.cluster.helpers import (
    contents_of,
    paused,
    post,
    post_many,
    stored_events,
    until_readiness,
)
from tests.support.proxy import Proxy
from thoughtbox_client import Client
from thoughtbox_protocol.errors import HistoryChanged
from thoughtbox_server.storage.redis.database import source_of


@pytest.fixture
def redis(start_redis):
    """It restarts with what it held at its last SAVE."""
    return start_redis()


@pytest.fixture
def rewrite(redis, start_node, connect):
    async def through_a_fresh_node(team, count):
        redis.restart()
        writer = await connect(start_node(redis), bearer=team.a.token)
        await post_many(writer, team, ["new"] * count)

    return through_a_fresh_node


async def write_what_will_be_lost(redis, team):
    kept = await post(team.a, team, "kept")
    redis.command("SAVE")
    lost = (await post_many(team.a, team, ["lost"] * 3))[-1]
    await team.b.events_to(lost["seq"])
    return kept, lost


@pytest.mark.parametrize("rewritten", [0, 2, 3, 5])
async def test_a_node_that_slept_through_it_ends_its_streams_and_drops_its_state(
    redis, start_node, assemble, rewrite, rewritten
):
    team = await assemble(node := start_node(redis))
    kept, lost = await write_what_will_be_lost(redis, team)
    with paused(node):
        await rewrite(team, rewritten)

    assert (await team.b.stream_error())["code"] == "history_changed"
    assert contents_of(team.b.events) == ["kept", "lost", "lost", "lost"]
    assert "has lost history" in node.stderr
    await until_readiness(node, 200)
    await team.b.refused(
        "history_changed", "subscribe", workspaceId=team.id, since=lost["seq"], mark=lost["mark"]
    )

    await team.a.stream_error()
    team.a.events.clear()
    await team.a.call("subscribe", workspaceId=team.id, since=kept["seq"], mark=kept["mark"])
    last = await post(team.b, team, "last")
    history = ["kept", *["new"] * rewritten, "last"]
    assert contents_of(await team.a.events_to(last["seq"])) == history[1:]
    assert contents_of(await stored_events(team.b, team)) == history
    channel = await team.b.call("read_channel", workspaceId=team.id)
    assert [each["content"] for each in channel["messages"]] == history


async def test_an_emptied_database_ends_the_streams_on_every_node(team, redis):
    await team.b.events_to((await post(team.a, team, "lost"))["seq"])
    redis.command("FLUSHALL")

    for member in (team.a, team.b):
        assert (await member.stream_error())["code"] == "history_changed"


async def test_the_sdk_tells_its_caller_when_it_resumes_on_another_history(
    redis, start_node, assemble, rewrite
):
    team = await assemble(node := start_node(redis))
    async with Client(node.url, token=team.b.token) as client, asyncio.timeout(60):
        await client.call("subscribe", workspaceId=team.id)
        await write_what_will_be_lost(redis, team)
        for _ in range(4):
            await anext(client.events())
        node.kill()
        await rewrite(team, 5)
        node.start()

        with pytest.raises(HistoryChanged):
            await anext(client.events())


async def test_resuming_a_workspace_that_was_lost_whole_is_history_changed(team, redis):
    lost = await post(team.a, team, "lost")
    redis.command("FLUSHALL")

    place = {"since": lost["seq"], "mark": lost["mark"]}
    await team.b.refused("history_changed", "subscribe", workspaceId=team.id, **place)


class TrippedProxy(Proxy):
    """Runs `trap` just before it next passes on a request for stored entries."""

    trap = None

    async def _pipe(self, reader, writer, is_to_client):
        scripts = [hashlib.sha1(source_of(name).encode()).hexdigest().encode() for name in ("fetch", "read")]

        async def read(size):
            data = await reader.read(size)
            if self.trap and any(script in data for script in scripts):
                self.trap()
                self.trap = None
            return data

        await super()._pipe(SimpleNamespace(read=read), writer, is_to_client)


@pytest.mark.parametrize("operation", ["read_channel", "read_events", "verify"])
async def test_bodies_are_not_taken_from_a_history_that_changed_after_the_head_was_read(
    redis, start_node, assemble, connect, operation
):
    async with TrippedProxy(redis.port) as proxy:
        team = await assemble(await asyncio.to_thread(start_node, f"redis://127.0.0.1:{proxy.port}"))
        for key in redis.command("KEYS", "*"):
            redis.command("COPY", key, key, "DB", 1)
        await post(team.a, team, "old")
        await post(await connect(start_node(f"{redis.url}/1"), bearer=team.a.token), team, "new")

        proxy.trap = lambda: redis.command("SWAPDB", 0, 1)
        await team.a.refused("history_changed", operation, workspaceId=team.id)
