"""A node goes away, in good order or not, and its clients carry on at another."""

import asyncio
import contextlib
import random
import signal

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.e2e.cluster.helpers import (
    contents_of,
    line_length,
    lock_held,
    paused,
    post,
    stored_events,
    until,
    until_readiness,
)
from tests.support.proxy import Proxy
from tests.support.wire import PATIENCE_S, http
from thoughtbox_client import Client, link
from thoughtbox_client.connection import PING_INTERVAL_S
from thoughtbox_server import serve


@pytest.fixture
def in_the_order_given(monkeypatch):
    monkeypatch.setattr(random, "sample", lambda urls, count: urls)


async def test_sigterm_answers_the_writes_in_flight_and_then_closes_with_1012(team, nodes, redis, connect):
    node, message = nodes[0], {"workspaceId": team.id, "content": "in flight"}
    waiting = await team.lead.send("wait", {"timeout": 25})
    await team.lead.call("whoami")
    with lock_held(redis, team):
        written = await team.a.send("post_message", message)
        await until(lambda: line_length(redis, team) == 2)
        node.process.send_signal(signal.SIGTERM)
        await until_readiness(node, 503)
        assert http(node, "/call", {"operation": "register", "name": "Late"})[0] == 503
        with pytest.raises(InvalidStatus, match="503"):
            await connect(node)
        await team.a.send("post_message", message | {"content": "too late"})
        await team.lead.socket.wait_closed()

    assert (await team.lead.reply(waiting))["error"]["code"] == "unavailable"
    assert "result" in await team.a.reply(written)
    await team.a.socket.wait_closed()
    assert (team.a.socket.close_code, team.lead.socket.close_code) == (1012, 1012)
    assert await asyncio.to_thread(node.process.wait, PATIENCE_S) == 0
    assert contents_of(await stored_events(team.b, team)) == ["in flight"]


async def test_a_write_that_outlasts_the_drain_is_answered_as_unavailable(redis, start_node, assemble):
    team = await assemble(node := start_node(redis, constants={(serve, "DRAIN_TIMEOUT_S"): 1.2}))
    with lock_held(redis, team):
        written = await team.a.send("post_message", {"workspaceId": team.id, "content": "stuck"})
        await until(lambda: line_length(redis, team) == 2)
        node.process.send_signal(signal.SIGTERM)

        assert (await team.a.reply(written))["error"]["code"] == "unavailable"
        await team.a.socket.wait_closed()
    assert (team.a.socket.close_code, await asyncio.to_thread(node.process.wait, PATIENCE_S)) == (1012, 0)


async def test_in_a_flood_every_write_that_a_stopping_node_stored_is_answered(team, nodes):
    sent = []
    with contextlib.suppress(ConnectionClosed):
        for number in range(20_000):
            sent.append(await team.a.send("post_message", {"workspaceId": team.id, "content": str(number)}))
            if number % 100 == 0:
                # A send that need not wait doesn't yield, and a client that never reads can be told nothing.
                await asyncio.sleep(0)
            if number == 2000:
                await team.a.event("message_posted")
                nodes[0].process.send_signal(signal.SIGTERM)
    await team.a.socket.wait_closed()

    stored = contents_of(await stored_events(team.b, team))
    assert 0 < len(stored) < len(sent)
    assert all(["result" in await team.a.reply(sent[int(each)]) for each in stored])
    assert team.a.socket.close_code == 1012


@pytest.mark.usefixtures("in_the_order_given")
@pytest.mark.parametrize("ending", ["stop", "kill"])
async def test_a_client_resumes_on_another_node_with_nothing_lost_or_doubled(team, nodes, ending):
    contents = list(map(str, range(100)))
    async with (
        Client([node.url for node in nodes], token=team.a.token) as client,
        asyncio.timeout(PATIENCE_S),
    ):
        await client.call("subscribe", workspaceId=team.id)
        for content in contents:
            if content == "20":
                ended = asyncio.create_task(asyncio.to_thread(getattr(nodes[0], ending)))
            await client.call("post_message", workspaceId=team.id, content=content)
        await ended
        assert [(await anext(client.events())).data.content for _ in contents] == contents


