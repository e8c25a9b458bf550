"""Steps that the tests of several nodes share."""

import asyncio
import contextlib
import signal
import time

from tests.support.wire import eventually, http
from thoughtbox_server.storage.redis import keys

ABANDONED_MS = 60_000  # as in lock.lua


async def post(wire, team, content, **args):
    return await wire.call("post_message", workspaceId=team.id, content=content, **args)


async def post_until_answered(wire, team, content):
    """Retry under one key, as a client should."""

    async def attempt():
        reply = await wire.ask("post_message", workspaceId=team.id, content=content, key=content)
        assert "result" in reply or reply["error"]["code"] == "unavailable", reply
        return reply.get("result")

    return await eventually(attempt)


async def post_many(wire, team, contents):
    """Pipelined. Returns the results."""
    sent = [await wire.send("post_message", {"workspaceId": team.id, "content": each}) for each in contents]
    return [(await wire.reply(each))["result"] for each in sent]


async def stored_events(wire, team):
    events = []
    while page := (await wire.call("read_events", workspaceId=team.id, since=len(events), limit=1000))[
        "events"
    ]:
        events += page
    return events


def contents_of(events):
    return [event["data"]["content"] for event in events if event["type"] == "message_posted"]


async def until(condition):
    return await eventually(lambda: asyncio.to_thread(condition))


async def until_readiness(node, status):
    await until(lambda: http(node, "/readyz")[0] == status)


def line_length(redis, team):
    return redis.command("LLEN", keys.of_log(team.id).line)


@contextlib.contextmanager
def lock_held(redis, team):
    """Queue first for the workspace's lock, as a busy node would, so that writes wait."""
    log_keys = keys.of_log(team.id)
    while redis.command("PTTL", log_keys.writer) > ABANDONED_MS:  # a node has kept the lock
        time.sleep(0.01)
    redis.command("HSET", log_keys.leases, "test 0", 2**50)
    redis.command("RPUSH", log_keys.line, "test 0")
    yield
    redis.command("HDEL", log_keys.leases, "test 0")


@contextlib.contextmanager
def paused(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)
