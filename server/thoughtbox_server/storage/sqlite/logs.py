"""The logs port on SQLite.

The writing thread releases the GIL several times in each statement, and must then wait for the event loop to
hand it back. So the head checks, the inserts and the commit, for many logs, are all one INSERT into a view
whose triggers do the work.
"""

import itertools
import json
import sqlite3
import time
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, nullcontext

from msgspec import Struct

from thoughtbox_protocol.limits import KIB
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
    savepoint,
    transaction,
)
from thoughtbox_server.storage.sqlite.schema import sweep_of

# Each number of rows is a statement of its own, which sqlite3 keeps for reuse along with its last values.
MAX_BYTES_PER_STATEMENT = 128 * KIB

_STALE = "stale head"
_APPEND = "INSERT INTO appends {rows}"
_COLUMNS = ("log_id", "head", "seq", "mark", "body", "key", "now", "fingerprint", "result")
_BODY, _RESULT = _COLUMNS.index("body"), _COLUMNS.index("result")
# No value is None or bytes: sqlite3 would look for an adapter for each, which costs more than storing the row.
_NO_HEAD, _NO_ENTRY, _NO_RECEIPT = "", (0, "", b""), ("", 0, "", "")

_CHECK_HEAD = f"""
SELECT RAISE(ABORT, '{_STALE}') WHERE new.head != '' AND new.head != ifnull(
    (SELECT seq || ' ' || mark FROM events WHERE log_id = new.log_id ORDER BY seq DESC LIMIT 1), '0 '
)
"""
# The view and its triggers are temporary, not in the file. A row has an entry or a receipt or both, and each
# append's first row has the head that it expects.
_CREATE = """
CREATE TEMP VIEW appends AS SELECT {columns};

CREATE TEMP TRIGGER add_entry INSTEAD OF INSERT ON appends WHEN new.seq > 0 BEGIN
    {check_head};
    INSERT INTO events VALUES (new.log_id, new.seq, new.mark, new.body);
END;

CREATE TEMP TRIGGER add_no_entry INSTEAD OF INSERT ON appends WHEN new.seq = 0 BEGIN
    {check_head};
END;

CREATE TEMP TRIGGER add_receipt INSTEAD OF INSERT ON appends WHEN new.key != '' BEGIN
    INSERT INTO receipts VALUES (
        new.log_id,
        new.key,
        (SELECT ifnull(max(number), 0) + 1 FROM receipts WHERE log_id = new.log_id),
        new.now + {key_lifetime_s},
        new.fingerprint,
        new.result
    );
    DELETE FROM receipts WHERE log_id = new.log_id
        AND number <= (SELECT max(number) FROM receipts WHERE log_id = new.log_id) - {max_keys};
    {sweep};
END;
"""


def appends_view(key_lifetime_s: float, max_keys: int) -> str:
    """The script that a connection runs before it can `append_each`."""
    columns, sweep = ", ".join(f"NULL AS {each}" for each in _COLUMNS), sweep_of("receipts", now="new.now")
    return _CREATE.format(
        columns=columns, check_head=_CHECK_HEAD, key_lifetime_s=key_lifetime_s, max_keys=max_keys, sweep=sweep
    )


def append_each(db: sqlite3.Connection, appends: Sequence[Append]) -> list[Exception | None]:
    """Store each that follows its log's head, and refuse the rest."""
    if _store(db, appends):
        return [None] * len(appends)
    with transaction(db):
        return [None if _store(db, [each]) else StaleHead(each.log_id) for each in appends]


def _store(db: sqlite3.Connection, appends: Sequence[Append]) -> bool:
    """Store all the appends, or none if one is stale. Returns whether they were stored."""
    rows = _rows_of(appends)
    try:
        if len(rows) <= MAX_ROWS_PER_STATEMENT and _size_of(rows) <= MAX_BYTES_PER_STATEMENT:
            execute_for(db, _APPEND, rows)
        else:
            with transaction(db), savepoint(db):
                _store_in_halves(db, rows)
    except sqlite3.IntegrityError as error:
        if str(error) != _STALE:
            raise
        return False
    return True


def _rows_of(appends: Sequence[Append]) -> list[Row]:
    rows: list[Row] = []
    now = time.time()
    for each in appends:
        head = f"{each.after.seq} {each.after.mark}"
        receipts = _receipt_columns(each.receipts, now) if each.receipts else [_NO_RECEIPT]
        for entry, receipt in itertools.zip_longest(each.entries, receipts):
            seq, mark, body = entry or _NO_ENTRY
            rows.append((each.log_id, head, seq, mark, bytearray(body), *(receipt or _NO_RECEIPT)))
            head = _NO_HEAD
    return rows


def _receipt_columns(receipts: Mapping[str, Receipt], now: float) -> list[Row]:
    return [(key, now, bytearray(each.fingerprint), bytearray(each.result)) for key, each in receipts.items()]


def _size_of(rows: list[Row]) -> int:
    return sum([len(row[_BODY]) + len(row[_RESULT]) for row in rows])


def _store_in_halves(db: sqlite3.Connection, rows: list[Row]) -> None:
    if len(rows) == 1 or _size_of(rows) <= MAX_BYTES_PER_STATEMENT:
        execute_for(db, _APPEND, rows)
    else:
        _store_in_halves(db, rows[: len(rows) // 2])
        _store_in_halves(db, rows[len(rows) // 2 :])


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
    def __init__(self, database: SqliteDatabase, max_keys: int) -> None:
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
            lambda db: LogHead(_head(db, log_id), _receipts(db, log_id, keys) if keys else {})
        )

    def lock_available(self, keys: Mapping[str, Collection[str]]) -> nullcontext[dict[str, LogHead]]:
        return nullcontext({each: head for each in keys if (head := self._cached_head(each, keys[each]))})

    async def append_each(self, appends: Sequence[Append]) -> list[Exception | None]:
        # Put back only on success, since a failed append may have been stored all the same.
        taken = [self._cached.pop(each.log_id, _Cached(START)) for each in appends]
        failures = await self._database.write_batched(append_each, appends)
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

    def _cached_head(self, log_id: str, keys: Collection[str]) -> LogHead | None:
        """The head, if it is cached and all the keys are known to be new."""
        cached = self._cached.get(log_id)
        if not cached or (keys and (not cached.keys or cached.keys.may_have_any(keys))):
            return None
        return LogHead(cached.head, {})


def _head(db: sqlite3.Connection, log_id: str) -> Position:
    query = "SELECT seq, mark FROM events WHERE log_id = ? ORDER BY seq DESC LIMIT 1"
    row = db.execute(query, (log_id,)).fetchone()
    return Position(*row) if row else START


def _require(db: sqlite3.Connection, log_id: str, position: Position) -> None:
    query = "SELECT 1 FROM events WHERE log_id = ? AND seq = ? AND mark = ?"
    if position != START and db.execute(query, (log_id, *position)).fetchone() is None:
        raise history_lost(position.seq)


def _receipts(db: sqlite3.Connection, log_id: str, keys: Collection[str]) -> dict[str, Receipt]:
    rows = db.execute(_RECEIPTS, (log_id, json.dumps(list(keys)), time.time()))
    return {key: Receipt(fingerprint, result) for key, fingerprint, result in rows}


def _key_filter(db: sqlite3.Connection, log_id: str) -> KeyFilter:
    # As one row, because the thread must win the GIL back for each.
    (keys,) = db.execute("SELECT json_group_array(key) FROM receipts WHERE log_id = ?", (log_id,)).fetchone()
    return KeyFilter(json.loads(keys))
