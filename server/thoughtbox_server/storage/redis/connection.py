"""One pipelined connection that all of a node's commands share.

Redis syncs once for all the commands that it reads together, where a pool would give each its own round trip.
redis-py opens the connection, and so handles TLS, login and Sentinel. Replies are then parsed here, because
redis-py's reader would wake a task for each.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import hiredis
from redis.asyncio.connection import Connection
from redis.exceptions import InvalidResponse, ReadOnlyError, RedisError, ResponseError

from thoughtbox_server.storage.redis.internals import parse_error, transport_of
from thoughtbox_server.storage.worker_thread import settle

Argument = bytes | str | int
RedisCommand = tuple[Argument, ...]
HostPort = tuple[str, int]

CHECK_INTERVAL_S = 0.25

_NOT_YET = object()


class MultiplexedConnection(asyncio.Protocol):
    """Closes for good at its first failure. A command whose reply was lost may have run, so none is resent."""

    def __init__(
        self, connection: Connection, is_to_primary: Callable[[Connection], bool], timeout_s: float
    ) -> None:
        self._connection = connection
        self._is_to_primary = is_to_primary
        self._timeout_s = timeout_s
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport | None = None
        self._reader = hiredis.Reader(
            protocolError=InvalidResponse, replyError=parse_error, notEnoughData=_NOT_YET
        )
        # Each caller waits for its replies, so the callers bound these.
        self._unsent: list[bytes] = []
        self._unanswered: deque[tuple[asyncio.Future[list[Any]], int]] = deque()
        self._replies: list[Any] = []
        self._silent_since = time.monotonic()
        self._ended: asyncio.Future[None] = self._loop.create_future()

    @property
    def is_open(self) -> bool:
        return not self._ended.done()

    @property
    def address(self) -> HostPort:
        """Under Sentinel, this is known only once it has connected."""
        return self._connection.host, self._connection.port

    def send(self, commands: Sequence[RedisCommand]) -> asyncio.Future[list[Any]]:
        """Send commands, and return a future for their replies. A refused command's reply is a ResponseError."""
        # A list, so that a command which cannot be packed leaves none behind to take another's reply.
        self._unsent += [hiredis.pack_command(each) for each in commands]  # type: ignore[arg-type]
        if not self._unanswered:
            self._silent_since = time.monotonic()
        replies: asyncio.Future[list[Any]] = self._loop.create_future()
        self._unanswered.append((replies, len(commands)))
        self._write()
        return replies

    def retire(self) -> None:
        self._fail(ConnectionError("the connection was lost"))

    async def run(self) -> None:
        """Connect, and serve until a failure, which every unanswered command then receives."""
        try:
            async with asyncio.timeout(self._timeout_s):
                await self._connection.connect()  # type: ignore[no-untyped-call]
            self._transport = transport_of(self._connection)
            self._transport.set_protocol(self)
            self._write()
            await self._watch()
        except Exception as error:
            self._fail(error)
        finally:
            self._fail(ConnectionError("the connection was closed"))
            if self._transport:
                # Closing would first send what is buffered, to a Redis that may never read it.
                self._transport.abort()
            await self._connection.disconnect(nowait=True)

    def data_received(self, data: bytes) -> None:
        self._silent_since = time.monotonic()
        try:
            self._reader.feed(data)
            while self.is_open and (reply := self._reader.gets()) is not _NOT_YET:
                if isinstance(reply, RedisError) and _ends_connection(reply):
                    raise reply
                self._replies.append(reply)
                if len(self._replies) == self._unanswered[0][1]:
                    replies, self._replies = self._replies, []
                    settle(self._unanswered.popleft()[0], replies, None)
        except Exception as error:
            self._fail(error)

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(exc or ConnectionError("the connection was closed"))

    def _write(self) -> None:
        if not (self._transport and self._unsent and self.is_open):
            return
        if self._transport.is_closing():
            self.retire()
        elif not self._is_to_primary(self._connection):
            self._fail(ConnectionError("another server has become the primary"))
        else:
            self._transport.write(b"".join(self._unsent))
            self._unsent.clear()

    def _fail(self, fault: Exception) -> None:
        if not self.is_open:
            return
        # Callers expect only these kinds.
        if not isinstance(fault, RedisError | OSError):
            fault = ConnectionError(f"the connection failed with {type(fault).__name__}")
        self._ended.set_result(None)
        while self._unanswered:
            settle(self._unanswered.popleft()[0], None, fault)

    async def _watch(self) -> None:
        # Two checks in a row, since after a stall of this node's own the replies have yet to be read.
        was_late = False
        while self.is_open:
            await asyncio.wait([self._ended], timeout=CHECK_INTERVAL_S)
            silence_s = time.monotonic() - self._silent_since if self._unanswered else 0
            is_late = silence_s > self._timeout_s - 2 * CHECK_INTERVAL_S
            if was_late and is_late:
                raise TimeoutError
            was_late = is_late


def _ends_connection(error: RedisError) -> bool:
    """A primary that has become a replica must be left, so that the next connection finds the new one."""
    return isinstance(error, ReadOnlyError) or not isinstance(error, ResponseError)
