"""The directory and cursors ports on Redis. Deadlines use Redis's clock, so the nodes' clocks need not agree."""

import math
import secrets
from collections.abc import Collection, Mapping

from thoughtbox_server.storage.ports import PresenceVersion
from thoughtbox_server.storage.redis import keys
from thoughtbox_server.storage.redis.database import RedisDatabase

# Revocations. Other cursors move on reads, which must not wait for replicas, and losing one repeats a notice.
_DURABLE_CURSORS = ("token_serial",)


class RedisDirectory:
    def __init__(self, database: RedisDatabase) -> None:
        self._database = database

    async def get(self, namespace: str, key: str) -> bytes | None:
        values, _ = keys.of_namespace(namespace)
        value = await self._database.call("HGET", values, key)
        return None if value is None else bytes(value)

    async def put(self, namespace: str, key: str, value: bytes) -> None:
        await self._database.run("directory_put", keys.of_namespace(namespace), "HSET", key, value)

    async def claim(self, namespace: str, key: str, value: bytes) -> bytes:
        return bytes(
            await self._database.run("directory_put", keys.of_namespace(namespace), "HSETNX", key, value)
        )

    async def delete(self, namespace: str, key: str) -> None:
        await self._database.run("directory_delete", keys.of_namespace(namespace), key)

    async def scan(
        self, namespace: str, after: str | None, limit: int, *, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        command, first, last = ("ZREVRANGEBYLEX", "+", "-") if reverse else ("ZRANGEBYLEX", "-", "+")
        start = first if after is None else f"({after}"
        found = await self._database.run(
            "directory_scan", keys.of_namespace(namespace), command, start, last, limit
        )
        return [(key.decode(), value) for key, value in found]

    async def put_if_absent_expiring(self, key: str, value: bytes, lifetime_s: float) -> bytes:
        lifetime_ms = math.ceil(1000 * lifetime_s)
        stored = await self._database.call(
            "SET", keys.of_expiring(key), value, "PX", lifetime_ms, "NX", "GET", durable=True
        )
        return value if stored is None else bytes(stored)


class RedisCursors:
    def __init__(self, database: RedisDatabase) -> None:
        self._database = database
        # A node announces changes only. The stamp of its last shows whether Redis still has them all.
        self._stamps: dict[str, bytes] = {}

    async def advance(self, kind: str, values: Mapping[str, int]) -> None:
        if values:
            scored = (each for name, value in values.items() for each in (str(value), name))
            await self._database.call(
                "ZADD", keys.of_cursors(kind), "GT", *scored, durable=kind in _DURABLE_CURSORS
            )

    async def read(self, kind: str, names: Collection[str]) -> dict[str, int]:
        if not (asked := list(names)):
            return {}
        values = await self._database.call("ZMSCORE", keys.of_cursors(kind), *asked)
        return {
            name: int(float(value)) for name, value in zip(asked, values, strict=True) if value is not None
        }

    async def announce(
        self, node_id: str, arrived: Collection[str], left: Collection[str], lifetime_s: float
    ) -> PresenceVersion:
        known, self._stamps[node_id], version = await self._database.run(
            "announce",
            [keys.PRESENCE, keys.PRESENCE_VERSION],
            node_id,
            self._stamps.get(node_id, b""),
            secrets.token_hex(8),
            math.ceil(1000 * lifetime_s),
            len(arrived),
            *arrived,
            *left,
        )
        return PresenceVersion(bool(known), version.decode())

    async def present(self, agent_ids: Collection[str]) -> set[str]:
        return {each.decode() for each in await self._database.run("present", [keys.PRESENCE], *agent_ids)}
