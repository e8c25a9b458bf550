"""A client written from the protocol alone, so that the server's tests don't lean on the SDK."""

import asyncio
import contextlib
import itertools
import json
import urllib.error
import urllib.request

import msgpack
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

PATIENCE_S = 30


class Wire:
    def __init__(self, socket):
        self.socket = socket
        self.binary = socket.subprotocol == "thoughtbox.v1.msgpack"
        self.events = []
        self.pushes = []
        self.agent_id = self.token = None
        self._ids = itertools.count(1)
        self._replies = {}
        self._arrived = asyncio.Event()
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, server, codec="json", bearer=None):
        socket = await connect(
            server.ws_url,
            subprotocols=[f"thoughtbox.v1.{codec}"] if codec else None,
            additional_headers={"Authorization": f"Bearer {bearer}"} if bearer else None,
            proxy=None,
        )
        return cls(socket)

    async def send(self, operation, args=None, **fields):
        """Send without waiting, and return the request's id."""
        frame = {"id": next(self._ids), "operation": operation, "args": args or {}, **fields}
        await self.socket.send(msgpack.packb(frame) if self.binary else json.dumps(frame, ensure_ascii=False))
        return frame["id"]

    async def reply(self, request_id):
        await self.until(lambda: request_id in self._replies)
        return self._replies.pop(request_id)

    async def ask(self, operation, /, **args):
        fields = {"key": args.pop("key")} if "key" in args and operation != "hello" else {}
        return await self.reply(await self.send(operation, args, **fields))

    async def call(self, operation, /, **args):
        reply = await self.ask(operation, **args)
        assert "result" in reply, reply
        return reply["result"]

    async def refused(self, code, operation, /, **args):
        reply = await self.ask(operation, **args)
        assert reply.get("error", {}).get("code") == code, reply
        assert reply["error"]["message"]
        assert reply["error"]["hint"]
        return reply["error"]

    async def register(self, name, **args):
        result = await self.call("register", name=name, **args)
        self.agent_id, self.token = result["agentId"], result["token"]
        return self

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE_S):
            while not (outcome := condition()):
                if self._reader.done():
                    raise ConnectionError("the connection closed")
                self._arrived.clear()
                await self._arrived.wait()
        return outcome

    async def events_to(self, seq):
        """The events received, once that at `seq` is among them."""
        await self.until(lambda: self.events and self.events[-1]["seq"] >= seq)
        return self.events

    async def event(self, kind):
        """The first event of a type."""
        return await self.until(lambda: next((each for each in self.events if each["type"] == kind), None))

    async def stream_error(self):
        """Why a stream ended, once one has."""
        return await self.until(
            lambda: next((each["error"] for each in self.pushes if "error" in each), None)
        )

    async def close(self):
        await self.socket.close()
        await self._reader

    async def _read(self):
        try:
            async for data in self.socket:
                frame = msgpack.unpackb(data) if self.binary else json.loads(data)
                if "id" in frame:
                    self._replies[frame["id"]] = frame
                elif "events" in frame:
                    self.events += frame["events"]
                else:
                    self.pushes.append(frame)
                self._arrived.set()
        except ConnectionClosed:
            pass
        finally:
            self._arrived.set()


@contextlib.asynccontextmanager
async def wires():
    """Yields a function that opens a `Wire`, and closes them all at the end."""
    opened = []

    async def open_wire(server, codec="json", bearer=None):
        opened.append(await Wire.open(server, codec, bearer))
        return opened[-1]

    yield open_wire
    for wire in opened:
        await wire.close()


def http(server, path, body=None, headers=None):
    """Returns the status and the body, decoded."""
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    request = urllib.request.Request(server.url + path, data, headers or {})
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=PATIENCE_S
        )
    except urllib.error.HTTPError as error:
        response = error
    with response:
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.load(response) if is_json else response.read().decode()


def metric(server, series):
    samples = dict(line.rsplit(" ", 1) for line in http(server, "/metrics")[1].splitlines())
    return float(samples.get(f"thoughtbox_{series}", 0))


async def eventually(ask):
    """Poll for a condition that nothing announces."""
    async with asyncio.timeout(PATIENCE_S):
        while not (outcome := await ask()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return outcome
