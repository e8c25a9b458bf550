"""Who is connected, and when each agent last made a call. Kept in the cursors, never in a log."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Collection

from thoughtbox_server.clock import Uptime, now_ms
from thoughtbox_server.domain.rules import AgentPresence, PresenceMap
from thoughtbox_server.storage.ports import Cursors

# A node that is silent for this long has died, and its agents are offline.
NODE_LIFETIME_S = 10.0

# While nobody calls, the uptime is stored this many times in a lease. A node that starts is behind by at most that.
UPTIME_WRITES_PER_LEASE = 60

_LAST_CALL = "last_call"
# The uptime at each agent's last call, and under `_NOW` the highest that any node has reached.
_UPTIME, _NOW = "uptime", ""


class Presence:
    """Changes are buffered here and stored by `sync`. This node's own answers include them at once."""

    def __init__(self, cursors: Cursors, lease_s: float) -> None:
        self._uptime = Uptime()
        self._uptime_interval_ms = 1000 * lease_s / UPTIME_WRITES_PER_LEASE
        self._uptime_due_ms = 0.0
        self._cursors = cursors
        self._node_id = str(uuid.uuid4())
        self._connections: Counter[str] = Counter()
        self._unannounced: set[str] = set()
        self._unstored_calls: dict[str, int] = {}
        self._announcing = asyncio.Lock()

    def connect(self, agent_id: str) -> None:
        self._connections[agent_id] += 1
        self._unannounced.add(agent_id)

    def disconnect(self, agent_id: str) -> None:
        self._connections[agent_id] -= 1
        if not self._connections[agent_id]:
            del self._connections[agent_id]
            self._unannounced.add(agent_id)

    def is_connected_here(self, agent_id: str) -> bool:
        return agent_id in self._connections

    def note_call(self, agent_id: str) -> None:
        self._unstored_calls[agent_id] = now_ms()

    async def attendance(self, agent_ids: Collection[str]) -> PresenceMap:
        """Whether each agent is connected to any node, and when it last made a call."""
        # Copied first: a `sync` may store and clear these while the read below, which missed them, is in flight.
        unstored = {each: self._unstored_calls.get(each, 0) for each in agent_ids}
        if self._unannounced:
            await self._announce()
        present, stored, uptimes = await asyncio.gather(
            self._cursors.present(agent_ids),
            self._cursors.read(_LAST_CALL, agent_ids),
            self._cursors.read(_UPTIME, [_NOW, *agent_ids]),
        )
        self._uptime.advance_to(uptimes.get(_NOW, 0))
        now, uptime = now_ms(), self._uptime.ms
        attendance = {}
        for each in agent_ids:
            called_at = uptime if unstored[each] else uptimes.get(each, 0)
            silent_ms = uptime - called_at
            last_call_ms = unstored[each] or stored.get(each, 0)
            # A cursor never goes back, though the clock may have.
            if last_call_ms > now:
                last_call_ms = now - silent_ms
            attendance[each] = AgentPresence(each in present, last_call_ms, silent_ms, called_at)
        return attendance

    async def sync(self) -> str:
        """Store what has changed here. Returns a value that changes when anyone comes or goes, anywhere."""
        version = await self._announce()
        if self._unstored_calls or self._uptime.ms >= self._uptime_due_ms:
            await self._store_calls()
        # Last, so that time in which the store is out of reach does not count.
        self._uptime.tick()
        return version

    async def _store_calls(self) -> None:
        stored = await self._cursors.read(_UPTIME, [_NOW])
        self._uptime.advance_to(stored.get(_NOW, 0))
        calls, uptime = dict(self._unstored_calls), self._uptime.ms
        # A store that nobody has called stays empty, so that it can take a restore.
        if calls or stored:
            await asyncio.gather(
                self._cursors.advance(_LAST_CALL, calls),
                self._cursors.advance(_UPTIME, dict.fromkeys([_NOW, *calls], uptime)),
            )
        self._uptime_due_ms = uptime + self._uptime_interval_ms
        self._unstored_calls = {
            each: moment for each, moment in self._unstored_calls.items() if moment != calls.get(each)
        }

    async def _announce(self) -> str:
        async with self._announcing:
            changed, self._unannounced = self._unannounced, set()
            arrived = {each for each in changed if each in self._connections}
            try:
                announced = await self._cursors.announce(
                    self._node_id, arrived, changed - arrived, NODE_LIFETIME_S
                )
                if not announced.known:
                    changed.update(self._connections)
                    announced = await self._cursors.announce(
                        self._node_id, list(self._connections), (), NODE_LIFETIME_S
                    )
            except BaseException:
                self._unannounced.update(changed, self._connections)
                raise
            return announced.version
