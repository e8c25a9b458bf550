"""The logs port on SQLite.

The writing thread releases the GIL for each statement and each row that it reads, and must then wait for the
event loop to hand it back. So one statement does each step for all the logs in a commit.
"""

import functools
import itertools
import json
import sqlite3
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, nullcontext
from typing import Any

from msgspec import Struct

from thoughtbox_protocol.limits import KIB
from thoughtbox_server.clock import ExpiryClock, now_ms
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.key_filter import KeyFilter
from thoughtbox_server.storage.ports import (
    Append,
    Entry,
    Listener,
    LogHead,
    Logs,
    Receipt,
    StaleHead,
    history_lost,
    within_bytes,
)
from thoughtbox_server.storage.sqlite.database import (
    MAX_ROWS_PER_STATEMENT,
    Row,
    SqliteDatabase,
    execute_for,
    transaction,
)
from thoughtbox_server.storage.sqlite.schema import sweep

# Each number of rows is a statement of its own, which sqlite3 keeps for reuse along with its last values.
MAX_BYTES_PER_STATEMENT = 128 * KIB
RECEIPTS_PER_PAGE = 200

# Each log's head, and the number of its newest receipt.
_ENDS = """
WITH asked (log_id) AS ({rows})
SELECT json_group_object(log_id, json_array(
    ifnull((SELECT seq || ' ' || mark FROM events WHERE log_id = asked.log_id ORDER BY seq DESC LIMIT 1), '0 '),
    (SELECT ifnull(max(number), 0) FROM receipts WHERE log_id = asked.log_id)
)) FROM asked
"""


# The cast keeps a row readable, and so checkable, after someone has edited it as text.
_ENTRIES = "SELECT seq, mark, CAST(body AS BLOB) FROM events WHERE log_id = ?"
_RECEIPTS = """
SELECT key, fingerprint, result FROM receipts
WHERE log_id = ? AND key IN (SELECT value FROM json_each(?)) AND expires_at > ? ORDER BY number
"""


class _Cached(Struct):
    """What spares a log in use a read before each write. `keys` is loaded for its first keyed write."""

    head: Position
    keys: KeyFilter | None = None


