"""One connection that all of a node's commands share.

Those of one pass of the event loop go in one write, and Redis syncs once for all that it reads together. A pool
would give each its own round trip.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import hiredis
from redis.asyncio.connection import Connection
from redis.exceptions import RedisError, ResponseError

from thoughtbox_server.log.futures import settle

Argument = bytes | str | int

CHECK_INTERVAL_S = 0.25


class Pipe:
    """It lasts until its first fault. A command whose reply was lost may have run, so none is sent twice."""

    def __init__(
        self, connection: Connection, is_to_primary: Callable[[Connection], bool], patience_s: float
    ) -> None:
        self.is_open = True
        self._connection = connection
        self._is_to_primary = is_to_primary
        self._patience_s = patience_s
        self._loop = asyncio.get_running_loop()
        # Each caller waits for its reply, so the callers bound both.
        self._unsent: list[bytes] = []
        self._unanswered: deque[asyncio.Future[Any]] = deque()
        self._stirred = asyncio.Event()
        self._silent_since = time.monotonic()

    def send(self, *command: Argument) -> asyncio.Future[Any]:
        self._unsent.append(hiredis.pack_command(command))  # type: ignore[arg-type]
        if not self._unanswered:
            self._silent_since = time.monotonic()
        self._unanswered.append(reply := self._loop.create_future())
        self._stirred.set()
        return reply

    def retire(self) -> None:
        self.is_open = False
        self._stirred.set()

    async def flow(self) -> None:
        """Carry commands until there is a fault, and hand that to each that is unanswered."""
        fault: BaseException = ConnectionError("the connection was closed")
        try:
            async with asyncio.timeout(self._patience_s):
                await self._connection.connect()  # type: ignore[no-untyped-call]
            async with asyncio.TaskGroup() as all_three:
                for part in (self._write, self._read, self._watch):
                    all_three.create_task(part())
        except* Exception as failed:
            # Callers expect only these kinds. uvloop, for one, reports a closed socket as RuntimeError.
            fault = failed.exceptions[0]
            if not isinstance(fault, RedisError | OSError):
                fault = ConnectionError(f"the connection failed with {type(fault).__name__}")
        finally:
            self.is_open = False
            for reply in self._unanswered:
                settle(reply, None, fault)
            await self._connection.disconnect(nowait=True)

    async def _write(self) -> None:
        while await self._stirred.wait():
            self._stirred.clear()
            # redis-py would connect again by itself, and the replies would then go to the wrong callers.
            if not (self.is_open and self._connection.is_connected):
                raise ConnectionError("the connection was lost")
            if not self._is_to_primary(self._connection):
                raise ConnectionError("another server has become the primary")
            unsent, self._unsent = self._unsent, []
            await self._connection.send_packed_command(b"".join(unsent), check_health=False)

    async def _read(self) -> None:
        while True:
            try:
                answer, refusal = await self._connection.read_response(), None
            except ResponseError as error:
                answer, refusal = None, error
            self._silent_since = time.monotonic()
            settle(self._unanswered.popleft(), answer, refusal)

    async def _watch(self) -> None:
        # Two checks in a row, since after a stall of this node's own the replies have yet to be read.
        was_late = False
        while True:
            await asyncio.sleep(CHECK_INTERVAL_S)
            silence_s = time.monotonic() - self._silent_since if self._unanswered else 0
            is_late = silence_s > self._patience_s - 2 * CHECK_INTERVAL_S
            if was_late and is_late:
                raise TimeoutError
            was_late = is_late
