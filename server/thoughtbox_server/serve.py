"""Running a node behind uvicorn."""

import asyncio
import contextlib
import errno
import gc
import socket
import sys
from collections.abc import Callable

import uvicorn

from thoughtbox_protocol.limits import MAX_FRAME_BYTES
from thoughtbox_protocol.loopback import is_loopback
from thoughtbox_server.node import Node, open_node
from thoughtbox_server.settings import Settings
from thoughtbox_server.storage.ports import StoreError
from thoughtbox_server.transport.app import create_app
from thoughtbox_server.transport.frontend import Frontend
from thoughtbox_server.transport.uvicorn_internals import (
    FastPathWebSocket,
    GracefulServer,
    RequestTimeoutProtocol,
    loop_factory,
)

# Together less than the 10 s that Docker allows between SIGTERM and SIGKILL.
DRAIN_TIMEOUT_S = 6
CLOSE_TIMEOUT_S = 2
SHUTDOWN_TIMEOUT_S = 1

# A collection stops every thread. So the two young generations are kept small, and a full one is rare.
GC_THRESHOLDS = (10_000, 1, 80)
THREAD_SWITCH_S = 0.0001


class CannotStart(Exception):
    """The server could not start. The message is one line for the operator, with the cause and the fix."""


def serve(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` gets the server's URL once it listens."""
    _allow_open_files()
    # A loaded log is many objects that live long, and the default threshold has them scanned over and over.
    gc.set_threshold(*GC_THRESHOLDS)
    # The event loop releases the GIL at each system call, and waits this long for a busy thread to return it.
    sys.setswitchinterval(THREAD_SWITCH_S)
    with asyncio.Runner(loop_factory=loop_factory()) as runner:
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
                await _serve_node(node, listener, on_ready)
    except StoreError as error:
        raise CannotStart(str(error)) from None


async def _serve_node(node: Node, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    frontend = Frontend(node)

    def on_started() -> None:
        # The modules are loaded, and will never be garbage. Scanning them would be most of each full collection.
        gc.freeze()
        on_ready(_url_of(listener))

    async def drain() -> None:
        node.writers.wind_down(DRAIN_TIMEOUT_S - 1)
        await frontend.drain.run(DRAIN_TIMEOUT_S)

    config = uvicorn.Config(
        create_app(frontend),
        http=RequestTimeoutProtocol,
        ws=FastPathWebSocket,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=MAX_FRAME_BYTES,
        # An event is encoded once for all its readers. Compression would add work for each socket.
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_S,
    )
    await GracefulServer(config, on_started, drain, CLOSE_TIMEOUT_S).serve([listener])


def _allow_open_files() -> None:
    """Each connection takes a file descriptor, and the usual soft limit of 1,024 is far below --max-connections."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS reports no hard limit, yet refuses a soft one above a maximum that depends on the machine.
        wanted = 2**20 if hard == resource.RLIM_INFINITY else hard
        while soft != resource.RLIM_INFINITY and wanted > soft:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return
            wanted //= 2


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
