"""`/mcp`. A node keeps nothing that a session needs, so any node serves any request, also after a restart."""

import asyncio
import importlib
import logging

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from thoughtbox_mcp.requirement import mcp_fault
from thoughtbox_server.transport.frontend import Frontend

logger = logging.getLogger(__name__)

_JSON_RPC_INTERNAL_ERROR = -32603


class LazyEndpoint:
    """Loads the endpoint on first use. The MCP SDK takes longer to import than the rest of the server, and many
    servers never need it.
    """

    def __init__(self, frontend: Frontend) -> None:
        self._frontend = frontend
        self._endpoint: ASGIApp | None = None
        if fault := mcp_fault():
            # The rest of the server does not need it, and serves on.
            logger.warning("/mcp is off. %s", fault)
            error = {"code": _JSON_RPC_INTERNAL_ERROR, "message": fault}
            self._endpoint = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status_code=503)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._endpoint is None:
            module = await asyncio.to_thread(importlib.import_module, f"{__name__}.endpoint")
            self._endpoint = self._endpoint or module.McpEndpoint(self._frontend)
        await self._endpoint(scope, receive, send)
