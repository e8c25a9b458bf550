"""`/ws`: the connection's own task reads requests, and its outbox writes replies and events."""

import asyncio
import contextlib
from collections.abc import Callable

from starlette.websockets import WebSocket, WebSocketDisconnect

from thoughtbox_protocol.codecs import CODECS, JSON, Codec
from thoughtbox_protocol.errors import InvalidRequest, ThoughtboxError
from thoughtbox_protocol.operation import Result
from thoughtbox_protocol.requests import RequestId
from thoughtbox_server.identity.caller import Caller
from thoughtbox_server.streams.outbox import Outbox
from thoughtbox_server.transport.frontend import Frontend
from thoughtbox_server.transport.http_limits import GREETING_TIMEOUT_S
from thoughtbox_server.transport.replies import authenticate, http_reply, reply_frame
from thoughtbox_server.transport.uvicorn_internals import fast_path_of

POLICY_VIOLATION = 1008
INTERNAL_ERROR = 1011
SERVICE_RESTART = 1012


async def serve_websocket(frontend: Frontend, socket: WebSocket) -> None:
    with contextlib.closing(
        Caller(frontend.node.settings, frontend.node.agents, frontend.node.presence)
    ) as caller:
        try:
            frontend.drain.refuse_if_begun()
            subprotocol = _choose_subprotocol(socket.scope["subprotocols"])
            with frontend.sockets:
                await authenticate(socket, caller)
                await socket.accept(subprotocol)
                await _Connection(
                    frontend, caller, socket, CODECS[subprotocol] if subprotocol else JSON
                ).serve()
        except ThoughtboxError as refusal:
            # Once it is accepted, a connection answers every refusal itself.
            await socket.send_denial_response(http_reply(None, refusal))


def _choose_subprotocol(offered: list[str]) -> str | None:
    chosen = next((name for name in offered if name in CODECS), None)
    if offered and chosen is None:
        raise InvalidRequest("None of those subprotocols is served here.", f"Ask for {' or '.join(CODECS)}.")
    return chosen


class _Connection:
    """One accepted WebSocket. It feeds the dispatcher, and is where the outbox sends."""

    def __init__(self, frontend: Frontend, caller: Caller, socket: WebSocket, codec: Codec) -> None:
        self._drain = frontend.drain
        self._socket = socket
        self._caller = caller
        self._codec = codec
        self._has_stopped_reading = False
        self._idle_reader: asyncio.Task[None] | None = None
        fast_path = fast_path_of(socket.scope)
        fast_path.set_receiver(self._take_now, binary=codec.binary)
        self.write_now: Callable[[bytes], bool] = fast_path.write_now
        self._outbox = Outbox(frontend.node.stores.logs, codec, self)
        self._dispatcher = frontend.new_dispatcher(caller, self._respond, self._outbox)

    async def serve(self) -> None:
        greeting = None
        if not self._caller.has_shown_credentials:
            greeting = asyncio.get_running_loop().call_later(GREETING_TIMEOUT_S, self._stop_unless_greeted)
        try:
            with self._drain.held(self._stop_reading):
                while not self._has_stopped_reading and await self._take_request():
                    pass
                if self._drain.has_begun:
                    self._dispatcher.close()
                    await self._dispatcher.finish()
                    await self._outbox.end()
                    await self._close(SERVICE_RESTART)
                elif self._has_stopped_reading:
                    await self._close(
                        POLICY_VIOLATION, f"Call hello with a key or a token within {GREETING_TIMEOUT_S:g} s."
                    )
        finally:
            if greeting:
                greeting.cancel()
            self._outbox.close()
            self._dispatcher.close()

    async def send(self, frame: bytes) -> None:
        try:
            await (
                self._socket.send_bytes(frame)
                if self._codec.binary
                else self._socket.send_text(frame.decode())
            )
        # uvicorn raises RuntimeError once it has itself closed the socket, over a ping or a large frame.
        except (WebSocketDisconnect, RuntimeError) as error:
            raise ConnectionError from error

    async def abort(self) -> None:
        await self._close(INTERNAL_ERROR)

    def _stop_unless_greeted(self) -> None:
        if not self._caller.has_shown_credentials:
            self._stop_reading()

    def _stop_reading(self) -> None:
        """Stop at once if the reader is between requests, and otherwise after the current one."""
        if self._idle_reader and not self._has_stopped_reading:
            self._idle_reader.cancel()
        self._has_stopped_reading = True

    def _take_now(self, data: bytes) -> bool:
        """The fast path: dispatch a pipelined write from the socket's read callback, or return False to queue it."""
        if not self._idle_reader or self._has_stopped_reading or self._outbox.is_full:
            return False
        try:
            frame = self._codec.decode(data if self._codec.binary else data.decode())
        except (InvalidRequest, UnicodeDecodeError):
            return False
        return self._dispatcher.dispatch_at_once(frame)

    async def _take_request(self) -> bool:
        """Read and dispatch one request. Returns False if there will be no more."""
        task = self._idle_reader = asyncio.current_task()
        try:
            if self._outbox.is_full:
                await self._outbox.wait_for_room()
            message = await self._socket.receive()
        except asyncio.CancelledError:
            if task and self._has_stopped_reading and not task.uncancel():
                return False
            raise
        finally:
            self._idle_reader = None
        if message["type"] != "websocket.receive":
            return False
        try:
            frame = self._decode(message.get("bytes" if self._codec.binary else "text"))
        except InvalidRequest as refusal:
            self._respond(None, refusal)
        else:
            await self._dispatcher.dispatch(frame)
        return True

    def _decode(self, data: bytes | str | None) -> object:
        if data is None:
            kind = "binary" if self._codec.binary else "text"
            raise InvalidRequest(
                f"This connection speaks {self._codec.subprotocol}, which takes {kind} frames.",
                f"Send a {kind} frame, or connect with the other of {' and '.join(CODECS)}.",
            )
        return self._codec.decode(data)

    def _respond(self, reply_to: RequestId, outcome: Result | ThoughtboxError) -> None:
        self._outbox.put(reply_frame(self._codec, reply_to, outcome))

    async def _close(self, code: int, reason: str = "") -> None:
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.close(code, reason)
