"""Bounds on sockets that have not asked for anything yet."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

GREETING_TIMEOUT_S = 10.0


class ImpatientHttp(H11Protocol):
    """uvicorn times out a socket that is idle after a request, but not one that never finishes its first."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Cancelled when it can be, since it keeps this object and its buffers alive.
        self._timer = self.loop.call_later(GREETING_TIMEOUT_S, self._close_if_silent)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def handle_websocket_upgrade(self, event: Any) -> None:
        self._timer.cancel()
        super().handle_websocket_upgrade(event)

    def _close_if_silent(self) -> None:
        if self.cycle is None:
            self.transport.close()
