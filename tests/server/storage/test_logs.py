import asyncio
from types import NoneType, SimpleNamespace

import pytest

from tests.support.wire import eventually
from thoughtbox_protocol.errors import HistoryChanged
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.ports import Append, Entry, LogHead, Receipt, StaleHead

PLENTY = 10**9


def entries(first, last, mark="m1"):
    return [Entry(seq, mark, f'{{"n":{seq},"text":"¬"}}'.encode()) for seq in range(first, last + 1)]


def receipt(text):
    return Receipt(b"\x00\xff" + text.encode(), f'"{text}"'.encode())


async def read_head(logs, log_id, *keys):
    async with logs.lock(log_id, keys, writing=False) as log_head:
        return log_head


async def test_an_unwritten_log_is_empty(stores):
    assert await read_head(stores.logs, "w", "key") == LogHead(START, {})
    assert await stores.logs.read("w", 0, 10, PLENTY) == []
    assert await stores.logs.fetch("w", [1], PLENTY) == []


async def test_what_was_appended_is_there_after_reopening(open_stores):
    async with open_stores() as stores:
        async with stores.logs.lock("w", [], writing=True):
            await stores.logs.append("w", START, entries(1, 2), {"key": receipt("first")})
        await stores.logs.append("w", Position(2, "m1"), entries(3, 3, "m2"), {})
    async with open_stores() as stores:
        assert await read_head(stores.logs, "w", "key", "other") == LogHead(
            Position(3, "m2"), {"key": receipt("first")}
        )
        assert await stores.logs.read("w", 0, 10, PLENTY) == entries(1, 2) + entries(3, 3, "m2")
        assert await read_head(stores.logs, "another", "key") == LogHead(START, {})


@pytest.mark.parametrize("after", [START, Position(1, "m1"), Position(2, "other"), Position(3, "m1")])
async def test_an_append_after_anything_but_the_head_writes_nothing(stores, after):
    await stores.logs.append("w", START, entries(1, 2), {})
    with pytest.raises(StaleHead):
        await stores.logs.append(
            "w", after, entries(after.seq + 1, after.seq + 1, "m2"), {"key": receipt("x")}
        )
    assert await read_head(stores.logs, "w", "key") == LogHead(Position(2, "m1"), {})


async def test_of_racing_appends_one_wins_and_other_logs_are_unharmed(stores):
    races = [stores.logs.append("w", START, entries(1, 2, f"m{each}"), {}) for each in range(20)]
    bystander = stores.logs.append("other", START, entries(1, 1), {})
    *outcomes, unharmed = await asyncio.gather(*races, bystander, return_exceptions=True)

    assert (outcomes.count(None), unharmed) == (1, None)
    assert await stores.logs.read("w", 0, 10, PLENTY) == entries(1, 2, f"m{outcomes.index(None)}")


async def test_reads_keep_to_their_bounds(stores):
    await stores.logs.append("w", START, entries(1, 9), {})
    size = len(entries(1, 1)[0].body)

    assert await stores.logs.read("w", 2, 3, PLENTY) == entries(3, 5)
    assert await stores.logs.read("w", 2, 9, 2 * size) == entries(3, 4)
    assert await stores.logs.read("w", 2, 9, 0) == entries(3, 3)
    assert await stores.logs.read("w", 9, 9, PLENTY) == []


async def test_fetch_keeps_the_order_asked_and_stops_at_a_missing_entry(stores):
    await stores.logs.append("w", START, entries(1, 9), {})

    assert [each.seq for each in await stores.logs.fetch("w", [7, 2, 5, 10, 1], PLENTY)] == [7, 2, 5]
    assert await stores.logs.fetch("w", [7, 2], 0) == entries(7, 7)
    assert await stores.logs.fetch("w", [], PLENTY) == []


async def test_a_receipt_needs_no_entry(stores):
    await stores.logs.append("w", START, [], {"key": receipt("nothing to do")})
    assert await read_head(stores.logs, "w", "key") == LogHead(START, {"key": receipt("nothing to do")})


