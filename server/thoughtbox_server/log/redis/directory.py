"""The directory port on Redis."""

import math

from thoughtbox_server.log.redis import keys
from thoughtbox_server.log.redis.database import Database


class RedisDirectory:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, shelf: str, key: str) -> bytes | None:
        values, _ = keys.of_shelf(shelf)
        value = await self._database.call("HGET", values, key)
        return None if value is None else bytes(value)

    async def put(self, shelf: str, key: str, value: bytes) -> None:
        await self._database.run("shelve", keys.of_shelf(shelf), "HSET", key, value)

    async def claim(self, shelf: str, key: str, value: bytes) -> bytes:
        return bytes(await self._database.run("shelve", keys.of_shelf(shelf), "HSETNX", key, value))

    async def delete(self, shelf: str, key: str) -> None:
        await self._database.run("unshelve", keys.of_shelf(shelf), key)

    async def scan(
        self, shelf: str, after: str | None, limit: int, *, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        command, first, last = ("ZREVRANGEBYLEX", "+", "-") if reverse else ("ZRANGEBYLEX", "-", "+")
        start = first if after is None else f"({after}"
        found = await self._database.run("scan", keys.of_shelf(shelf), command, start, last, limit)
        return [(key.decode(), value) for key, value in found]

    async def pin(self, key: str, value: bytes, lifetime_s: float) -> bytes:
        lifetime_ms = math.ceil(1000 * lifetime_s)
        standing = await self._database.call("SET", keys.of_pin(key), value, "PX", lifetime_ms, "NX", "GET")
        return value if standing is None else bytes(standing)
