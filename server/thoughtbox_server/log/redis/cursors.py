"""The cursors port on Redis. Deadlines are by Redis's clock, so the nodes' clocks need not agree."""

import math
import secrets
from collections.abc import Collection, Mapping

from thoughtbox_server.log.ports import Roll
from thoughtbox_server.log.redis import keys
from thoughtbox_server.log.redis.database import Database


class RedisCursors:
    def __init__(self, database: Database) -> None:
        self._database = database
        # A node announces changes only. The stamp of its last shows whether Redis still has them all.
        self._stamps: dict[str, bytes] = {}

    async def advance(self, kind: str, values: Mapping[str, int]) -> None:
        if values:
            scored = (each for name, value in values.items() for each in (str(value), name))
            await self._database.call("ZADD", keys.of_cursors(kind), "GT", *scored)

    async def read(self, kind: str, names: Collection[str]) -> dict[str, int]:
        if not (asked := list(names)):
            return {}
        values = await self._database.call("ZMSCORE", keys.of_cursors(kind), *asked)
        return {
            name: int(float(value)) for name, value in zip(asked, values, strict=True) if value is not None
        }

    async def announce(
        self, node_id: str, arrived: Collection[str], left: Collection[str], lifetime_s: float
    ) -> Roll:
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
        return Roll(bool(known), version.decode())

    async def present(self, agent_ids: Collection[str]) -> set[str]:
        return {each.decode() for each in await self._database.run("present", [keys.PRESENCE], *agent_ids)}
