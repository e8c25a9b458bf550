"""Who is connected, and when each agent last made a call. Kept in the cursors, never in a log."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Collection

from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.rules import AgentPresence, PresenceMap
from thoughtbox_server.storage.ports import Cursors

# A node that is silent for this long has died, and its agents are offline.
NODE_LIFETIME_S = 10.0

_LAST_CALL = "last_call"


class Presence:
    """Changes are buffered here and stored by `sync`. This node's own answers include them at once."""

    def __init__(self, cursors: Cursors) -> None:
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
        present, stored = await asyncio.gather(
            self._cursors.present(agent_ids), self._cursors.read(_LAST_CALL, agent_ids)
        )
        return {
            each: AgentPresence(each in present, max(stored.get(each, 0), unstored[each]))
            for each in agent_ids
        }

    async def sync(self) -> str:
        """Store what has changed here. Returns a value that changes when anyone comes or goes, anywhere."""
        version = await self._announce()
        if calls := dict(self._unstored_calls):
            await self._cursors.advance(_LAST_CALL, calls)
            self._unstored_calls = {
                each: moment for each, moment in self._unstored_calls.items() if moment != calls.get(each)
            }
        return version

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