async def test_only_the_newest_receipts_of_each_log_are_kept(open_stores):
    async with open_stores(max_keys=3) as stores:
        await stores.logs.append("other", START, [], {"a": receipt("a")})
        for keys in ("ab", "c", "de"):
            await stores.logs.append("w", START, [], {key: receipt(key) for key in keys})

        assert set((await read_head(stores.logs, "w", *"abcde")).receipts) == set("cde")
        assert set((await read_head(stores.logs, "other", "a")).receipts) == {"a"}


async def test_a_receipt_expires_and_its_key_can_be_used_again(open_stores):
    async with open_stores(key_lifetime_s=0.05) as stores:
        await stores.logs.append("w", START, [], {"key": receipt("old")})

        async def is_gone():
            return not (await read_head(stores.logs, "w", "key")).receipts

        await eventually(is_gone)
    async with open_stores() as stores:
        await stores.logs.append("w", START, [], {"key": receipt("new")})
        assert (await read_head(stores.logs, "w", "key")).receipts == {"key": receipt("new")}


@pytest.mark.parametrize("lost", [Position(2, "other"), Position(4, "m1")])
async def test_a_read_within_a_position_needs_that_position(stores, lost):
    logs = stores.logs
    await logs.append("w", START, entries(1, 3), {})

    assert await logs.read("w", 0, 9, PLENTY, within=Position(2, "m1")) == entries(1, 3)
    assert await logs.fetch("w", [1], PLENTY, within=Position(3, "m1")) == entries(1, 1)
    with pytest.raises(HistoryChanged):
        await logs.read("w", 0, 9, PLENTY, within=lost)
    with pytest.raises(HistoryChanged):
        await logs.fetch("w", [1], PLENTY, within=lost)


async def test_a_commit_of_many_entries_and_any_bytes_is_read_back_whole(stores):
    many = [*entries(1, 9000), Entry(9001, "m1", bytes(range(256)) * 4000)]
    await stores.logs.append("w", START, many, {})

    assert await stores.logs.read("w", 0, 10_000, PLENTY) == many
    assert await stores.logs.read("w", 5, 32, PLENTY) == entries(6, 37)


async def test_the_heads_of_many_logs_are_read_at_once(stores):
    await stores.logs.append("{450}", START, entries(1, 2), {})
    log_ids = [f"{{{each}}}" for each in range(500)]

    assert await stores.logs.heads(log_ids) == dict.fromkeys(log_ids, START) | {"{450}": Position(2, "m1")}


async def test_a_deleted_log_is_as_if_never_written(stores):
    for log_id in ("w", "other"):
        await stores.logs.append(log_id, START, entries(1, 2), {"key": receipt("x")})
    await stores.logs.delete("w")

    assert await read_head(stores.logs, "w", "key") == LogHead(START, {})
    assert await stores.logs.read("other", 0, 10, PLENTY) == entries(1, 2)
    await stores.logs.append("w", START, entries(1, 1, "m2"), {})
    assert await stores.logs.read("w", 0, 10, PLENTY) == entries(1, 1, "m2")


async def test_a_snapshot_is_kept_only_for_a_position_that_stands_and_goes_with_its_log(stores):
    logs = stores.logs
    await logs.append("w", START, entries(1, 4), {})
    for seq, mark, snapshot in [
        (1, "m1", b"old"),
        (1, "m1", b"\0\xff"),
        (2, "m1", b"2"),
        (3, "m2", b"3"),
        (4, "m1", b"4"),
    ]:
        await logs.keep_snapshot("w", Position(seq, mark), snapshot)

    assert await logs.snapshots("w", [1, 2, 3, 4]) == [b"\0\xff", b"2"]
    await logs.drop_snapshots("w")
    await logs.keep_snapshot("w", Position(1, "m1"), b"again")
    assert await logs.snapshots("w", [1, 2]) == [b"again"]
    await logs.delete("w")
    await logs.keep_snapshot("w", Position(2, "m1"), b"late")
    assert [await logs.snapshots("w", [seq]) for seq in (1, 2)] == [[], []]


async def test_logs_that_commit_together_each_keep_their_own_newest_receipts(open_stores):
    async with open_stores(max_keys=150) as stores:
        keys = [f"k{number}" for number in range(200)]
        await asyncio.gather(
            *(
                stores.logs.append(log_id, START, entries(1, 200), {each: receipt(log_id) for each in keys})
                for log_id in "abc"
            )
        )
        for log_id in "abc":
            log_head = await read_head(stores.logs, log_id, *keys)
            assert (log_head.head.seq, log_head.receipts) == (200, dict.fromkeys(keys[50:], receipt(log_id)))


