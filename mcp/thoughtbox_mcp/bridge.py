"""The stdio bridge: an MCP server for one host, which forwards its calls to a Thoughtbox server."""

import asyncio
import contextlib
import logging

from thoughtbox_mcp.quick_imports import quick_imports
from thoughtbox_mcp.requirement import mcp_fault

# Before the imports that would fail on it.
if fault := mcp_fault():
    raise SystemExit(f"thoughtbox: {fault}")

with quick_imports():
    from mcp import types
    from mcp.server.stdio import stdio_server

    from thoughtbox_mcp.server import Context, as_mcp_error, mcp_server
    from thoughtbox_mcp.socket_backend import SocketBackend
    from thoughtbox_mcp.updates import check_count, watching
    from thoughtbox_protocol.errors import ThoughtboxError

logger = logging.getLogger("thoughtbox_client")


async def serve_stdio(backend: SocketBackend, *, has_workspace: bool) -> None:
    """Serve until the host closes standard input."""

    def backend_of(context: Context) -> SocketBackend:
        # Codex sends its session id with each call, and the same id with each hook's event.
        if isinstance(session_id := (context.meta or {}).get("sessionId"), str):
            backend.surroundings.note_session(session_id)
        return backend

    server = mcp_server(backend_of, has_workspace=has_workspace)
    subscriptions = _Subscriptions(backend)
    server.add_request_handler("resources/subscribe", types.SubscribeRequestParams, subscriptions.add)
    server.add_request_handler("resources/unsubscribe", types.UnsubscribeRequestParams, subscriptions.remove)
    # In the background: a host drops a server that is slow to list its tools.
    arrival = asyncio.create_task(_arrive(backend))
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        arrival.cancel()
        await subscriptions.close()
        await backend.close()


async def _arrive(backend: SocketBackend) -> None:
    try:
        await backend.arrive()
    except ThoughtboxError as error:
        logger.warning("%s", error)


class _Subscriptions:
    """For the protocol revisions from before `subscriptions/listen`."""

    def __init__(self, backend: SocketBackend) -> None:
        self._backend = backend
        self._watches: dict[str, contextlib.AsyncExitStack] = {}

    async def add(self, context: Context, params: types.SubscribeRequestParams) -> types.EmptyResult:
        watch = contextlib.AsyncExitStack()
        with as_mcp_error():
            check_count({*self._watches, params.uri})
            await watch.enter_async_context(
                watching(self._backend, params.uri, context.session.send_resource_updated)
            )
        earlier, self._watches[params.uri] = self._watches.get(params.uri), watch
        if earlier:
            await earlier.aclose()
        return types.EmptyResult()

    async def remove(self, context: Context, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        if watch := self._watches.pop(params.uri, None):
            await watch.aclose()
        return types.EmptyResult()

    async def close(self) -> None:
        while self._watches:
            await self._watches.popitem()[1].aclose()
