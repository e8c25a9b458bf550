"""Everything that relies on private names of uvicorn or websockets. Check this file when upgrading either.

It holds graceful shutdown, a timeout on unfinished HTTP requests, and a fast path for WebSocket frames. The fast
path reads and writes frames without waking the socket's task, which costs more than the system call does. Under
another ASGI server, or while a socket is busy, the same frames go through ASGI.
"""

import asyncio
import contextlib
import functools
import signal
import socket
import struct
import time
from collections.abc import Awaitable, Callable, Iterator

import uvicorn
from starlette.types import Scope
from uvicorn.loops.auto import auto_loop_factory
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame, apply_mask  # type: ignore[attr-defined]
from websockets.protocol import OPEN

from thoughtbox_server.transport import http_limits

_EXTENSION = "thoughtbox.direct"

# RFC 6455, section 5.2.
_FINAL_TEXT, _FINAL_BINARY, _MASKED = 0x81, 0x82, 0x80
_TWO_BYTE_SIZE, _EIGHT_BYTE_SIZE = 126, 127
_MASK_BYTES = 4


def loop_factory() -> Callable[[], asyncio.AbstractEventLoop]:
    """The event loop that uvicorn would choose: uvloop where it is installed."""
    return auto_loop_factory()


class GracefulServer(uvicorn.Server):
    """A uvicorn server that runs `drain` before it closes any connection, and returns normally after a signal."""

    def __init__(
        self,
        config: uvicorn.Config,
        on_started: Callable[[], None],
        drain: Callable[[], Awaitable[None]],
        close_timeout_s: float,
    ) -> None:
        super().__init__(config)
        self._on_started = on_started
        self._drain = drain
        self._close_timeout_s = close_timeout_s

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_started()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn would close each WebSocket at once, with the replies to its writes still to come.
        await self._drain()
        # It would also drop a socket during its closing handshake, and a TCP reset can discard unread replies.
        deadline = time.monotonic() + self._close_timeout_s
        while self._is_closing_sockets() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await super().shutdown(sockets)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn's version raises the signal again as it returns, which would exit before the stores close.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)
        yield

    def _is_closing_sockets(self) -> bool:
        return any(getattr(each, "close_sent", False) for each in self.server_state.connections)


class RequestTimeoutProtocol(H11Protocol):
    """uvicorn times out a socket that is idle after a request, but not one that never finishes a request."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._time_the_request()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._time_the_request()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._time_the_request()

    def _time_the_request(self) -> None:
        is_unfinished = self.cycle is None or self.cycle.more_body or self.cycle.response_complete
        # A socket that was upgraded, or has closed, is no longer among the connections.
        if is_unfinished and self in self.connections:
            self._timer = self._timer or self.loop.call_later(
                http_limits.GREETING_TIMEOUT_S, self.transport.close
            )
        elif self._timer:
            # Also because it keeps the transport and its buffers alive.
            self._timer.cancel()
            self._timer = None


class FastPath:
    """A connection's access to its socket, bypassing ASGI. This base class, for other ASGI servers, always
    declines.
    """

    def set_receiver(self, take_now: Callable[[bytes], bool], *, binary: bool) -> None:
        """Offer `take_now` each small message of that kind while none is queued. If it declines, the message is
        queued.
        """

    def write_now(self, data: bytes) -> bool:
        """Write a frame at once and return True, or return False if the socket is not ready."""
        return False


def fast_path_of(scope: Scope) -> FastPath:
    """The fast path that the ASGI server offers for this connection, or one that always declines."""
    extension = scope.get("extensions", {}).get(_EXTENSION)
    return extension["socket"] if extension else FastPath()


class FastPathWebSocket(WebSocketsSansIOProtocol, FastPath):
    """uvicorn's WebSocket protocol, with the fast path offered as an ASGI extension."""

    _take_now: Callable[[bytes], bool] | None = None
    _first_byte = _FINAL_TEXT
    # Given to the websockets parser, and not yet part of a frame from it. At 0, it is between frames.
    _unparsed_bytes = 0

    async def run_asgi(self) -> None:
        self.scope["extensions"][_EXTENSION] = {"socket": self}
        try:
            await super().run_asgi()
        finally:
            self._take_now = None

    def set_receiver(self, take_now: Callable[[bytes], bool], *, binary: bool) -> None:
        self._take_now, self._first_byte = take_now, _FINAL_BINARY if binary else _FINAL_TEXT

    def write_now(self, data: bytes) -> bool:
        if not self.writable.is_set() or self.conn.state is not OPEN or self.transport.is_closing():
            return False
        self.transport.write(_framed(data, self._first_byte))
        return True

    def data_received(self, data: bytes) -> None:
        if self._take_now and not (self._unparsed_bytes or self.frames) and self.queue.empty():
            data = data[self._offer(data, self._take_now) :]
        if data:
            self._unparsed_bytes += len(data) if self.handshake_initiated else 0
            super().data_received(data)

    def handle_events(self) -> None:
        self._unparsed_bytes -= sum(
            _size_as_sent(each) for each in self.conn.events if isinstance(each, Frame)
        )
        super().handle_events()

    def send_receive_event_to_app(self) -> None:
        """uvicorn pauses the socket at every message, and resumes it after. Here only a backlog pauses it."""
        if self.read_paused or not self.queue.empty():
            super().send_receive_event_to_app()
            return
        self.read_paused = True  # uvicorn then thinks that it has paused already
        super().send_receive_event_to_app()
        self.read_paused = False

    def _offer(self, data: bytes, take_now: Callable[[bytes], bool]) -> int:
        """Pass whole, ordinary frames to `take_now`, and return the bytes consumed. Any other frame is left to
        websockets.
        """
        at, last = 0, len(data)
        while at + 2 + _MASK_BYTES < last and data[at] == self._first_byte and self.conn.state is OPEN:
            size, mask_at = data[at + 1] - _MASKED, at + 2
            if not 0 < size < _EIGHT_BYTE_SIZE:
                break
            if size == _TWO_BYTE_SIZE:
                size, mask_at = data[at + 2] << 8 | data[at + 3], at + 4
            start = mask_at + _MASK_BYTES
            if start + size > last or not take_now(
                apply_mask(data[start : start + size], data[mask_at:start])
            ):
                break
            at = start + size
        return at


def _size_as_sent(frame: Frame) -> int:
    """The frame's size on the wire. It is too low if the client used a longer length field than it needed, which
    only keeps that socket off the fast path.
    """
    return len(_header(0, len(frame.data))) + _MASK_BYTES + len(frame.data)


@functools.lru_cache(maxsize=4)
def _framed(data: bytes, first_byte: int) -> bytes:
    """A server's frames are not masked, and ours are not compressed, so all readers get the same bytes."""
    return _header(first_byte, len(data)) + data


def _header(first_byte: int, size: int) -> bytes:
    if size < _TWO_BYTE_SIZE:
        return struct.pack("!BB", first_byte, size)
    if size < 2**16:
        return struct.pack("!BBH", first_byte, _TWO_BYTE_SIZE, size)
    return struct.pack("!BBQ", first_byte, _EIGHT_BYTE_SIZE, size)
