"""Running a node behind uvicorn."""

import asyncio
import contextlib
import errno
import gc
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator

import uvicorn
from uvicorn.loops.auto import auto_loop_factory

from thoughtbox_protocol.limits import MAX_FRAME_BYTES
from thoughtbox_protocol.loopback import is_loopback
from thoughtbox_server.node import Node, open_node
from thoughtbox_server.settings import Settings
from thoughtbox_server.storage.ports import StoreError
from thoughtbox_server.transport.app import create_app
from thoughtbox_server.transport.http_limits import ImpatientHttp
from thoughtbox_server.transport.uvicorn_internals import DirectWebSocket

# Together less than the 10 s that Docker allows between SIGTERM and SIGKILL.
DRAIN_TIMEOUT_S = 6
CLOSE_TIMEOUT_S = 2
SHUTDOWN_TIMEOUT_S = 1

GC_ALLOCATIONS = 20_000
THREAD_SWITCH_S = 0.0001


class CannotStart(Exception):
    """The text is one line for the operator: the cause, and the fix."""


def serve(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` gets the server's URL once it listens."""
    _allow_open_files()
    # A loaded log is many objects that live long, and the default threshold has them scanned over and over.
    gc.set_threshold(GC_ALLOCATIONS)
    # The loop gives up the interpreter at each system call, and waits this long for a busy thread to hand it back.
    sys.setswitchinterval(THREAD_SWITCH_S)
    with asyncio.Runner(loop_factory=auto_loop_factory()) as runner:
        runner.run(_serve(settings, on_ready))


async def _serve(settings: Settings, on_ready: Callable[[str], None]) -> None:
    if settings.key is None and not is_loopback(settings.host):
        raise CannotStart(
            f"listening on {settings.host} would let in anyone who can reach it. Set --key, or use --host 127.0.0.1."
        )
    if settings.key is not None and settings.key == settings.admin_key:
        raise CannotStart(
            "--key and --admin-key are the same, which would make every agent the admin. Use two."
        )
    try:
        with _listen(settings.host, settings.port) as listener:
            async with open_node(settings) as node:
                config = uvicorn.Config(
                    create_app(node),
                    http=ImpatientHttp,
                    ws=DirectWebSocket,
                    lifespan="off",
                    log_config=None,
                    access_log=False,
                    server_header=False,
                    ws_max_size=MAX_FRAME_BYTES,
                    # Compressing for each socket would undo encoding once for all.
                    ws_per_message_deflate=False,
                    timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_S,
                )
                server = _Server(config, node, lambda: on_ready(_url_of(listener)))
                await server.serve([listener])
    except StoreError as error:
        raise CannotStart(str(error)) from None


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, node: Node, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._node = node
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # The modules are loaded, and will never be garbage. Scanning them would be most of each full collection.
        gc.freeze()
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._node.writers.wind_down(DRAIN_TIMEOUT_S - 1)
        # uvicorn would close each WebSocket at once, with the replies to its writes still to come.
        await self._node.drain.run(DRAIN_TIMEOUT_S)
        # It would also drop a socket in mid-goodbye, and a reset can take the unread replies with it.
        deadline = time.monotonic() + CLOSE_TIMEOUT_S
        while self._is_closing_sockets() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await super().shutdown(sockets)

    def _is_closing_sockets(self) -> bool:
        return any(getattr(each, "close_sent", False) for each in self.server_state.connections)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn's own raises the signal again as it returns, which would end us before the stores close.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)
        yield


def _allow_open_files() -> None:
    """Each connection is a file, and the usual soft limit of 1,024 is far below --max-connections."""
    if sys.platform != "win32":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling, ceiling))


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(
                f"port {port} is in use on {host}. Stop what uses it, or choose another with --port."
            ) from None
        reason = str(error.strerror).partition(" (while")[0]
        raise CannotStart(
            f"cannot listen on {host} port {port}: {reason}. Check --host and --port."
        ) from None


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
