"""The lock that lets one node at a time write to a log. Waiting nodes get it first come, first served.

Both the lock and a position in its queue are leases, which lapse unless they are renewed. The Redis side is
lua/lock.lua.
"""

import asyncio
import contextlib
import itertools
import time
import uuid
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from typing import Any

from msgspec import Struct

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.domain.position import Position
from thoughtbox_server.storage.key_filter import KeyFilter
from thoughtbox_server.storage.ports import LogHead
from thoughtbox_server.storage.redis import keys
from thoughtbox_server.storage.redis.database import TIMEOUT_S, RedisDatabase, ScriptCall
from thoughtbox_server.storage.redis.subscriber import Subscriber

# How long a node that has died or stalled can hold up the others.
LEASE_MS = 2000
RENEW_INTERVAL_S = 0.5
# The next waiter is woken by pub/sub. It also polls, as the message may be lost or the holder dead.
POLL_INTERVAL_S = 0.05
MAX_WAIT_S = 15.0
# A node that is alone on a log keeps the lock after a commit, and reuses it only with time left to finish.
KEEP_MS = 100
USE_KEPT_WITHIN_S = 0.05


class Ticket(Struct):
    """One request for one log's lock. `is_released` means that Redis no longer has it, as holder or waiter."""

    log_id: str
    id: str
    is_released: bool = False


class _KeptLock(Struct):
    """A lock that this node kept after a commit, and the head and keys that the commit left."""

    ticket_id: str
    head: Position
    keys: KeyFilter
    until: float


class WriterLock:
    """This node's side of the writer locks of all logs."""

    def __init__(self, database: RedisDatabase, subscriber: Subscriber) -> None:
        self._database = database
        self._channel = keys.lock_channel(uuid.uuid4().hex)
        self._numbers = itertools.count()
        self._wakeups: dict[str, asyncio.Event] = {}
        self._releasing: set[asyncio.Task[None]] = set()
        self.held: dict[str, Ticket] = {}
        self._kept: dict[str, _KeptLock] = {}
        subscriber.add(self._channel, self._on_wakeup, lambda: None)

    @contextlib.asynccontextmanager
    async def lock(self, log_id: str, receipt_keys: Collection[str]) -> AsyncIterator[Any]:
        """Wait for the lock, and yield the reply of `read_head` in lua/log.lua."""
        self._kept.pop(log_id, None)
        ticket = Ticket(log_id, self._new_ticket_id())
        wakeup = self._wakeups[ticket.id] = asyncio.Event()
        try:
            reply = await self._wait(ticket, wakeup, receipt_keys)
            self.held[log_id] = ticket
            yield reply
        finally:
            del self._wakeups[ticket.id]
            self.release([ticket])

    def tickets_for(
        self, receipt_keys: Mapping[str, Collection[str]]
    ) -> tuple[list[Ticket], dict[str, LogHead]]:
        """A ticket for each log, which the caller must `release`, and the heads of the logs whose lock was kept
        and whose keys are all new.
        """
        ticket_id, now = self._new_ticket_id(), time.monotonic()
        tickets, heads = [], {}
        for log_id, wanted in receipt_keys.items():
            kept = self._kept.pop(log_id, None)
            tickets.append(ticket := Ticket(log_id, ticket_id))
            if kept and now < kept.until and not kept.keys.may_have_any(wanted):
                ticket.id, self.held[log_id], heads[log_id] = kept.ticket_id, ticket, LogHead(kept.head, {})
        return tickets, heads

    async def acquire_if_free(
        self, tickets: list[Ticket], receipt_keys: Mapping[str, Collection[str]]
    ) -> dict[str, Any]:
        """Take the locks that are free, without queueing, and return the reply of `read_head` for each."""
        calls: list[ScriptCall] = [
            (keys.of_log(each.log_id), (each.id, LEASE_MS, 0, *receipt_keys[each.log_id])) for each in tickets
        ]
        taken = {}
        for ticket, reply in zip(tickets, await self._database.run_each("acquire_lock", calls), strict=True):
            if isinstance(reply, list):
                self.held[ticket.log_id], taken[ticket.log_id] = ticket, reply
            elif not reply:
                ticket.is_released = True
        return taken

    def release(self, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            if self.held.get(ticket.log_id) is ticket:
                del self.held[ticket.log_id]
        if unreleased := [each for each in tickets if not each.is_released]:
            # In the background: a caller that Redis has just failed should not wait for it again.
            releasing = self._database.run_in_background(self._run_for("release_lock", unreleased))
            self._releasing.add(releasing)
            releasing.add_done_callback(self._releasing.discard)

    def keep(self, ticket: Ticket, head: Position, known: KeyFilter, sent_at: float) -> None:
        """Note that an append, sent at `sent_at`, left this node holding the lock. `known` has all the log's keys."""
        self._kept[ticket.log_id] = _KeptLock(ticket.id, head, known, sent_at + USE_KEPT_WITHIN_S)

    async def keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(RENEW_INTERVAL_S)
            now = time.monotonic()
            self._kept = {log_id: kept for log_id, kept in self._kept.items() if kept.until > now}
            if self.held:
                await self._run_for("renew_lock", self.held.values())

    async def close(self) -> None:
        if self._releasing:
            await asyncio.wait(self._releasing, timeout=TIMEOUT_S)

    def _new_ticket_id(self) -> str:
        """The id starts with this node's channel, so that whoever releases the lock can wake this node."""
        return f"{self._channel} {next(self._numbers)}"

    async def _wait(self, ticket: Ticket, wakeup: asyncio.Event, receipt_keys: Collection[str]) -> Any:
        log_keys, deadline = keys.of_log(ticket.log_id), time.monotonic() + MAX_WAIT_S
        while time.monotonic() < deadline:
            wakeup.clear()
            if reply := await self._database.run(
                "acquire_lock", log_keys, ticket.id, LEASE_MS, 1, *receipt_keys
            ):
                return reply
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_INTERVAL_S):
                    await wakeup.wait()
        raise Unavailable(f"Other nodes kept the log busy for {MAX_WAIT_S:g} s.", "Retry with the same key.")

    async def _run_for(self, script: str, tickets: Iterable[Ticket]) -> None:
        with contextlib.suppress(Unavailable):
            await self._database.run_each(
                script, [(keys.of_log(each.log_id), [each.id, LEASE_MS]) for each in tickets]
            )

    def _on_wakeup(self, ticket_id: bytes) -> None:
        if wakeup := self._wakeups.get(ticket_id.decode(errors="replace")):
            wakeup.set()
