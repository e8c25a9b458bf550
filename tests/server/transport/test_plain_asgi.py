"""The app needs nothing from beneath ASGI."""

import asyncio
import socket
from types import SimpleNamespace

import uvicorn

from tests.support.team import Team
from thoughtbox_server.node import open_node
from thoughtbox_server.settings import Settings
from thoughtbox_server.transport.app import create_app
from thoughtbox_server.transport.frontend import Frontend


async def test_replies_and_streams_flow_under_stock_uvicorn(tmp_path, connect):
    limits = {"lease_s": 60, "writes_per_second": 0, "max_workspace_bytes": 0, "max_connections": 0}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with open_node(Settings(host="127.0.0.1", port=0, data_dir=tmp_path, **limits)) as node:
            server = uvicorn.Server(uvicorn.Config(create_app(Frontend(node)), log_config=None))
            serving = asyncio.create_task(server.serve([listener]))
            try:
                address = SimpleNamespace(ws_url=f"ws://127.0.0.1:{listener.getsockname()[1]}/ws")
                team = await Team.assemble(connect, address)
                await asyncio.gather(*(team.a.call("thought", thought="x") for _ in range(50)))

                assert [event["seq"] for event in await team.b.events_to(53)] == list(range(4, 54))
            finally:
                server.should_exit = True
                await serving
