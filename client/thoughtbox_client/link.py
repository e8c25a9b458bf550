"""A connection that reconnects and fails over by itself, and requests that are retried across it."""

import asyncio
import itertools
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from thoughtbox_client.backoff import MAX_DELAY_S, delays
from thoughtbox_client.connection import OPEN_TIMEOUT_S, Connection, ConnectionLost, OnPush
from thoughtbox_protocol.errors import RateLimited, ThoughtboxError, Unavailable
from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_protocol.operations.identity import Hello

R = TypeVar("R", bound=Result)

# These apply only where there is another node to move to.
FIRST_OPEN_TIMEOUT_S = 2.0
MAX_UNAVAILABLE_S = 1.0
QUIET_S = 5.0
CHECK_TIMEOUT_S = 2.0

logger = logging.getLogger("thoughtbox_client")


class Link:
    """`greet` runs on each new connection before any request does. `on_end` is called when it closes for good."""

    def __init__(
        self,
        urls: list[str],
        greet: Callable[[Connection], Awaitable[None]],
        on_push: OnPush,
        on_end: Callable[[Exception | None], None],
    ) -> None:
        # Clients that are given the same list spread over its nodes, and do so again when one fails.
        self._urls = random.sample(urls, len(urls))
        self._greet = greet
        self._on_push = on_push
        self._on_end = on_end
        self._connection: Connection | None = None
        self._changed = asyncio.Event()
        self._reconnect_task: asyncio.Task[None] | None = None
        self._end: Exception | None = None
        self.last_failure = "The server did not answer."

    @property
    def is_up(self) -> bool:
        return self._connection is not None and not self._connection.ended.done()

    async def connection(self) -> Connection:
        if self._reconnect_task is None and self._end is None:
            self._reconnect_task = asyncio.create_task(self._keep_connected())
        while self._end is None:
            if self._connection and self.is_up:
                return self._connection
            self._changed.clear()
            await self._changed.wait()
        raise self._end

    async def request(self, args: Operation[R], on_result: Callable[[R], None] | None = None) -> R:
        """Send `args` until there is a definite answer. The caller bounds the time."""
        pauses = delays()
        failing: Connection | None = None
        failing_since = 0.0
        while True:
            connection = await self.connection()
            try:
                return await connection.request(args, on_result)
            except ConnectionLost:
                await asyncio.wait([connection.ended])
            except (Unavailable, RateLimited) as error:
                self.last_failure = error.message
                if isinstance(error, RateLimited) or len(self._urls) == 1:
                    failing = None
                elif connection is not failing:
                    failing, failing_since = connection, time.monotonic()
                elif time.monotonic() - failing_since >= MAX_UNAVAILABLE_S:
                    await connection.close()
                    pauses = delays()
                await asyncio.sleep(max(error.details.get("retryAfter", 0), next(pauses)))

    async def close(self) -> None:
        self._finish(None)
        if self._reconnect_task:
            self._reconnect_task.cancel()
            await asyncio.wait([self._reconnect_task])

    async def _keep_connected(self) -> None:
        pauses, failures, count = delays(), 0, len(self._urls)
        for url in itertools.cycle(self._urls):
            open_timeout_s = FIRST_OPEN_TIMEOUT_S if count > 1 and failures < count else OPEN_TIMEOUT_S
            try:
                # A server that accepts and then drops us at once is backed off from like one that is down.
                if await self._hold_connection(url, open_timeout_s) > MAX_DELAY_S:
                    pauses, failures = delays(), 0
            except (Unavailable, RateLimited) as error:
                self.last_failure = f"{url}: {error.message}"
            except Exception as error:
                self._finish(error)
                return
            logger.info("Not connected to %s; trying again", url)
            failures += 1
            if failures % count == 0:
                await asyncio.sleep(next(pauses))

    async def _hold_connection(self, url: str, open_timeout_s: float) -> float:
        """Returns how many seconds the connection lasted."""
        connection = await Connection.open(url, self._on_push, open_timeout_s)
        try:
            await self._greet(connection)
            began = time.monotonic()
            self._connection = connection
            self._changed.set()
            if len(self._urls) > 1:
                await _wait_for_failure(url, connection)
            else:
                await asyncio.shield(connection.ended)
            return time.monotonic() - began
        finally:
            self._connection = None
            await connection.close()

    def _finish(self, error: Exception | None) -> None:
        if self._end is None:
            self._end = error or RuntimeError("This client is closed. Make a new one.")
            self._changed.set()
            self._on_end(error)


async def _wait_for_failure(url: str, connection: Connection) -> None:
    """To a client that only listens, a node that has stalled or lost its store looks like a quiet workspace."""
    while not connection.ended.done():
        frames_read = connection.frames_read
        await asyncio.wait([connection.ended], timeout=QUIET_S)
        is_quiet = connection.frames_read == frames_read and not connection.ended.done()
        if is_quiet and not await _is_serving(url, connection):
            break
    if connection.ended.done():
        connection.ended.result()


async def _is_serving(url: str, connection: Connection) -> bool:
    check = asyncio.create_task(_answers_hello(connection))
    try:
        while True:
            await asyncio.wait([check], timeout=CHECK_TIMEOUT_S)
            if check.done():
                return check.result()
            # The check may only be queued behind a slow call, which another node would have to start over.
            if not await _answers_on_new_connection(url):
                return False
    finally:
        check.cancel()


async def _answers_hello(connection: Connection) -> bool:
    """A bare `hello` reads the store, but changes no identity and renews no lease."""
    try:
        await connection.request(Hello())
    except ThoughtboxError as error:
        return not isinstance(error, Unavailable)
    return True


async def _answers_on_new_connection(url: str) -> bool:
    try:
        async with asyncio.timeout(OPEN_TIMEOUT_S):
            probe = await Connection.open(url, lambda frame, size_bytes: None, FIRST_OPEN_TIMEOUT_S)
            try:
                return await _answers_hello(probe)
            finally:
                await probe.close()
    except (ThoughtboxError, TimeoutError) as error:
        return not isinstance(error, Unavailable | TimeoutError)