async def test_a_commit_of_large_and_small_entries_is_stored_in_order(stores):
    written = [Entry(seq, "m1", b"x" * (200_000 if seq % 50 == 0 else 10 * seq)) for seq in range(1, 301)]
    await stores.logs.append("w", START, written, {})

    assert await stores.logs.read("w", 0, 1000, PLENTY) == written


async def test_the_head_of_a_log_in_use_follows_each_change(stores):
    logs = stores.logs
    logs.listen("w", SimpleNamespace(on_commit=lambda commit: None, refresh=lambda: None))
    await logs.append("w", START, entries(1, 2), {"key": receipt("one")})
    with pytest.raises(StaleHead):
        await logs.append("w", START, entries(1, 3), {})
    await logs.append("w", Position(2, "m1"), [], {"other": receipt("two")})
    assert await read_head(logs, "w", "key") == LogHead(Position(2, "m1"), {"key": receipt("one")})

    await logs.delete("w")
    assert await read_head(logs, "w", "key") == LogHead(START, {})
    await logs.install("w", entries(1, 5, "m2"))
    assert (await read_head(logs, "w")).head == Position(5, "m2")


@pytest.mark.parametrize("count", [1, 250], ids=["one statement", "several"])
async def test_appends_made_together_stand_or_fall_alone(stores, count):
    logs = stores.logs
    await logs.append("stale", START, entries(1, 1), {})
    appends = [
        Append(log_id, START, entries(1, count, "m2"), {"key": receipt(log_id)})
        for log_id in ("before", "stale", "after")
    ]
    stale_receipt = Append("stale", Position(1, "other"), [], {"key": receipt("alone")})
    failures = await logs.append_each([*appends, stale_receipt])

    assert [type(each) for each in failures] == [NoneType, StaleHead, NoneType, StaleHead]
    assert await read_head(logs, "stale", "key") == LogHead(Position(1, "m1"), {})
    for log_id in ("before", "after"):
        assert await read_head(logs, log_id, "key") == LogHead(
            Position(count, "m2"), {"key": receipt(log_id)}
        )
        assert await logs.read(log_id, 0, 999, PLENTY) == entries(1, count, "m2")


async def test_free_locks_give_each_log_its_own_head_and_never_overlook_a_receipt(stores):
    logs = stores.logs
    for count, log_id in enumerate("abc", 1):
        logs.listen(log_id, SimpleNamespace(on_commit=lambda commit: None, refresh=lambda: None))
        await logs.append(log_id, START, entries(1, count), {"key": receipt(log_id)})
        await read_head(logs, log_id, "unused")

    async with logs.lock_available({"a": ["key", "unused"], "b": ["unused"], "c": []}) as heads:
        # A store that would have to look for the receipt may leave its log out.
        assert heads.pop("a", None) in (None, LogHead(Position(1, "m1"), {"key": receipt("a")}))
        assert heads == {"b": LogHead(Position(2, "m1"), {}), "c": LogHead(Position(3, "m1"), {})}
        assert await logs.append_each([Append("b", heads["b"].head, entries(3, 3), {})]) == [None]


async def test_a_log_in_use_finds_keys_from_before_a_restart_and_since(open_stores):
    async with open_stores(max_keys=4) as stores:
        await stores.logs.append("w", START, entries(1, 1), {"k1": receipt("1")})
    async with open_stores(max_keys=4) as stores:
        logs = stores.logs
        logs.listen("w", SimpleNamespace(on_commit=lambda commit: None, refresh=lambda: None))
        for seq in range(2, 30):
            async with logs.lock("w", [f"k{seq}"], writing=True) as new:
                assert new.receipts == {}
                await logs.append("w", new.head, entries(seq, seq), {f"k{seq}": receipt(str(seq))})
            for old in range(max(1, seq - 3), seq + 1):
                assert (await read_head(logs, "w", f"k{old}")).receipts == {f"k{old}": receipt(str(old))}
