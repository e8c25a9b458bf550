"""Nodes write to a log in turn, first come first served. A place in its line lasts only while it is renewed."""

import asyncio
import contextlib
import itertools
import time
import uuid
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field
from typing import Any

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.log.redis import keys
from thoughtbox_server.log.redis.database import TIMEOUT_S, Database
from thoughtbox_server.log.redis.subscriber import Subscriber

# How long a node that has died or stalled can hold up the others.
LEASE_MS = 2000
RENEW_INTERVAL_S = 0.5
# The next in line is called by pub/sub. It also asks, as the call may be lost or the holder dead.
POLL_INTERVAL_S = 0.05
MAX_WAIT_S = 15.0


@dataclass(slots=True)
class Place:
    log_id: str
    ticket: str
    is_called: asyncio.Event = field(default_factory=asyncio.Event)
    has_left: bool = False


class Lines:
    def __init__(self, database: Database, subscriber: Subscriber) -> None:
        self._database = database
        self._channel = keys.turns_channel(uuid.uuid4().hex)
        self._numbers = itertools.count()
        self._places: dict[str, Place] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self.held: dict[str, Place] = {}
        subscriber.add(self._channel, self._hear_call, lambda: None)

    @contextlib.asynccontextmanager
    async def turn(self, log_id: str, receipt_keys: Collection[str]) -> AsyncIterator[Any]:
        """Wait to be first in line, and yield what `look` in lua/log.lua sees then."""
        # The ticket tells the node ahead which channel to call it on.
        place = Place(log_id, f"{self._channel} {next(self._numbers)}")
        self._places[place.ticket] = place
        try:
            seen = await self._wait(place, receipt_keys)
            self.held[log_id] = place
            yield seen
        finally:
            del self._places[place.ticket]
            if self.held.get(log_id) is place:
                del self.held[log_id]
            if not place.has_left:
                # In the background: a caller that Redis has just failed should not wait for it again.
                leaving = self._database.run_beside(self._leave(place))
                self._leaving.add(leaving)
                leaving.add_done_callback(self._leaving.discard)

    async def keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(RENEW_INTERVAL_S)
            await asyncio.gather(*map(self._renew, self.held.values()))

    async def close(self) -> None:
        if self._leaving:
            await asyncio.wait(self._leaving, timeout=TIMEOUT_S)

    async def _wait(self, place: Place, receipt_keys: Collection[str]) -> Any:
        log_keys, deadline = keys.of_log(place.log_id), time.monotonic() + MAX_WAIT_S
        while time.monotonic() < deadline:
            place.is_called.clear()
            if seen := await self._database.run("take_turn", log_keys, place.ticket, LEASE_MS, *receipt_keys):
                return seen
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_INTERVAL_S):
                    await place.is_called.wait()
        raise Unavailable(f"Other nodes kept the log busy for {MAX_WAIT_S:g} s.", "Retry with the same key.")

    async def _renew(self, place: Place) -> None:
        with contextlib.suppress(Unavailable):
            await self._database.run("renew_turn", keys.of_log(place.log_id), place.ticket, LEASE_MS)

    async def _leave(self, place: Place) -> None:
        with contextlib.suppress(Unavailable):
            await self._database.run("end_turn", keys.of_log(place.log_id), place.ticket)

    def _hear_call(self, ticket: bytes) -> None:
        if place := self._places.get(ticket.decode(errors="replace")):
            place.is_called.set()
