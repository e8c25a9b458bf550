"""Streamable HTTP: the SDK's stateless transport, with our own sessions and credentials around it."""

import functools
from collections.abc import Callable
from typing import cast

import msgspec
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from thoughtbox_mcp.server import Context, mcp_server
from thoughtbox_protocol.errors import ThoughtboxError
from thoughtbox_protocol.limits import MAX_FRAME_BYTES
from thoughtbox_server.transport.frontend import Frontend
from thoughtbox_server.transport.mcp.backend import HttpBackend
from thoughtbox_server.transport.mcp.sessions import McpSessions, new_session_id
from thoughtbox_server.transport.replies import http_reply

SESSION_HEADER = "Mcp-Session-Id"
VERSION_HEADER = "Mcp-Protocol-Version"

_BACKEND = "thoughtbox.backend"


class _Params(msgspec.Struct, rename="camel"):
    request_id: int | str | None = None


class _Envelope(msgspec.Struct):
    """As much of a JSON-RPC message as sessions depend on."""

    method: str | None = None
    id: int | str | None = None
    params: _Params = msgspec.field(default_factory=_Params)


class McpEndpoint:
    """The ASGI application at `/mcp`."""

    def __init__(self, frontend: Frontend) -> None:
        self._frontend = frontend
        self._sessions = McpSessions(frontend.node.stores.directory, frontend.node.agents)
        self._under_way: set[HttpBackend] = set()
        self._server = mcp_server(_backend_of)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        backend = HttpBackend(self._frontend, self._sessions, Request(scope, receive))
        serve = RequestBodyLimitMiddleware(functools.partial(self._serve, backend), MAX_FRAME_BYTES)
        try:
            self._frontend.drain.refuse_if_begun()
            await backend.authenticate()
            with self._frontend.drain.held(backend.end_waits):
                await serve(scope, receive, send)
        except ThoughtboxError as refusal:
            await http_reply(None, refusal)(scope, receive, send)
        except ClientDisconnect:
            await Response(status_code=400)(scope, receive, send)
        finally:
            self._under_way.discard(backend)

    async def _serve(self, backend: HttpBackend, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body = await request.body()
        message = _envelope_of(body)
        backend.request_id = message.id
        self._under_way.add(backend)
        version = request.headers.get(VERSION_HEADER)
        has_sessions = version is None or version in HANDSHAKE_PROTOCOL_VERSIONS
        if has_sessions and (session_id := request.headers.get(SESSION_HEADER)):
            session_id = await backend.resume_session(session_id)
            if request.method == "DELETE":
                await self._sessions.end(session_id)
                await Response()(scope, receive, send)
                return
            # Not left to the SDK, which answers a notification first and then cuts its handler short.
            if message.method == "notifications/cancelled":
                await self._cancel(session_id, message.params.request_id)
        elif has_sessions and message.method == "initialize":
            await self._sessions.open(session_id := new_session_id())
            send = _with_session_header(session_id, send, lambda: True)
        elif version is None:
            # A script may skip the handshake. Its session is stored, and named, only if it registers.
            backend.use_session(session_id := new_session_id())
            send = _with_session_header(session_id, send, lambda: bool(backend.registered))
        # A stateless manager holds nothing between requests, so each has its own and no lifespan is needed.
        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, max_request_body_size=MAX_FRAME_BYTES
        )
        async with manager.run():
            await manager.handle_request({**scope, _BACKEND: backend}, _replaying(body, receive), send)

    async def _cancel(self, session_id: str, request_id: int | str | None) -> None:
        """The cancelled request is another HTTP request, perhaps on another node."""
        for backend in self._under_way:
            if (backend.session_id, backend.request_id) == (session_id, request_id):
                backend.abandon()
        await self._sessions.cancel(session_id, request_id)


def _backend_of(context: Context) -> HttpBackend:
    return cast(HttpBackend, cast(Request, context.request).scope[_BACKEND])


def _envelope_of(body: bytes) -> _Envelope:
    try:
        return msgspec.json.decode(body, type=_Envelope)
    except (ValueError, RecursionError):
        return _Envelope()  # the SDK will say what is wrong with it


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again


def _with_session_header(session_id: str, send: Send, is_stored: Callable[[], bool]) -> Send:
    async def send_with_header(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] == 200 and is_stored():
            MutableHeaders(scope=message)[SESSION_HEADER] = session_id
        await send(message)

    return send_with_header
