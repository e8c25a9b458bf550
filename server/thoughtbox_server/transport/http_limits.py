"""Bounds on HTTP: how long a request may take to arrive, and how many may be under way."""

from starlette.types import ASGIApp, Receive, Scope, Send

from thoughtbox_protocol.errors import RateLimited
from thoughtbox_server.transport.quota import Quota
from thoughtbox_server.transport.replies import http_reply

# How long a client has to finish sending an HTTP request, or to authenticate on a WebSocket.
GREETING_TIMEOUT_S = 10.0


class QuotaMiddleware:
    """Answers 429 while the node has its limit of HTTP calls under way."""

    def __init__(self, app: ASGIApp, quota: Quota) -> None:
        self._app = app
        self._quota = quota

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with self._quota:
                await self._app(scope, receive, send)
        except RateLimited as refusal:
            await http_reply(None, refusal)(scope, receive, send)
