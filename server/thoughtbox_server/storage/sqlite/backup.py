"""Backup and restore on SQLite: one transaction reads the whole store, or fills it."""

import asyncio
import contextlib
import sqlite3
import time
from collections.abc import AsyncGenerator, Iterable, Iterator

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.storage.ports import (
    CursorRow,
    DirectoryRow,
    EntryRow,
    ExpiringRow,
    NotEmpty,
    ReceiptRow,
    Row,
)
from thoughtbox_server.storage.sqlite.database import SqliteDatabase

# An entry may be a megabyte.
ROWS_PER_STEP = 64

# This table exists while a restore runs. One that is killed rolls back, and would look like a new, empty store.
_RESTORING = "restoring"
_TABLES = ("events", "receipts", "directory", "pins", "cursors")
_EXPIRY = "CAST(expires_at * 1e6 AS INTEGER)"
_SELECT: dict[type[Row], str] = {
    CursorRow: "SELECT kind, name, value FROM cursors",
    DirectoryRow: "SELECT shelf, key, CAST(value AS BLOB) FROM directory",
    ExpiringRow: f"SELECT key, {_EXPIRY}, value FROM pins WHERE expires_at > :now ORDER BY rowid",
    EntryRow: "SELECT log_id, seq, mark, CAST(body AS BLOB) FROM events ORDER BY log_id, seq",
    ReceiptRow: f"SELECT log_id, key, {_EXPIRY}, fingerprint, result FROM receipts"
    " WHERE expires_at > :now ORDER BY log_id, number",
}
_INSERT: dict[type[Row], str] = {
    CursorRow: "INSERT OR REPLACE INTO cursors VALUES (:kind, :name, :value)",
    DirectoryRow: "INSERT OR REPLACE INTO directory VALUES (:namespace, :key, :value)",
    ExpiringRow: "INSERT OR REPLACE INTO pins VALUES (:key, :expires_at_us / 1e6, :value)",
    EntryRow: "INSERT INTO events VALUES (:log_id, :seq, :mark, :body)",
    ReceiptRow: "INSERT INTO receipts VALUES (:log_id, :key,"
    " (SELECT ifnull(max(number), 0) + 1 FROM receipts WHERE log_id = :log_id),"
    " :expires_at_us / 1e6, :fingerprint, :result)",
}


class SqliteBackupStore:
    def __init__(self, database: SqliteDatabase) -> None:
        self._database = database

    async def dump(self) -> AsyncGenerator[Row, None]:
        with self._database.snapshot() as db:
            steps = _steps(db)
            while rows := await asyncio.to_thread(next, steps, None):
                for row in rows:
                    yield row

    async def load(self, rows: Iterable[Row]) -> None:
        def begin(db: sqlite3.Connection) -> None:
            if any(db.execute(f"SELECT 1 FROM {table}").fetchone() for table in _TABLES):
                raise NotEmpty
            db.execute(f"CREATE TABLE IF NOT EXISTS {_RESTORING} (unused)")

        def end(db: sqlite3.Connection) -> None:
            db.execute(f"DROP TABLE IF EXISTS {_RESTORING}")

        def fill(db: sqlite3.Connection) -> None:
            for row in rows:
                db.execute(_INSERT[type(row)], {name: getattr(row, name) for name in row.__struct_fields__})
            end(db)

        await self._database.write_alone(begin)
        try:
            await self._database.write_alone(fill)
        except Exception:
            with contextlib.suppress(Unavailable):
                await self._database.write_alone(end)
            raise

    async def has_unfinished_load(self) -> bool:
        query = "SELECT 1 FROM sqlite_master WHERE name = ?"
        return bool(await self._database.read(lambda db: db.execute(query, (_RESTORING,)).fetchall()))


def _steps(db: sqlite3.Connection) -> Iterator[list[Row]]:
    for kind, query in _SELECT.items():
        found = db.execute(query, {"now": time.time()})
        while some := found.fetchmany(ROWS_PER_STEP):
            yield [kind(*values) for values in some]