class SqliteLogs(Logs):
    def __init__(self, database: SqliteDatabase, key_lifetime_s: float, max_keys: int) -> None:
        self._key_lifetime_s = key_lifetime_s
        self._clock = ExpiryClock()
        self._database = database
        self._max_keys = max_keys
        self._in_use: set[str] = set()
        # As of each log's last append, which still checks its head against the file.
        self._cached: dict[str, _Cached] = {}

    @asynccontextmanager
    async def lock(self, log_id: str, keys: Collection[str], *, writing: bool) -> AsyncIterator[LogHead]:
        # The folder's lock leaves no other node to wait for.
        if keys and (cached := self._cached.get(log_id)) and not cached.keys:
            cached.keys = await self._database.read(lambda db: _key_filter(db, log_id))
        yield self._cached_head(log_id, keys) or await self._database.read(
            lambda db: LogHead(_head(db, log_id), self._receipts(db, log_id, keys) if keys else {})
        )

    def lock_available(self, keys: Mapping[str, Collection[str]]) -> nullcontext[dict[str, LogHead]]:
        return nullcontext({each: head for each in keys if (head := self._cached_head(each, keys[each]))})

    async def append_each(self, appends: Sequence[Append]) -> list[Exception | None]:
        # Put back only on success, since a failed append may have been stored all the same.
        taken = [self._cached.pop(each.log_id, _Cached(START)) for each in appends]
        failures = await self._database.write_batched(self._store, appends)
        for each, cached, failure in zip(appends, taken, failures, strict=True):
            cached.head = each.entries[-1].position if each.entries else each.after
            if cached.keys:
                cached.keys.add(each.receipts)
                if cached.keys.count > 2 * self._max_keys:
                    cached.keys = None
            if not failure and cached.head.seq and each.log_id in self._in_use:
                self._cached[each.log_id] = cached
        return failures

    async def install(self, log_id: str, entries: Iterable[Entry]) -> None:
        def insert_if_empty(db: sqlite3.Connection) -> None:
            if _head(db, log_id) != START:
                raise StaleHead(log_id)
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", ((log_id, *each) for each in entries))

        await self._database.write_alone(insert_if_empty)

    async def read(
        self, log_id: str, after: int, limit: int, max_bytes: int, *, within: Position = START
    ) -> list[Entry]:
        def read_page(db: sqlite3.Connection) -> list[Entry]:
            _require(db, log_id, within)
            query = f"{_ENTRIES} AND seq > ? ORDER BY seq LIMIT ?"
            with closing(db.execute(query, (log_id, after, limit))) as rows:
                return within_bytes(map(Entry._make, rows), max_bytes)

        return await self._database.read(read_page)

    async def fetch(
        self, log_id: str, seqs: Sequence[int], max_bytes: int, *, within: Position = START
    ) -> list[Entry]:
        def entries(db: sqlite3.Connection) -> Iterator[Entry]:
            _require(db, log_id, within)
            for seq in seqs:
                row = db.execute(f"{_ENTRIES} AND seq = ?", (log_id, seq)).fetchone()
                if row is None:
                    return
                yield Entry(*row)

        return await self._database.read(lambda db: within_bytes(entries(db), max_bytes))

    async def delete(self, log_id: str) -> None:
        def delete_rows(db: sqlite3.Connection) -> None:
            for table in ("events", "receipts", "snapshots"):
                db.execute(f"DELETE FROM {table} WHERE log_id = ?", (log_id,))

        try:
            await self._database.write(delete_rows)
        finally:
            self._cached.pop(log_id, None)
        await self._database.empty_journal()

    async def rewrite(self, log_id: str, head: Position, bodies: Mapping[int, bytes]) -> None:
        def update(db: sqlite3.Connection) -> None:
            _require_head(db, log_id, head)
            rows = ((body, log_id, seq) for seq, body in bodies.items())
            db.executemany("UPDATE events SET body = ? WHERE log_id = ? AND seq = ?", rows)
            db.execute("DELETE FROM snapshots WHERE log_id = ?", (log_id,))

        await self._database.write_alone(update)
        await self._database.vacuum()
        await self._database.empty_journal()

    async def receipts(self, log_id: str) -> AsyncIterator[dict[str, Receipt]]:
        query = (
            "SELECT number, key, fingerprint, result FROM receipts"
            " WHERE log_id = ? AND number > ? ORDER BY number LIMIT ?"
        )

        def page_after(number: int, db: sqlite3.Connection) -> list[Any]:
            return db.execute(query, (log_id, number, RECEIPTS_PER_PAGE)).fetchall()

        number = -1
        while rows := await self._database.read(functools.partial(page_after, number)):
            yield {key: Receipt(fingerprint, result) for _, key, fingerprint, result in rows}
            number = rows[-1][0]

    async def replace_receipts(self, log_id: str, head: Position, receipts: Mapping[str, Receipt]) -> None:
        def update(db: sqlite3.Connection) -> None:
            _require_head(db, log_id, head)
            query = "SELECT number, key FROM receipts WHERE log_id = ? AND key IN (SELECT value FROM json_each(?))"
            found = db.execute(query, (log_id, json.dumps(list(receipts)))).fetchall()
            rows = ((receipts[key].result, log_id, number) for number, key in found)
            db.executemany("UPDATE receipts SET result = ? WHERE log_id = ? AND number = ?", rows)

        await self._database.write_alone(update)

    async def keep_snapshot(self, log_id: str, reaches: Position, snapshot: bytes) -> None:
        statement = (
            "INSERT OR REPLACE INTO snapshots SELECT log_id, seq, ? FROM events"
            " WHERE log_id = ? AND seq = ? AND mark = ?"
        )
        await self._database.change(statement, snapshot, log_id, *reaches)

    async def snapshots(self, log_id: str, seqs: Sequence[int]) -> list[bytes]:
        def read_each(db: sqlite3.Connection) -> list[bytes]:
            query = "SELECT CAST(body AS BLOB) FROM snapshots WHERE log_id = ? AND seq = ?"
            rows = (db.execute(query, (log_id, seq)).fetchone() for seq in seqs)
            return [body for (body,) in itertools.takewhile(bool, rows)]

        return await self._database.read(read_each)

    async def drop_snapshots(self, log_id: str) -> None:
        await self._database.change("DELETE FROM snapshots WHERE log_id = ?", log_id)

    async def heads(self, log_ids: Collection[str]) -> dict[str, Position]:
        before = {each: cached.head for each in log_ids if (cached := self._cached.get(each))}
        heads = await self._database.read(lambda db: {each: _head(db, each) for each in log_ids})
        for log_id, head in before.items():
            # If it differs though no append came between, the file was changed from outside.
            if (cached := self._cached.get(log_id)) and cached.head == head != heads[log_id]:
                del self._cached[log_id]
        return heads

    def listen(self, log_id: str, listener: Listener) -> None:
        """No other node can commit. But the log is in use, so its head is worth caching."""
        self._in_use.add(log_id)

    def stop_listening(self, log_id: str) -> None:
        self._in_use.discard(log_id)
        self._cached.pop(log_id, None)

    def _store(self, db: sqlite3.Connection, appends: Sequence[Append]) -> list[Exception | None]:
        """Store each append that follows its log's head, and refuse the rest. Runs on the writing thread."""
        failures: list[Exception | None] = []
        events: list[Row] = []
        receipts: list[Row] = []
        expiry = now_ms() / 1000 + self._key_lifetime_s
        with transaction(db):
            ends = {}
            for (some,) in execute_for(db, _ENDS, [(each.log_id,) for each in appends]):
                ends.update(json.loads(some))
            for each in appends:
                log_id = each.log_id
                head, number = ends[log_id]
                if head != f"{each.after.seq} {each.after.mark}":
                    failures.append(StaleHead(log_id))
                    continue
                failures.append(None)
                # sqlite3 looks for an adapter for bytes, but not for a bytearray.
                for seq, mark, body in each.entries:
                    events.append((log_id, seq, mark, bytearray(body)))
                    head = f"{seq} {mark}"
                for key, (fingerprint, result) in each.receipts.items():
                    number += 1
                    receipts.append((log_id, key, number, expiry, bytearray(fingerprint), bytearray(result)))
                ends[log_id] = head, number
            _insert(db, "events", events)
            _insert(db, "receipts", receipts)
            for log_id, (_, number) in ends.items():
                if number > self._max_keys:
                    db.execute(
                        "DELETE FROM receipts WHERE log_id = ? AND number <= ?",
                        (log_id, number - self._max_keys),
                    )
            if receipts:
                sweep(db, "receipts", len(receipts), self._clock.cutoff_s(self._key_lifetime_s))
        return failures

    def _receipts(self, db: sqlite3.Connection, log_id: str, keys: Collection[str]) -> dict[str, Receipt]:
        rows = db.execute(
            _RECEIPTS, (log_id, json.dumps(list(keys)), self._clock.cutoff_s(self._key_lifetime_s))
        )
        return {key: Receipt(fingerprint, result) for key, fingerprint, result in rows}

    def _cached_head(self, log_id: str, keys: Collection[str]) -> LogHead | None:
        """The head, if it is cached and all the keys are known to be new."""
        cached = self._cached.get(log_id)
        if not cached or (keys and (not cached.keys or cached.keys.may_have_any(keys))):
            return None
        return LogHead(cached.head, {})


