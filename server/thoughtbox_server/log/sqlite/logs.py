"""The logs port on SQLite."""

import itertools
import sqlite3
import time
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, nullcontext

from thoughtbox_server.log.ports import (
    START,
    Append,
    Entry,
    Listener,
    Logs,
    Position,
    Receipt,
    StaleHead,
    Turn,
    history_lost,
)
from thoughtbox_server.log.sizes import within_bytes
from thoughtbox_server.log.sqlite.appending import append_each
from thoughtbox_server.log.sqlite.database import Database
from thoughtbox_server.log.sqlite.statements import execute_for

# The cast keeps a row readable, and so checkable, after someone has edited it as text.
_ENTRIES = "SELECT seq, mark, CAST(body AS BLOB) FROM events WHERE log_id = ?"
_RECEIPTS = """
WITH asked (log_id, key) AS ({rows})
SELECT log_id, key, expires_at, fingerprint, result FROM asked CROSS JOIN receipts USING (log_id, key)
"""


class SqliteLogs(Logs):
    def __init__(self, database: Database) -> None:
        self._database = database
        self._in_use: set[str] = set()
        # Of those, the heads that this process wrote last. An append still checks its own against the file.
        self._heads: dict[str, Position] = {}

    @asynccontextmanager
    async def turn(self, log_id: str, keys: Collection[str], *, writing: bool) -> AsyncIterator[Turn]:
        # The folder's lock leaves no other node to wait for.
        yield self._known_turns({log_id: keys}).get(log_id) or await self._database.read(
            lambda db: Turn(_head(db, log_id), _receipts(db, {log_id: keys}).get(log_id, {}))
        )

    def free_turns(self, keys: Mapping[str, Collection[str]]) -> nullcontext[dict[str, Turn]]:
        return nullcontext(self._known_turns(keys))

    async def append_each(self, appends: Sequence[Append]) -> list[Exception | None]:
        for each in appends:
            self._heads.pop(each.log_id, None)
        failures = await self._database.write_jointly(append_each, appends)
        for each, failure in zip(appends, failures, strict=True):
            head = each.entries[-1].position if each.entries else each.after
            if not failure and head.seq and each.log_id in self._in_use:
                self._heads[each.log_id] = head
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
            self._heads.pop(log_id, None)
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
        heads = await self._database.read(lambda db: {each: _head(db, each) for each in log_ids})
        for log_id, head in heads.items():
            if head != self._heads.get(log_id, head):
                del self._heads[log_id]
        return heads

    def listen(self, log_id: str, listener: Listener) -> None:
        """There is no other node to hear from. But the log is in use, so its head is worth remembering."""
        self._in_use.add(log_id)

    def stop_listening(self, log_id: str) -> None:
        self._in_use.discard(log_id)
        self._heads.pop(log_id, None)

    def _known_turns(self, keys: Mapping[str, Collection[str]]) -> dict[str, Turn]:
        heads = self._heads
        keyed = {each: some for each, some in keys.items() if some and each in heads}
        receipts = self._database.glance(lambda db: _receipts(db, keyed)) if keyed else {}
        return {each: Turn(heads[each], receipts.get(each, {})) for each in keys if each in heads}


def _head(db: sqlite3.Connection, log_id: str) -> Position:
    query = "SELECT seq, mark FROM events WHERE log_id = ? ORDER BY seq DESC LIMIT 1"
    row = db.execute(query, (log_id,)).fetchone()
    return Position(*row) if row else START


def _require(db: sqlite3.Connection, log_id: str, position: Position) -> None:
    query = "SELECT 1 FROM events WHERE log_id = ? AND seq = ? AND mark = ?"
    if position != START and db.execute(query, (log_id, *position)).fetchone() is None:
        raise history_lost(position.seq)


def _receipts(db: sqlite3.Connection, keys: Mapping[str, Collection[str]]) -> dict[str, dict[str, Receipt]]:
    found: dict[str, dict[str, Receipt]] = {}
    asked = [(log_id, key) for log_id, some in keys.items() for key in some]
    for log_id, key, expires_at, fingerprint, result in execute_for(db, _RECEIPTS, asked):
        if expires_at > time.time():
            found.setdefault(log_id, {})[key] = Receipt(fingerprint, result)
    return found
