"""`/mcp`. A node keeps nothing that a session needs, so any node serves any request, also after a restart."""

import asyncio
import importlib

from starlette.types import ASGIApp, Receive, Scope, Send

from thoughtbox_server.node import Node


class LazyEndpoint:
    """The MCP SDK takes longer to import than the rest of the server, and many servers never need it."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._endpoint: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._endpoint is None:
            module = await asyncio.to_thread(importlib.import_module, f"{__name__}.endpoint")
            self._endpoint = self._endpoint or module.Endpoint(self._node)
        await self._endpoint(scope, receive, send)
