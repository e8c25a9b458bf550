"""Streamable HTTP: the SDK's stateless transport, with our own sessions and credentials around it."""

from typing import cast

from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from thoughtbox_mcp.server import Context, mcp_server
from thoughtbox_protocol.errors import ThoughtboxError
from thoughtbox_protocol.limits import MAX_FRAME_BYTES
from thoughtbox_protocol.tokens import new_token
from thoughtbox_server.transport.frontend import Frontend
from thoughtbox_server.transport.mcp.backend import HttpBackend
from thoughtbox_server.transport.mcp.sessions import McpSessions
from thoughtbox_server.transport.replies import http_reply

SESSION_HEADER = "Mcp-Session-Id"
VERSION_HEADER = "Mcp-Protocol-Version"

_BACKEND = "thoughtbox.backend"


class McpEndpoint:
    """The ASGI application at `/mcp`."""

    def __init__(self, frontend: Frontend) -> None:
        self._frontend = frontend
        self._sessions = McpSessions(frontend.node.stores.directory, frontend.node.agents)
        self._under_way: dict[HttpBackend, tuple[str | None, object]] = {}
        self._server = mcp_server(self._backend_of)
        self._server.add_notification_handler(
            "notifications/cancelled", types.CancelledNotificationParams, self._on_cancelled
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        version = request.headers.get(VERSION_HEADER)
        has_sessions = version is None or version in HANDSHAKE_PROTOCOL_VERSIONS
        session_id = request.headers.get(SESSION_HEADER) if has_sessions else None
        # A client sends neither header until it has been initialized.
        if session_id is None and version is None:
            session_id = new_token()
            send = _with_session_header(session_id, send)
        try:
            self._frontend.drain.refuse_if_begun()
            backend = await HttpBackend.open(self._frontend, self._sessions, request, session_id)
            if request.method == "DELETE" and session_id:
                await self._sessions.end(session_id)
                return await Response()(scope, receive, send)
        except ThoughtboxError as refusal:
            return await http_reply(None, refusal)(scope, receive, send)
        # A stateless manager holds nothing between requests, so each has its own and no lifespan is needed.
        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, max_request_body_size=MAX_FRAME_BYTES
        )
        try:
            with self._frontend.drain.held(backend.end_waits):
                async with manager.run():
                    await manager.handle_request({**scope, _BACKEND: backend}, receive, send)
        finally:
            self._under_way.pop(backend, None)

    def _backend_of(self, context: Context) -> HttpBackend:
        backend: HttpBackend = cast(Request, context.request).scope[_BACKEND]
        self._under_way[backend] = (backend.session_id, context.request_id)
        return backend

    async def _on_cancelled(self, context: Context, params: types.CancelledNotificationParams) -> None:
        """The cancelled request is another HTTP request, which the stateless transport knows nothing of."""
        session_id = self._backend_of(context).session_id
        for backend, request in self._under_way.items():
            if session_id and request == (session_id, params.request_id):
                backend.abandon()


def _with_session_header(session_id: str, send: Send) -> Send:
    async def send_with_header(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] == 200:
            MutableHeaders(scope=message)[SESSION_HEADER] = session_id
        await send(message)

    return send_with_header
