"""What the ports promise between nodes, which only Redis has."""

import asyncio
import functools
from types import NoneType

import pytest

from tests.e2e.cluster.helpers import until
from tests.support.wire import PATIENCE_S
from thoughtbox_protocol.errors import Internal, Unavailable
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.ports import Append, Commit, Entry, LogHead, Receipt, StaleHead
from thoughtbox_server.storage.redis import keys, lock, logs, open_redis

FIRST, SECOND, THIRD = Entry(1, "m1", b"{}"), Entry(2, "m2", b'"\xc2\xac"'), Entry(3, "m3", b"[]")


class QueueListener(asyncio.Queue):
    on_commit = asyncio.Queue.put_nowait

    def refresh(self):
        self.put_nowait("refresh")

    async def next(self):
        return await asyncio.wait_for(self.get(), PATIENCE_S)


@pytest.fixture
def url(shared_redis):
    return shared_redis.new_database()


@pytest.fixture
def command(shared_redis, url):
    return functools.partial(shared_redis.command, db=int(url.rpartition("/")[2]))


@pytest.fixture
async def one(url):
    async with open_redis(url) as stores:
        yield stores


@pytest.fixture
async def other(url):
    async with open_redis(url) as stores:
        yield stores


async def test_a_listener_hears_only_the_commits_that_were_stored_in_its_database(one, other, shared_redis):
    other.logs.listen("w", listener := QueueListener())
    assert await listener.next() == "refresh"

    async with open_redis(shared_redis.new_database()) as elsewhere:
        await elsewhere.logs.append("w", START, [FIRST._replace(mark="elsewhere")], {})
    await one.logs.append("w", START, [FIRST], {})
    with pytest.raises(StaleHead):
        await one.logs.append("w", START, [FIRST._replace(mark="refused")], {})
    await one.logs.append("w", FIRST.position, [SECOND], {})

    assert await listener.next() == Commit(START, [FIRST])
    assert await listener.next() == Commit(FIRST.position, [SECOND])


async def test_writers_get_the_lock_in_the_order_they_asked(url, one, other, command):
    order = []

    async def write(name):
        async with open_redis(url) as stores, stores.logs.lock("w", [], writing=True):
            order.append(name)

    async with asyncio.TaskGroup() as writers, one.logs.lock("w", [], writing=True):
        for name in range(5):
            writers.create_task(write(name))
            while command("LLEN", keys.of_log("w").line) < name + 1:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        async with other.logs.lock("w", [], writing=False):
            assert order == []
    assert order == [0, 1, 2, 3, 4]


async def test_a_slow_writer_keeps_its_lock_while_it_lives(one, other):
    async def head_under_lock():
        async with other.logs.lock("w", [], writing=True) as log_head:
            return log_head.head

    async with one.logs.lock("w", [], writing=True):
        waiting = asyncio.create_task(head_under_lock())
        await asyncio.wait([waiting], timeout=1.25 * lock.LEASE_MS / 1000)
        await one.logs.append("w", START, [FIRST], {})
    assert await waiting == FIRST.position


