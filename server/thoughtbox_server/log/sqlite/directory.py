"""The directory port on SQLite."""

import sqlite3
import time

from thoughtbox_server.log.sqlite.database import Database
from thoughtbox_server.log.sqlite.schema import sweep_of


class SqliteDirectory:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, shelf: str, key: str) -> bytes | None:
        return await self._database.read(lambda db: _get(db, shelf, key))

    async def put(self, shelf: str, key: str, value: bytes) -> None:
        await self._database.change("INSERT OR REPLACE INTO directory VALUES (?, ?, ?)", shelf, key, value)

    async def claim(self, shelf: str, key: str, value: bytes) -> bytes:
        def put_if_free(db: sqlite3.Connection) -> bytes:
            if (standing := _get(db, shelf, key)) is not None:
                return standing
            db.execute("INSERT INTO directory VALUES (?, ?, ?)", (shelf, key, value))
            return value

        return await self._database.write(put_if_free)

    async def delete(self, shelf: str, key: str) -> None:
        await self._database.change("DELETE FROM directory WHERE shelf = ? AND key = ?", shelf, key)

    async def scan(
        self, shelf: str, after: str | None, limit: int, *, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        past = "" if after is None else f"AND key {'<' if reverse else '>'} :after"
        order = "DESC" if reverse else "ASC"
        query = (
            f"SELECT key, value FROM directory WHERE shelf = :shelf {past} ORDER BY key {order} LIMIT :limit"
        )
        values = {"shelf": shelf, "after": after, "limit": limit}
        return await self._database.read(lambda db: db.execute(query, values).fetchall())

    async def pin(self, key: str, value: bytes, lifetime_s: float) -> bytes:
        def pin_if_free(db: sqlite3.Connection) -> bytes:
            now = time.time()
            row = db.execute("SELECT value FROM pins WHERE key = ? AND expires_at > ?", (key, now)).fetchone()
            if row:
                return bytes(row[0])
            db.execute("INSERT OR REPLACE INTO pins VALUES (?, ?, ?)", (key, now + lifetime_s, value))
            db.execute(sweep_of("pins", now="?"), (now,))
            return value

        return await self._database.write(pin_if_free)


def _get(db: sqlite3.Connection, shelf: str, key: str) -> bytes | None:
    row = db.execute("SELECT value FROM directory WHERE shelf = ? AND key = ?", (shelf, key)).fetchone()
    return row[0] if row else None
