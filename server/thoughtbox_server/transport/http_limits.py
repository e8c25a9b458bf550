"""Bounds on HTTP: how long a request may take to arrive, and how many may be under way."""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from thoughtbox_protocol.errors import RateLimited
from thoughtbox_server.limits import Quota
from thoughtbox_server.transport.replies import http_reply

GREETING_TIMEOUT_S = 10.0


class WithinQuota:
    def __init__(self, app: ASGIApp, quota: Quota) -> None:
        self._app = app
        self._quota = quota

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with self._quota:
                await self._app(scope, receive, send)
        except RateLimited as refusal:
            await http_reply(None, refusal)(scope, receive, send)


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
