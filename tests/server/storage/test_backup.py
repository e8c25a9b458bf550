"""Whole logs and whole stores."""

import asyncio

import pytest

from tests.support.wire import PATIENCE_S, eventually
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.ports import (
    CursorRow,
    DirectoryRow,
    Entry,
    EntryRow,
    NotEmpty,
    Receipt,
    ReceiptRow,
    StaleHead,
    StoreError,
)
from thoughtbox_server.storage.redis import open_redis
from thoughtbox_server.storage.sqlite import database, open_sqlite

# Enough for several pages.
ENTRIES = [Entry(seq, "m", b"%d" % seq * 10_000) for seq in range(1, 201)]
RECEIPTS = {f"key {number}": Receipt(b"\0\xff", b"%d" % number) for number in range(150)}


def failing_after(items):
    yield from items
    raise LookupError


async def everything(stores):
    return [row async for row in stores.backup_store.dump()]


async def read_whole(stores, log_id):
    return await stores.logs.read(log_id, 0, 1000, 10**9)


async def test_an_installed_log_is_like_any_other(stores):
    await stores.logs.install("w", iter(ENTRIES))
    await stores.logs.append("w", ENTRIES[-1].position, [Entry(201, "n", b"{}")], {})
    with pytest.raises(StaleHead):
        await stores.logs.install("w", [Entry(1, "other", b"{}")])
    assert await read_whole(stores, "w") == [*ENTRIES, Entry(201, "n", b"{}")]


async def test_an_install_that_fails_leaves_nothing(stores):
    with pytest.raises(LookupError):
        await stores.logs.install("w", failing_after(ENTRIES))
    assert await everything(stores) == []
    await stores.logs.install("w", ENTRIES[:1])
    assert await read_whole(stores, "w") == ENTRIES[:1]


@pytest.mark.parametrize("target", ["sqlite", "redis"])
async def test_a_dump_loads_into_either_back_end(stores, target, shared_redis, tmp_path):
    await stores.logs.append("w", START, ENTRIES, RECEIPTS)
    await stores.logs.append("receipts alone", START, [], {"key": RECEIPTS["key 1"]})
    await stores.directory.put("odd/*}:values ¬", "k", b"\xff")
    await stores.directory.put_if_absent_expiring("expiring", b"first", 60)
    await stores.cursors.advance("read", {"ada": 1_800_000_000_123})
    is_redis = target == "redis"
    opening = (
        open_redis(shared_redis.new_database(), to_restore=True) if is_redis else open_sqlite(tmp_path / "to")
    )
    async with opening as copy:
        await copy.backup_store.load(await everything(stores))
        assert await read_whole(copy, "w") == ENTRIES
        for log_id, keys in (("w", RECEIPTS), ("receipts alone", {"key": RECEIPTS["key 1"]})):
            async with copy.logs.lock(log_id, keys, writing=False) as log_head:
                assert log_head.receipts == keys
        assert await copy.directory.scan("odd/*}:values ¬", None, 9) == [("k", b"\xff")]
        assert await copy.directory.put_if_absent_expiring("expiring", b"second", 60) == b"first"
        assert await copy.cursors.read("read", ["ada"]) == {"ada": 1_800_000_000_123}
        copied = [
            row.key for row in await everything(copy) if isinstance(row, ReceiptRow) and row.log_id == "w"
        ]
        assert copied == list(RECEIPTS)


async def test_a_dump_holds_each_log_with_the_receipts_of_the_same_instant(stores):
    await stores.directory.put("namespace", "k", b"")
    await stores.logs.append("w", START, [Entry(1, "m", b"{}")], {"1": Receipt(b"", b"")})
    head, rows = Position(1, "m"), []
    async for row in stores.backup_store.dump():
        rows.append(row)
        entry = Entry(head.seq + 1, "m", b"{}")
        await stores.logs.append("w", head, [entry], {str(entry.seq): Receipt(b"", b"")})
        head = entry.position
    seqs = [str(row.seq) for row in rows if isinstance(row, EntryRow)]
    assert seqs == [row.key for row in rows if isinstance(row, ReceiptRow)] == ["1"]


async def test_only_an_empty_store_is_loaded(stores):
    await stores.cursors.advance("read", {"ada": 1})
    with pytest.raises(NotEmpty):
        await stores.backup_store.load([DirectoryRow("namespace", "k", b"")])
    assert await everything(stores) == [CursorRow("read", "ada", 1)]


async def test_a_load_that_fails_leaves_an_empty_store(open_stores, backend):
    async with open_stores(**{"to_restore": True} if backend == "redis" else {}) as stores:
        with pytest.raises(LookupError):
            await stores.backup_store.load(failing_after(EntryRow("w", *entry) for entry in ENTRIES))
    async with open_stores() as stores:
        assert await everything(stores) == []


async def test_a_redis_whose_restore_died_is_not_served_until_it_is_restored(shared_redis):
    url = shared_redis.new_database()
    async with open_redis(url) as stores:
        await stores.directory.put("half", "done", b"")
    shared_redis.command("SET", "thoughtbox:restoring", "dead", db=int(url.rpartition("/")[2]))
    with pytest.raises(StoreError, match="restore into it has not finished"):
        await open_redis(url).__aenter__()
    async with open_redis(url, to_restore=True) as stores:
        await stores.backup_store.load([DirectoryRow("namespace", "k", b"")])
    async with open_redis(url) as stores:
        assert await everything(stores) == [DirectoryRow("namespace", "k", b"")]


async def test_a_log_deleted_during_a_backup_stalls_nothing_and_is_erased_after_it(tmp_path, monkeypatch):
    # A deletion that waited for the backup would outlast the test's patience.
    monkeypatch.setattr(database, "TRUNCATE_TIMEOUT_MS", 2000 * PATIENCE_S)
    monkeypatch.setattr(database, "TRUNCATE_RETRY_S", 0.01)

    async def is_erased():
        return not any(b"hunter2" in file.read_bytes() for file in tmp_path.glob("thoughtbox.db*"))

    async with open_sqlite(tmp_path) as stores:
        await stores.cursors.advance("read", {"ada": 1})
        await stores.logs.append("w", START, [Entry(1, "m", b"hunter2")], {})
        dump = stores.backup_store.dump()
        await anext(dump)
        async with asyncio.timeout(PATIENCE_S):
            await stores.logs.delete("w")
            await stores.logs.append("other", START, ENTRIES[:1], {})
        assert not await is_erased()
        assert [row async for row in dump] == [EntryRow("w", 1, "m", b"hunter2")]
        await eventually(is_erased)
