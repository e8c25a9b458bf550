"""`/mcp`. A node keeps nothing that a session needs, so any node serves any request, also after a restart."""

import asyncio
import importlib

from starlette.types import ASGIApp, Receive, Scope, Send

from thoughtbox_server.transport.frontend import Frontend


class LazyEndpoint:
    """Loads the endpoint on first use. The MCP SDK takes longer to import than the rest of the server, and many
    servers never need it.
    """

    def __init__(self, frontend: Frontend) -> None:
        self._frontend = frontend
        self._endpoint: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._endpoint is None:
            module = await asyncio.to_thread(importlib.import_module, f"{__name__}.endpoint")
            self._endpoint = self._endpoint or module.McpEndpoint(self._frontend)
        await self._endpoint(scope, receive, send)
