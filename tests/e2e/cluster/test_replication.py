"""Under Sentinel, nothing is acknowledged that a replica lacks."""

import asyncio
import contextlib

import pytest

from tests.e2e.cluster.helpers import contents_of, paused, post, post_until_answered, stored_events
from tests.support.redis import ReplicaSet
from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.storage.redis import keys, open_redis, replication
from thoughtbox_server.storage.redis.address import Address
from thoughtbox_server.storage.redis.replication import SentinelView, replicas_needed

A, B, C = (("host", port) for port in range(3))


@pytest.fixture
def replica_set(tmp_path):
    with ReplicaSet(tmp_path) as started:
        yield started


@pytest.mark.parametrize(
    ("views", "needed"),
    [
        ([(A, {B: True, C: True})] * 3, {A: 2}),
        ([(A, {B: True, C: False})] * 2, {A: 1}),
        ([(A, {B: True, C: False}), (A, {B: False, C: True})], {A: 2}),
        ([(A, {B: False, C: False})], {A: 2}),
        ([(A, {B: False, C: True}), *[(B, {A: False, C: True})] * 2], {A: 2, B: 1}),
    ],
    ids=["all up", "one down", "disagreement", "a minority cut off", "a deposed primary"],
)
def test_only_a_majority_of_sentinels_excuses_a_replica(views, needed):
    assert replicas_needed([SentinelView(*each) for each in views], 3) == needed


@pytest.mark.parametrize(
    ("url", "replicas"),
    [
        ("redis://a", 0),
        ("redis://a?replicas=2", 2),
        ("redis+sentinel://a/b", None),
        ("redis+sentinel://a/b?replicas=0", 0),
    ],
)
def test_the_url_says_how_many_replicas_to_wait_for(url, replicas):
    assert Address.parse(url).replicas == replicas


async def test_a_lagging_replica_stops_writes_and_retries_but_not_reads(replica_set, start_node, assemble):
    quick = {(replication, "REPLICA_TIMEOUT_S"): 0.7}
    team = await assemble(*(start_node(replica_set, constants=quick) for _ in range(2)))
    write = {"workspaceId": team.id, "content": "held", "key": "held"}
    with replica_set.replicas[0].lagging():
        for member in (team.a, team.a, team.b):
            assert (
                "1 of 2 replicas" in (await member.refused("unavailable", "post_message", **write))["message"]
            )
        assert "held" in contents_of(await stored_events(team.b, team))
    await post_until_answered(team.a, team, "held")
    stored = await stored_events(team.a, team)
    assert contents_of(stored) == ["held", "held"], "once for each author"
    assert [each.command("XLEN", keys.of_log(team.id).events) for each in replica_set.servers] == [
        len(stored)
    ] * 3


async def test_the_directory_and_revocations_wait_unless_the_operator_says_not(replica_set, monkeypatch):
    def writes(stores):
        return asyncio.gather(
            stores.directory.put("agents", "put", b"1"),
            stores.directory.claim("agents", "claimed", b"1"),
            stores.directory.delete("tokens", "absent"),
            stores.directory.put_if_absent_expiring("key", b"1", 60),
            stores.cursors.advance("token_serial", {"ada": 1}),
            stores.logs.delete("log"),
            return_exceptions=True,
        )

    with replica_set.replicas[0].lagging():
        for choice in ("0", "1"):
            async with open_redis(f"{replica_set.url}?replicas={choice}") as stores:
                assert await writes(stores) == [None, b"1", None, b"1", None, None]
        monkeypatch.setattr(replication, "REPLICA_TIMEOUT_S", 0.2)
        async with open_redis(replica_set.url) as stores:
            assert {type(each) for each in await writes(stores)} == {Unavailable}
            assert await stores.directory.get("agents", "put") == b"1"


async def test_writes_go_on_without_sentinels_and_once_a_dead_replica_is_marked_down(
    replica_set, start_node, assemble
):
    team = await assemble(start_node(replica_set))
    with contextlib.ExitStack() as frozen:
        for sentinel in replica_set.sentinels:
            frozen.enter_context(paused(sentinel))
        await post(team.a, team, "unwatched")
    replica_set.replicas[0].kill()
    await post_until_answered(team.a, team, "after")
    assert contents_of(await stored_events(team.a, team)) == ["unwatched", "after"]
