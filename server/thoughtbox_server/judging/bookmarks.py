"""How far each log's claims have been judged. There is no work queue: whatever follows a bookmark is pending."""

import asyncio
import hashlib
import uuid
from collections.abc import AsyncIterator

import msgspec

from thoughtbox_protocol.limits import DEFAULT_PAGE_ITEMS
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.state import State
from thoughtbox_server.storage.ports import Stores

# A node that dies in mid-step holds up its log for this long, beyond the time that a request may take.
STEP_LEASE_S = 15.0

_NAMESPACE = "judged"


class Bookmark(msgspec.Struct, frozen=True):
    """An offset in the ledger's group changes, with the key found there. `head` is the log's head when nothing was left
    to judge.
    """

    count: int
    key: str
    head: Position = START

    @classmethod
    def at(cls, state: State, count: int) -> "Bookmark":
        return cls(count, state.claims.ledger.group_change_key(count))

    def fits(self, state: State) -> bool:
        """Whether the log still has this key at this offset. It may not after a restore or a loss of history."""
        return self.key == state.claims.ledger.group_change_key(self.count)


class Bookmarks:
    """The stored bookmarks, and the leases that keep two nodes from judging the same claims."""

    def __init__(self, stores: Stores, lease_s: float, *, is_shared: bool) -> None:
        self._lease_s = lease_s
        self._directory = stores.directory
        self._logs = stores.logs
        self._is_shared = is_shared
        self._node_id = uuid.uuid4().bytes

    async def begin(self, log_id: str, bookmark: Bookmark) -> Bookmark:
        """Store the bookmark unless the log has one, and return whichever is stored."""
        return _decoded(await self._directory.claim(_NAMESPACE, log_id, msgspec.json.encode(bookmark)))

    async def read(self, log_id: str) -> Bookmark | None:
        stored = await self._directory.get(_NAMESPACE, log_id)
        return None if stored is None else _decoded(stored)

    async def move(self, log_id: str, bookmark: Bookmark) -> None:
        await self._directory.put(_NAMESPACE, log_id, msgspec.json.encode(bookmark))

    async def erase(self, log_id: str) -> None:
        await self._directory.delete(_NAMESPACE, log_id)

    async def take_step(self, log_id: str, bookmark: Bookmark) -> bool:
        """Try to take the lease on the step after `bookmark`. It needs no release, since the next step has its own."""
        if not self._is_shared:
            return True
        step = hashlib.sha256(msgspec.json.encode((log_id, bookmark))).hexdigest()
        holder = await self._directory.put_if_absent_expiring(f"judging {step}", self._node_id, self._lease_s)
        return holder == self._node_id and await self.read(log_id) == bookmark

    async def finish_step(self, log_id: str, before: Bookmark, after: Bookmark) -> None:
        """A step may outlast its lease, and must not undo what another node has done since."""
        if not self._is_shared or await self.read(log_id) == before:
            await self.move(log_id, after)

    async def behind(self, pause_s: float) -> AsyncIterator[tuple[str, Bookmark]]:
        """The logs that have moved since they were last caught up with. It pauses between pages."""
        after = None
        while page := dict(await self._directory.scan(_NAMESPACE, after, DEFAULT_PAGE_ITEMS)):
            for log_id, head in (await self._logs.heads(list(page))).items():
                if (bookmark := _decoded(page[log_id])).head != head:
                    yield log_id, bookmark
            if len(page) < DEFAULT_PAGE_ITEMS:
                return
            after = next(reversed(page))
            await asyncio.sleep(pause_s)


def _decoded(stored: bytes) -> Bookmark:
    return msgspec.json.decode(stored, type=Bookmark)
