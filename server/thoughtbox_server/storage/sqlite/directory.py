"""The directory and cursors ports on SQLite. Presence stays in memory, since one process serves the file."""

import sqlite3
import time
from collections.abc import Collection, Mapping

from thoughtbox_server.clock import ExpiryClock, now_ms
from thoughtbox_server.storage.ports import PresenceVersion
from thoughtbox_server.storage.sqlite.database import SqliteDatabase
from thoughtbox_server.storage.sqlite.schema import sweep


class SqliteDirectory:
    def __init__(self, database: SqliteDatabase) -> None:
        self._database = database
        self._clock = ExpiryClock()

    async def get(self, namespace: str, key: str) -> bytes | None:
        return await self._database.read(lambda db: _get(db, namespace, key))

    async def put(self, namespace: str, key: str, value: bytes) -> None:
        await self._database.change(
            "INSERT OR REPLACE INTO directory VALUES (?, ?, ?)", namespace, key, value
        )

    async def claim(self, namespace: str, key: str, value: bytes) -> bytes:
        def put_if_free(db: sqlite3.Connection) -> bytes:
            if (stored := _get(db, namespace, key)) is not None:
                return stored
            db.execute("INSERT INTO directory VALUES (?, ?, ?)", (namespace, key, value))
            return value

        return await self._database.write(put_if_free)

    async def delete(self, namespace: str, key: str) -> None:
        await self._database.change("DELETE FROM directory WHERE shelf = ? AND key = ?", namespace, key)

    async def scan(
        self, namespace: str, after: str | None, limit: int, *, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        past = "" if after is None else f"AND key {'<' if reverse else '>'} :after"
        order = "DESC" if reverse else "ASC"
        query = (
            f"SELECT key, value FROM directory WHERE shelf = :shelf {past} ORDER BY key {order} LIMIT :limit"
        )
        values = {"shelf": namespace, "after": after, "limit": limit}
        return await self._database.read(lambda db: db.execute(query, values).fetchall())

    async def put_if_absent_expiring(self, key: str, value: bytes, lifetime_s: float) -> bytes:
        def put_if_absent(db: sqlite3.Connection) -> bytes:
            row = db.execute("SELECT value, expires_at FROM pins WHERE key = ?", (key,)).fetchone()
            if row and not self._clock.has_passed(row[1]):
                return bytes(row[0])
            db.execute(
                "INSERT OR REPLACE INTO pins VALUES (?, ?, ?)", (key, now_ms() / 1000 + lifetime_s, value)
            )
            sweep(db, "pins", 1, self._clock.cutoff_s(lifetime_s))
            return value

        return await self._database.write(put_if_absent)


def _get(db: sqlite3.Connection, namespace: str, key: str) -> bytes | None:
    row = db.execute("SELECT value FROM directory WHERE shelf = ? AND key = ?", (namespace, key)).fetchone()
    return row[0] if row else None


_ADVANCE = """
INSERT INTO cursors VALUES (?, ?, ?)
ON CONFLICT (kind, name) DO UPDATE SET value = max(value, excluded.value)
"""


class SqliteCursors:
    def __init__(self, database: SqliteDatabase) -> None:
        self._database = database
        self._agents_by_node: dict[str, set[str]] = {}
        self._deadlines: dict[str, float] = {}
        self._changes = 0

    async def advance(self, kind: str, values: Mapping[str, int]) -> None:
        rows = [(kind, name, value) for name, value in values.items()]
        await self._database.write(lambda db: db.executemany(_ADVANCE, rows).close())

    async def read(self, kind: str, names: Collection[str]) -> dict[str, int]:
        def read_each(db: sqlite3.Connection) -> dict[str, int]:
            query = "SELECT name, value FROM cursors WHERE kind = ? AND name = ?"
            return dict(row for name in names for row in db.execute(query, (kind, name)))

        return await self._database.read(read_each)

    async def announce(
        self, node_id: str, arrived: Collection[str], left: Collection[str], lifetime_s: float
    ) -> PresenceVersion:
        self._forget_silent_nodes()
        known = node_id in self._deadlines
        self._deadlines[node_id] = time.monotonic() + lifetime_s
        agents = self._agents_by_node.setdefault(node_id, set())
        agents.update(arrived)
        agents.difference_update(left)
        self._changes += bool(arrived or left)
        return PresenceVersion(known, str(self._changes))

    async def present(self, agent_ids: Collection[str]) -> set[str]:
        self._forget_silent_nodes()
        return {each for agents in self._agents_by_node.values() for each in agents.intersection(agent_ids)}

    def _forget_silent_nodes(self) -> None:
        for node_id, deadline in list(self._deadlines.items()):
            if deadline <= time.monotonic():
                del self._deadlines[node_id], self._agents_by_node[node_id]
                self._changes += 1