def _insert(db: sqlite3.Connection, table: str, rows: list[Row]) -> None:
    """The last value of each row is its large one."""
    for start in range(0, len(rows), MAX_ROWS_PER_STATEMENT):
        some = rows[start : start + MAX_ROWS_PER_STATEMENT]
        if sum([len(row[-1]) for row in some]) <= MAX_BYTES_PER_STATEMENT:
            execute_for(db, f"INSERT INTO {table} {{rows}}", some)
        else:
            db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(some[0]))})", some)


def _head(db: sqlite3.Connection, log_id: str) -> Position:
    query = "SELECT seq, mark FROM events WHERE log_id = ? ORDER BY seq DESC LIMIT 1"
    row = db.execute(query, (log_id,)).fetchone()
    return Position(*row) if row else START


def _require_head(db: sqlite3.Connection, log_id: str, head: Position) -> None:
    if _head(db, log_id) != head:
        raise StaleHead(log_id)


def _require(db: sqlite3.Connection, log_id: str, position: Position) -> None:
    query = "SELECT 1 FROM events WHERE log_id = ? AND seq = ? AND mark = ?"
    if position != START and db.execute(query, (log_id, *position)).fetchone() is None:
        raise history_lost(position.seq)


def _key_filter(db: sqlite3.Connection, log_id: str) -> KeyFilter:
    # As one row, because the thread must win the GIL back for each.
    (keys,) = db.execute("SELECT json_group_array(key) FROM receipts WHERE log_id = ?", (log_id,)).fetchone()
    return KeyFilter(json.loads(keys))
