"""One socket: requests out, and each reply to whoever waits for it."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.typing import Subprotocol

from thoughtbox_protocol.codecs import MSGPACK
from thoughtbox_protocol.errors import InvalidArgs, ThoughtboxError, TooLarge, Unavailable
from thoughtbox_protocol.limits import MAX_FRAME_BYTES
from thoughtbox_protocol.loopback import is_loopback
from thoughtbox_protocol.operation import Operation, Result, Write
from thoughtbox_protocol.plain import check_plain

R = TypeVar("R", bound=Result)

OPEN_TIMEOUT_S = 5.0
PING_INTERVAL_S = 10.0
CLOSE_TIMEOUT_S = 1.0

OnPush = Callable[[dict[str, Any], int], None]


class ConnectionLost(Unavailable):
    def __init__(self, reason: object) -> None:
        super().__init__(f"The connection to the server failed: {reason}.")


class Connection:
    def __init__(self, socket: ClientConnection, on_push: OnPush) -> None:
        self._socket = socket
        self._on_push = on_push
        self._ids = itertools.count(1)
        self._waiting: dict[int, Callable[[dict[str, Any] | Exception], None]] = {}
        self.frames_read = 0
        self.ended = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, url: str, on_push: OnPush, timeout_s: float = OPEN_TIMEOUT_S) -> Self:
        try:
            socket = await connect(
                url,
                subprotocols=[Subprotocol(MSGPACK.subprotocol)],
                compression=None,
                proxy=None if is_loopback(urlsplit(url).hostname or "") else True,
                open_timeout=timeout_s,
                ping_interval=PING_INTERVAL_S,
                ping_timeout=PING_INTERVAL_S,
                close_timeout=CLOSE_TIMEOUT_S,
                max_size=MAX_FRAME_BYTES,
            )
        except InvalidStatus as refused:
            raise _refusal_in(refused) from None
        except (OSError, WebSocketException, EOFError) as error:
            raise ConnectionLost(str(error) or type(error).__name__) from error
        return cls(socket, on_push)

    async def request(self, args: Operation[R], on_result: Callable[[R], None] | None = None) -> R:
        """`on_result` runs as the reply is read, before any frame that follows it."""
        request_id = next(self._ids)
        frame = _encode_request(request_id, args)
        reply: asyncio.Future[R] = asyncio.get_running_loop().create_future()

        def settle(answer: dict[str, Any] | Exception) -> None:
            try:
                result: R = _result_in(answer, args)
            except Exception as error:
                if not reply.done():
                    reply.set_exception(error)
                return
            # Even if the caller has given up: the server did act, and the client must know what it did.
            if on_result:
                on_result(result)
            if not reply.done():
                reply.set_result(result)

        self._waiting[request_id] = settle
        try:
            await self._socket.send(frame)
            return await reply
        except ConnectionClosed as closed:
            raise ConnectionLost(closed) from None
        finally:
            if not reply.cancel() and not reply.cancelled():
                reply.exception()

    async def close(self) -> None:
        await self._socket.close()
        await asyncio.wait([self.ended])

    async def _read(self) -> None:
        try:
            while True:
                data = await self._socket.recv()
                self.frames_read += 1
                frame = MSGPACK.decode(data)
                if "id" not in frame:
                    self._on_push(frame, len(data))
                elif settle := self._waiting.pop(frame["id"], None):
                    settle(frame)
        except ConnectionClosed:
            pass
        finally:
            self._socket.transport.abort()
            waiting, self._waiting = self._waiting, {}
            for settle in waiting.values():
                settle(ConnectionLost("it closed before the reply came"))


def _encode_request(request_id: int, args: Operation[Any]) -> bytes:
    try:
        fields = msgspec.to_builtins(args, builtin_types=[bytes])
    except TypeError as error:
        raise InvalidArgs(f"{error}.", "Pass strings, numbers, booleans, lists and dicts.") from None
    key = {"key": fields.pop("key", None)} if isinstance(args, Write) else {}
    try:
        frame = MSGPACK.encode({"id": request_id, "operation": args.declaration.name, "args": fields, **key})
    except (ValueError, OverflowError):
        for name, value in fields.items():
            check_plain(value, name)
        raise
    if len(frame) > MAX_FRAME_BYTES:
        # The server would close the connection, and every retry with it.
        raise TooLarge(
            f"The request has {len(frame):,} bytes; the limit is {MAX_FRAME_BYTES:,}.",
            "Split it over several calls.",
        )
    return frame


def _result_in(answer: dict[str, Any] | Exception, args: Operation[Any]) -> Any:
    if isinstance(answer, Exception):
        raise answer
    if "error" in answer:
        raise ThoughtboxError.from_wire(answer["error"])
    return msgspec.convert(answer["result"], args.declaration.result)


def _refusal_in(refused: InvalidStatus) -> ThoughtboxError:
    """Our own server says why it refused. Anything else is a proxy's, and may pass."""
    try:
        return ThoughtboxError.from_wire(msgspec.json.decode(refused.response.body)["error"])
    except (ValueError, KeyError, TypeError):
        return ConnectionLost(f"HTTP {refused.response.status_code}")
