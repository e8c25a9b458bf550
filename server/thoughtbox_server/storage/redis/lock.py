"""Nodes write to a log in turn, first come first served. A place in its line lasts only while it is renewed."""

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
from thoughtbox_server.storage.ports import LogHead
from thoughtbox_server.storage.redis import keys
from thoughtbox_server.storage.redis.database import TIMEOUT_S, Database, ScriptCall
from thoughtbox_server.storage.redis.subscriber import Subscriber

# How long a node that has died or stalled can hold up the others.
LEASE_MS = 2000
RENEW_INTERVAL_S = 0.5
# The next in line is called by pub/sub. It also asks, as the call may be lost or the holder dead.
POLL_INTERVAL_S = 0.05
MAX_WAIT_S = 15.0
# A node that is alone on a log keeps the turn after a commit. It starts on it only with time left to finish.
KEEP_MS = 100
USE_KEPT_WITHIN_S = 0.05


class Place(Struct):
    log_id: str
    ticket: str
    has_left: bool = False


class _Kept(Struct):
    ticket: str
    head: Position
    until: float


class WriterLock:
    def __init__(self, database: Database, subscriber: Subscriber) -> None:
        self._database = database
        self._channel = keys.lock_channel(uuid.uuid4().hex)
        self._numbers = itertools.count()
        self._calls: dict[str, asyncio.Event] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self.held: dict[str, Place] = {}
        self._kept: dict[str, _Kept] = {}
        subscriber.add(self._channel, self._hear_call, lambda: None)

    @contextlib.asynccontextmanager
    async def lock(self, log_id: str, receipt_keys: Collection[str]) -> AsyncIterator[Any]:
        """Wait for the turn, and yield what `look` in lua/log.lua sees then."""
        self._kept.pop(log_id, None)
        place = Place(log_id, self._new_ticket())
        is_called = self._calls[place.ticket] = asyncio.Event()
        try:
            seen = await self._wait(place, is_called, receipt_keys)
            self.held[log_id] = place
            yield seen
        finally:
            del self._calls[place.ticket]
            self.leave([place])

    def places_at(
        self, receipt_keys: Mapping[str, Collection[str]]
    ) -> tuple[list[Place], dict[str, LogHead]]:
        """A place at each log, which the caller must `leave`, and the kept turns that need no look."""
        ticket, now = self._new_ticket(), time.monotonic()
        places, turns = [], {}
        for log_id, wanted in receipt_keys.items():
            kept = self._kept.pop(log_id, None)
            places.append(place := Place(log_id, ticket))
            if kept and now < kept.until and not wanted:
                place.ticket, self.held[log_id], turns[log_id] = kept.ticket, place, LogHead(kept.head, {})
        return places, turns

    async def take_if_free(
        self, places: list[Place], receipt_keys: Mapping[str, Collection[str]]
    ) -> dict[str, Any]:
        """What `look` sees in each log whose turn was free. This joins no line."""
        calls: list[ScriptCall] = [
            (keys.of_log(each.log_id), (each.ticket, LEASE_MS, 0, *receipt_keys[each.log_id]))
            for each in places
        ]
        taken = {}
        for place, seen in zip(places, await self._database.run_each("take_turn", calls), strict=True):
            if isinstance(seen, list):
                self.held[place.log_id], taken[place.log_id] = place, seen
            elif not seen:
                place.has_left = True
        return taken

    def leave(self, places: list[Place]) -> None:
        for place in places:
            if self.held.get(place.log_id) is place:
                del self.held[place.log_id]
        if staying := [each for each in places if not each.has_left]:
            # In the background: a caller that Redis has just failed should not wait for it again.
            leaving = self._database.run_in_background(self._run_for("end_turn", staying))
            self._leaving.add(leaving)
            leaving.add_done_callback(self._leaving.discard)

    def keep(self, place: Place, head: Position, asked_at: float) -> None:
        """An append that was sent at `asked_at` has left this node the turn."""
        self._kept[place.log_id] = _Kept(place.ticket, head, asked_at + USE_KEPT_WITHIN_S)

    async def keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(RENEW_INTERVAL_S)
            now = time.monotonic()
            self._kept = {log_id: kept for log_id, kept in self._kept.items() if kept.until > now}
            if self.held:
                await self._run_for("renew_turn", self.held.values())

    async def close(self) -> None:
        if self._leaving:
            await asyncio.wait(self._leaving, timeout=TIMEOUT_S)

    def _new_ticket(self) -> str:
        """It tells the node ahead which channel to call it on."""
        return f"{self._channel} {next(self._numbers)}"

    async def _wait(self, place: Place, is_called: asyncio.Event, receipt_keys: Collection[str]) -> Any:
        log_keys, deadline = keys.of_log(place.log_id), time.monotonic() + MAX_WAIT_S
        while time.monotonic() < deadline:
            is_called.clear()
            if seen := await self._database.run(
                "take_turn", log_keys, place.ticket, LEASE_MS, 1, *receipt_keys
            ):
                return seen
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_INTERVAL_S):
                    await is_called.wait()
        raise Unavailable(f"Other nodes kept the log busy for {MAX_WAIT_S:g} s.", "Retry with the same key.")

    async def _run_for(self, script: str, places: Iterable[Place]) -> None:
        with contextlib.suppress(Unavailable):
            await self._database.run_each(
                script, [(keys.of_log(each.log_id), [each.ticket, LEASE_MS]) for each in places]
            )

    def _hear_call(self, ticket: bytes) -> None:
        if is_called := self._calls.get(ticket.decode(errors="replace")):
            is_called.set()
