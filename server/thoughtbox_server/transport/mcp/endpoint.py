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
from thoughtbox_server.node import Node
from thoughtbox_server.transport.mcp.backend import HttpBackend, Sessions
from thoughtbox_server.transport.replies import http_reply

SESSION_HEADER = "Mcp-Session-Id"
VERSION_HEADER = "Mcp-Protocol-Version"

_LINE = "thoughtbox.line"


class Endpoint:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._sessions = Sessions(node.stores.directory, node.agents)
        self._under_way: dict[HttpBackend, tuple[str | None, object]] = {}
        self._server = mcp_server(self._line_of)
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
            send = _announcing(session_id, send)
        try:
            self._node.drain.refuse_if_begun()
            line = await HttpBackend.open(self._node, self._sessions, request, session_id)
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
            with self._node.drain.held(line.end_waits):
                async with manager.run():
                    await manager.handle_request({**scope, _LINE: line}, receive, send)
        finally:
            self._under_way.pop(line, None)

    def _line_of(self, context: Context) -> HttpBackend:
        line: HttpBackend = cast(Request, context.request).scope[_LINE]
        self._under_way[line] = (line.session_id, context.request_id)
        return line

    async def _on_cancelled(self, context: Context, params: types.CancelledNotificationParams) -> None:
        """The cancelled request is another HTTP request, which the stateless transport knows nothing of."""
        session_id = self._line_of(context).session_id
        for line, request in self._under_way.items():
            if session_id and request == (session_id, params.request_id):
                line.abandon()


def _announcing(session_id: str, send: Send) -> Send:
    async def send_with_header(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] == 200:
            MutableHeaders(scope=message)[SESSION_HEADER] = session_id
        await send(message)

    return send_with_header
