"""Long polls: calls that wait for new events."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple

from thoughtbox_protocol.operation import Result
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.streams.feed import Feed

# However busy its logs are, a long poll reads them no more often than this.
MIN_INTERVAL_S = 0.02


class LongPoll(NamedTuple):
    """An answer that may take long. It holds up no later request, and is cancelled if the connection ends."""

    wait: Callable[[], Coroutine[Any, Any, Result]]


class Watch:
    """Wakes a long poll when any of its logs has a new event."""

    def __init__(self, writers: LogWriters, timeout_s: float) -> None:
        self._writers = writers
        self._feeds: dict[str, Feed] = {}
        self._moved = asyncio.Event()
        self._now = asyncio.get_running_loop().time
        self._deadline = self._now() + timeout_s
        self._woke_at = 0.0

    @property
    def has_time(self) -> bool:
        return self._now() < self._deadline

    def add(self, log_id: str) -> None:
        """Add a log before reading it, so that nothing can happen unseen in between."""
        feed = self._feeds[log_id] = self._writers[log_id].feed
        feed.readers.add(self)

    async def sleep(self, at_most_s: float) -> None:
        """Wait for an event, for `at_most_s`, or until the deadline, whichever comes first."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(min(self._deadline, self._now() + at_most_s)):
                await self._moved.wait()
                await asyncio.sleep(self._woke_at + MIN_INTERVAL_S - self._now())
        self._woke_at = self._now()
        self._moved.clear()

    def close(self) -> None:
        for feed in self._feeds.values():
            feed.readers.discard(self)

    def wake(self) -> None:
        self._moved.set()

    def on_presence(self, changes: Mapping[str, bool]) -> None:
        """Nothing that a call waits for depends on who is connected."""