@pytest.mark.usefixtures("in_the_order_given")
@pytest.mark.parametrize("role", ["writer", "watcher"])
async def test_a_client_leaves_a_node_that_has_lost_redis(redis, start_node, assemble, monkeypatch, role):
    monkeypatch.setattr(link, "QUIET_S", 0.2 if role == "watcher" else 10 * PATIENCE_S)
    team = await assemble(healthy := start_node(redis))
    redis.command("ACL", "SETUSER", "doomed", "on", ">secret", "~*", "&*", "+@all")
    cut_off = start_node(f"redis://doomed:secret@127.0.0.1:{redis.port}")
    async with Client([cut_off.url, healthy.url], token=team.a.token) as client, asyncio.timeout(PATIENCE_S):
        await client.call("subscribe", workspaceId=team.id)
        redis.command("ACL", "DELUSER", "doomed")
        await post(client if role == "writer" else team.b, team, "still here")
        assert (await anext(client.events())).data.content == "still here"


@pytest.fixture
def opened(monkeypatch, in_the_order_given):
    """The connections that clients open. They check a quiet node often."""
    monkeypatch.setattr(link, "QUIET_S", 0.02)
    connections, open_connection = [], link.Connection.open

    async def record(*arguments):
        connections.append(await open_connection(*arguments))
        return connections[-1]

    monkeypatch.setattr(link.Connection, "open", record)
    return connections


async def test_a_quiet_client_checks_its_node_on_the_open_socket(team, nodes, opened):
    async with Client([node.url for node in nodes], token=team.a.token) as client:
        await until(lambda: opened[0].frames_read > 10)

        assert (await client.whoami()).agent_id == team.a.agent_id
        assert len(opened) == 1


async def test_a_slow_call_is_not_taken_for_a_failed_node(team, nodes, redis, opened, monkeypatch):
    monkeypatch.setattr(link, "CHECK_TIMEOUT_S", 0.02)
    async with Client([node.url for node in nodes], token=team.a.token) as client:
        with lock_held(redis, team):
            written = asyncio.create_task(post(client, team, "slow"))
            await until(lambda: line_length(redis, team) == 2)
            before = len(opened)
            await until(lambda: len(opened) > before + 2)
        await written

        assert not opened[0].ended.done()


async def test_a_watcher_leaves_a_node_that_has_stalled(team, nodes, opened, monkeypatch):
    monkeypatch.setattr(link, "CHECK_TIMEOUT_S", 0.2)
    async with Client([node.url for node in nodes], token=team.a.token) as client:
        await client.call("subscribe", workspaceId=team.id)
        with paused(nodes[0]):
            await post(team.b, team, "still here")
            # Sooner than an unanswered ping would end the connection.
            async with asyncio.timeout(PING_INTERVAL_S):
                assert (await anext(client.events())).data.content == "still here"


async def test_a_watcher_leaves_a_node_that_drains(team, nodes, opened):
    async with (
        Client([node.url for node in nodes], token=team.a.token) as client,
        asyncio.timeout(PATIENCE_S),
    ):
        await client.call("subscribe", workspaceId=team.id)
        nodes[0].process.send_signal(signal.SIGTERM)
        await opened[0].ended
        await post(team.b, team, "still here")
        assert (await anext(client.events())).data.content == "still here"


@pytest.mark.usefixtures("in_the_order_given")
async def test_every_url_is_tried_before_any_pause(nodes, monkeypatch):
    monkeypatch.setattr(link, "delays", lambda: iter([10 * PATIENCE_S]))
    hung, healthy = nodes
    async with Proxy(healthy.port) as gone:
        pass
    with paused(hung):
        async with Client(
            [gone.url, hung.url, healthy.url], name="Ada", connect_timeout=PATIENCE_S
        ) as client:
            assert client.connected


async def test_clients_spread_over_the_nodes(redis, start_node):
    node = start_node(redis)
    async with Proxy(node.port) as one, Proxy(node.port) as other:
        for _ in range(40):
            async with Client([one.url, other.url]):
                pass
        assert min(one.bytes_to_clients, other.bytes_to_clients) > 0
