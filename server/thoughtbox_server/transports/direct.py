"""The one place that goes beneath ASGI: writing a frame to a socket without waking that socket's task.

For one event to a thousand readers, waking each one's task costs more than the system call does. Under another
ASGI server, or while a socket is busy, the same frames take the plain path.
"""

import functools
import struct
from collections.abc import Callable

from starlette.types import Scope
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.protocol import State

_EXTENSION = "thoughtbox.direct"
_FINAL_TEXT, _FINAL_BINARY = 0x81, 0x82


class DirectWebSocket(WebSocketsSansIOProtocol):
    async def run_asgi(self) -> None:
        self.scope["extensions"][_EXTENSION] = {"write": self._write_if_ready}
        await super().run_asgi()

    def send_receive_event_to_app(self) -> None:
        """uvicorn pauses the socket at every message, and resumes it after. Here only a backlog pauses it."""
        if self.read_paused or not self.queue.empty():
            super().send_receive_event_to_app()
            return
        self.read_paused = True  # uvicorn then thinks that it has paused already
        super().send_receive_event_to_app()
        self.read_paused = False

    def _write_if_ready(self, binary: bool, data: bytes) -> bool:
        if not self.writable.is_set() or self.conn.state is not State.OPEN or self.transport.is_closing():
            return False
        self.transport.write(_framed(data, binary))
        return True


def direct_writer(scope: Scope, *, binary: bool) -> Callable[[bytes], bool]:
    """A function that writes a frame at once and returns True, or returns False if the socket is not ready."""
    extension = scope.get("extensions", {}).get(_EXTENSION)
    return functools.partial(extension["write"], binary) if extension else lambda _: False


# RFC 6455, section 5.2.
@functools.lru_cache(maxsize=4)
def _framed(data: bytes, binary: bool) -> bytes:
    """A server's frames are not masked, and ours are not compressed, so all readers get the same bytes."""
    first, size = _FINAL_BINARY if binary else _FINAL_TEXT, len(data)
    if size < 126:
        return struct.pack("!BB", first, size) + data
    return (
        struct.pack("!BBH", first, 126, size) if size < 2**16 else struct.pack("!BBQ", first, 127, size)
    ) + data
