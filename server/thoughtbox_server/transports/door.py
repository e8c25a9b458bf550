"""Bounds on sockets that have not asked for anything yet."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

GREETING_TIMEOUT_S = 10.0


class ImpatientHttp(H11Protocol):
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
            self._timer = self._timer or self.loop.call_later(GREETING_TIMEOUT_S, self.transport.close)
        elif self._timer:
            # Also because it keeps the transport and its buffers alive.
            self._timer.cancel()
            self._timer = None