async def test_a_writer_that_lost_its_lock_is_refused_even_at_the_same_head(one, other, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_MS", 100)
    monkeypatch.setattr(lock, "RENEW_INTERVAL_S", PATIENCE_S)
    async with one.logs.lock("w", ["key"], writing=True):
        async with other.logs.lock("w", ["key"], writing=True):
            await other.logs.append("w", START, [], {"key": Receipt(b"f", b"first")})
        with pytest.raises(StaleHead):
            await one.logs.append("w", START, [FIRST], {"key": Receipt(b"f", b"second")})
    async with one.logs.lock("w", ["key"], writing=False) as log_head:
        assert log_head == LogHead(START, {"key": Receipt(b"f", b"first")})


async def test_a_node_whose_last_announcement_was_lost_is_unknown(one, command):
    await one.cursors.announce("node", ["left"], [], 600)
    saved = {key: command("DUMP", key) for key in command("KEYS", "thoughtbox:{presence}*")}
    await one.cursors.announce("node", ["came"], ["left"], 600)
    for key, value in saved.items():
        command("RESTORE", key, 0, value, "REPLACE")

    assert not (await one.cursors.announce("node", [], [], 600)).known
    assert await one.cursors.present(["left", "came"]) == set()


async def test_a_last_entry_deleted_by_hand_is_named_as_damage(one, command):
    await one.logs.append("w", START, [FIRST, SECOND], {})
    command("XDEL", keys.of_log("w").events, "2-0")

    with pytest.raises(Internal, match="event 2 is missing"):
        await one.logs.append("w", Position(1, "m1"), [SECOND], {})


async def test_format_2_keeps_the_keys_of_format_1(one, command):
    await one.logs.append("w", START, [FIRST], {"key": Receipt(b"\xff", b"{}")})
    await one.directory.put("agents", "ada", b"value")
    await one.directory.put_if_absent_expiring("key", b"w", 600)
    await one.cursors.advance("read", {"ada": 7})

    assert command("GET", "thoughtbox:format") == b"2"
    assert command("XRANGE", "thoughtbox:{log:w}:events", "-", "+") == [
        (b"1-0", {b"mark": b"m1", b"body": b"{}"})
    ]
    assert command("HGET", "thoughtbox:{log:w}:receipts", "key") == b"\x92\xa1\xff\xa2{}"
    assert command("ZCARD", "thoughtbox:{log:w}:receipt_expiries") == 1
    assert command("HGET", "thoughtbox:{shelf:agents}:values", "ada") == b"value"
    assert command("ZCARD", "thoughtbox:{shelf:agents}:keys") == 1
    assert command("GET", "thoughtbox:pin:key") == b"w"
    assert command("ZSCORE", "thoughtbox:cursors:read", "ada") == 7


async def test_a_node_that_listens_alone_is_not_sent_its_own_commits(one, other):
    one.logs.listen("w", own := QueueListener())
    assert await own.next() == "refresh"
    await one.logs.append("w", START, [FIRST], {})
    other.logs.listen("w", listener := QueueListener())
    assert await listener.next() == "refresh"
    await one.logs.append("w", FIRST.position, [SECOND], {})

    assert await listener.next() == await own.next() == Commit(FIRST.position, [SECOND])


async def test_a_free_lock_is_not_one_that_is_held_or_waited_for(one, other, command):
    waited_for = keys.of_log("waited for")
    command("HSET", waited_for.leases, "test 0", 2**50)
    command("RPUSH", waited_for.line, "test 0")
    async with other.logs.lock("held", [], writing=True):  # noqa: SIM117
        async with one.logs.lock_available({"held": [], "waited for": [], "free": []}) as heads:
            assert list(heads) == ["free"]
            assert command("LLEN", keys.of_log("held").line) == 0
            async with other.logs.lock_available({"free": []}) as none:
                assert none == {}
    await until(lambda: not command("EXISTS", keys.of_log("free").writer))


async def test_a_log_that_redis_refuses_fails_alone_and_lost_scripts_are_sent_again(one, command):
    command("SET", keys.of_log("broken").events, "not a stream")
    command("SCRIPT", "FLUSH")
    failures = await one.logs.append_each([Append(each, START, [FIRST], {}) for each in ("a", "broken", "b")])

    assert [type(each) for each in failures] == [NoneType, Unavailable, NoneType]
    assert await one.logs.heads(["a", "b"]) == {"a": FIRST.position, "b": FIRST.position}


@pytest.fixture
def long_keeping(monkeypatch):
    monkeypatch.setattr(lock, "KEEP_MS", 600_000)
    monkeypatch.setattr(lock, "USE_KEPT_WITHIN_S", 600)


async def write_under_lock(stores, entry, receipts=None):
    async with stores.logs.lock("w", [], writing=True) as log_head:
        await stores.logs.append("w", log_head.head, [entry], receipts or {})


async def listen(stores):
    stores.logs.listen("w", listener := QueueListener())
    assert await listener.next() == "refresh"


@pytest.mark.usefixtures("long_keeping")
async def test_a_kept_lock_needs_no_round_trip_unless_a_key_was_used(one, command):
    await listen(one)
    await write_under_lock(one, FIRST, {"key": Receipt(b"f", b"r")})
    await write_under_lock(one, SECOND)
    kept = command("GET", keys.of_log("w").writer)

    async with one.logs.lock_available({"w": ["new"]}) as heads:
        assert heads == {"w": LogHead(SECOND.position, {})}
        assert command("GET", keys.of_log("w").writer) == kept
        await one.logs.append("w", SECOND.position, [THIRD], {})
    async with one.logs.lock_available({"w": ["key"]}) as heads:
        assert heads == {"w": LogHead(THIRD.position, {"key": Receipt(b"f", b"r")})}


async def write_and_ask(stores, seq, key):
    """The receipts that a group commit finds for `key`, just after a write."""
    await write_under_lock(stores, Entry(seq, "m1", b"{}"))
    async with stores.logs.lock_available({"w": [key]}) as heads:
        return set(heads["w"].receipts)


@pytest.mark.usefixtures("long_keeping")
async def test_a_kept_lock_overlooks_no_key_of_another_node(one, other, monkeypatch):
    monkeypatch.setattr(logs, "MAX_KEYS_PER_TRIP", 2)
    await listen(one)
    await write_under_lock(one, FIRST, {"own": Receipt(b"f", b"r")})
    await other.logs.append("w", FIRST.position, [], dict.fromkeys("abcde", Receipt(b"f", b"r")))

    for seq, key in enumerate(["e", "e", "e", "a", "c", "own"], 2):
        assert await write_and_ask(one, seq, key) == {key}


@pytest.mark.usefixtures("long_keeping")
async def test_a_kept_lock_overlooks_no_key_after_redis_went_back(one, other, command):
    await other.logs.append("w", START, [FIRST], {"old": Receipt(b"f", b"r")})
    earlier = {key: command("DUMP", key) for key in keys.of_log("w")[:3]}
    await other.logs.delete("w")
    await listen(one)
    await write_under_lock(one, FIRST, {"lost": Receipt(b"f", b"r")})
    for key, value in earlier.items():
        command("RESTORE", key, 0, value, "REPLACE")

    assert await write_and_ask(one, 2, "old") == {"old"}


@pytest.mark.usefixtures("long_keeping")
async def test_a_group_commit_that_ends_late_does_not_release_a_lock_kept_since(one, command):
    await listen(one)
    await write_under_lock(one, FIRST)
    async with one.logs.lock_available({"w": [], "bystander": []}):
        await write_under_lock(one, SECOND)
    await until(lambda: not command("EXISTS", keys.of_log("bystander").writer))

    async with one.logs.lock_available({"w": []}) as heads:
        await one.logs.append("w", heads["w"].head, [THIRD], {})
    assert await one.logs.heads(["w"]) == {"w": THIRD.position}


@pytest.mark.usefixtures("long_keeping")
async def test_a_node_gives_up_its_kept_lock_rather_than_wait_behind_it(one, other, command):
    await listen(one)
    await write_under_lock(one, FIRST)
    async with asyncio.timeout(PATIENCE_S), asyncio.TaskGroup() as both:
        both.create_task(write_under_lock(other, SECOND))
        await until(lambda: command("LLEN", keys.of_log("w").line))
        await write_under_lock(one, THIRD)

    assert await one.logs.read("w", 0, 9, 999) == [FIRST, SECOND, THIRD]


async def test_no_lock_is_kept_while_another_node_listens(one, other, command):
    await listen(one)
    await listen(other)
    await write_under_lock(one, FIRST)

    assert not command("EXISTS", keys.of_log("w").writer)


@pytest.mark.usefixtures("long_keeping")
async def test_a_kept_lock_passes_to_a_newcomer_and_is_then_refused(one, other, command):
    await listen(one)
    await write_under_lock(one, FIRST)
    async with other.logs.lock_available({"w": []}) as heads:
        assert heads == {}
    # As if the lease had run out by Redis's clock, and not by the node's.
    command("PEXPIRE", keys.of_log("w").writer, 50_000)
    async with other.logs.lock("w", [], writing=True):
        await other.logs.append("w", FIRST.position, [], {"key": Receipt(b"f", b"r")})

    async with one.logs.lock_available({"w": []}) as heads:
        with pytest.raises(StaleHead):
            await one.logs.append("w", heads["w"].head, [SECOND], {})
