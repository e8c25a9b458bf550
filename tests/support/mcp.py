"""The official Python MCP client, on either transport, and a model's view of the two tools."""

import asyncio
import contextlib
import json
import uuid

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.forking import start_up_variables
from tests.support.server import command_for
from thoughtbox_protocol.operations import OPERATIONS

OLDER, NEWEST = "legacy", "2026-07-28"


@contextlib.asynccontextmanager
async def over_http(server, mode=OLDER, bearer=None, **options):
    headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode, **options) as client,
    ):
        yield Model(client)


@contextlib.asynccontextmanager
async def over_stdio(url, folder, *flags, mode=OLDER, env=None, **options):
    """All that the bridge writes, a server that it starts included, stays in `folder`."""
    variables = {
        **start_up_variables(),
        "THOUGHTBOX_URL": url,
        "THOUGHTBOX_STATE_DIR": str(folder / "state"),
        "THOUGHTBOX_DATA_DIR": str(folder / "data"),
        **(env or {}),
    }
    program, *arguments = command_for(variables)
    command = StdioServerParameters(
        command=program, args=[*arguments, "mcp", *flags], env=variables, cwd=folder
    )
    async with Client(command, mode=mode, **options) as client:
        yield Model(client)


class RawSession:
    """JSON-RPC by hand, for what the official client would not send. `url` may change between requests."""

    def __init__(self, server, bearer=None, session_id=None, version="2025-06-18"):
        self.url = server.url
        self.session_id = session_id
        self._headers = {
            "Accept": "application/json, text/event-stream",
            "Authorization": bearer and f"Bearer {bearer}",
            "Mcp-Protocol-Version": version,
        }

    async def request(self, method, body=None):
        headers = self._headers | {"Mcp-Session-Id": self.session_id}
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
            reply = await http.request(
                method, f"{self.url}/mcp", json=body, headers={k: v for k, v in headers.items() if v}
            )
        self.session_id = reply.headers.get("Mcp-Session-Id", self.session_id)
        return reply

    async def send(self, method, params, **fields):
        return await self.request("POST", {"jsonrpc": "2.0", "method": method, "params": params, **fields})

    async def initialize(self):
        client = {"name": "raw", "version": "1"}
        params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        await self.send("initialize", params, id=0)
        return self

    async def ask(self, operation, request_id=None, /, **args):
        call = {"name": "thoughtbox_hub", "arguments": {"operation": operation, "args": args}}
        return await self.send("tools/call", call, id=request_id or uuid.uuid4().hex)

    async def call(self, operation, request_id=None, /, **args):
        reply = await self.ask(operation, request_id, **args)
        return json.loads(reply.json()["result"]["content"][0]["text"])

    async def cancel(self, request_id):
        assert (await self.send("notifications/cancelled", {"requestId": request_id})).status_code == 202


class Sessions:
    """Holds each client in a task of its own, which must also close it, so that a fixture can hand it out."""

    def __init__(self):
        self._ended = asyncio.Event()
        self._tasks = []

    async def open(self, opening):
        opened = asyncio.get_running_loop().create_future()

        async def hold():
            async with opening as model:
                opened.set_result(model)
                await self._ended.wait()

        self._tasks.append(task := asyncio.create_task(hold()))
        await asyncio.wait([opened, task], return_when=asyncio.FIRST_COMPLETED)
        return opened.result() if opened.done() else task.result()

    async def close(self):
        self._ended.set()
        await asyncio.gather(*self._tasks)


class Model:
    def __init__(self, client):
        self.client = client
        self.signature = {}

    async def ask(self, operation, /, **args):
        tool = OPERATIONS[operation].tool if operation in OPERATIONS else "hub"
        return await self.client.call_tool(
            f"thoughtbox_{tool}", {"operation": operation, "args": self.signature | args}
        )

    async def call(self, operation, /, **args):
        result = await self.ask(operation, **args)
        assert not result.is_error, result
        return _read(result)

    async def refused(self, code, operation, /, **args):
        result = await self.ask(operation, **args)
        assert result.is_error, result
        assert _read(result)["code"] == code, result
        return _read(result)

    async def register(self, name):
        """As a model would: it passes its token on if the result tells it to."""
        registered = await self.call("register", name=name)
        if any("agentToken" in each for each in registered.get("warnings", ())):
            self.signature = {"agentToken": registered["token"]}
        self.agent_id, self.token = registered["agentId"], registered["token"]
        return self


def _read(result):
    (block,) = result.content
    assert len(block.text.encode()) <= 8000
    return json.loads(block.text)
