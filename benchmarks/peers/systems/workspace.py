"""Thoughtbox's wire, in JSON. Every connection shows a member's token."""

import itertools
import json
from contextlib import closing

from benchmarks.peers.links import PATIENCE_S, RunFailed, WebSocket
from benchmarks.peers.load import MARKER, Writer, open_many, write_while

THOUGHT = (
    f"S1|O|-|Looked at request %07d: the handler waits on the pool, then runs two queries. {MARKER.decode()}"
)
FILL_IN_FLIGHT = 250


_keys = itertools.count()


def new_key():
    return b"%032d" % next(_keys)


def as_json(value):
    return json.dumps(value, separators=(",", ":")).encode()


def request(operation, **args):
    return as_json({"id": 1, "operation": operation, "args": args})


async def call(link, operation, patience=PATIENCE_S, **args):
    link.send(request(operation, **args))
    while "id" not in (frame := json.loads(await link.receive(patience=patience))):
        pass
    if "error" in frame:
        raise RunFailed(f"{operation} was refused: {frame['error']}")
    return frame["result"]


async def connect(port, token=None):
    return await WebSocket.open(port, "/ws", [f"Authorization: Bearer {token}"] if token else [])


class Workspace:
    """Connections take the members' tokens in turn, and the nodes' ports."""

    def __init__(self, stack, ports, workspace_id, tokens):
        self.stack = stack
        self.ports = ports
        self.id = workspace_id
        self.tokens = tokens

    @classmethod
    async def create(cls, stack, ports, members):
        with closing(await connect(ports[0])) as link:
            tokens = [(await call(link, "register", name="Agent 0"))["token"]]
            created = await call(link, "create_workspace", name="Work", description="", subscribe=False)
            joining = {"workspaceId": created["workspaceId"], "subscribe": False}
            for number in range(1, members):
                tokens.append((await call(link, "register", name=f"Agent {number}"))["token"])
                await call(link, "join_workspace", **joining)
        return cls(stack, ports, created["workspaceId"], tokens)

    async def connect(self, number=0):
        return await connect(self.ports[number % len(self.ports)], self.tokens[number % len(self.tokens)])

    async def reader(self, number=0):
        link = await self.connect(number)
        await call(link, "subscribe", workspaceId=self.id)
        return link

    async def writer(self, number=0, text=THOUGHT):
        """Its thoughts are `text % 0`, `text % 1` and so on."""
        return self._writer_on(self.stack.enter_context(closing(await self.connect(number))), text)

    async def keyed_writer(self, number=0):
        writer = await self.writer(number)
        return writer._replace(compose=lambda: b'%b,"key":"%b"}' % (writer.compose()[:-1], new_key()))

    async def writers(self):
        """One for each member."""
        return [self._writer_on(each) for each in await open_many(self.stack, len(self.tokens), self.connect)]

    async def fill(self, count, text=THOUGHT):
        writer = await self.writer(text=text)
        for done in range(0, count, FILL_IN_FLIGHT):
            await write_while([writer], lambda sent: not sent, min(FILL_IN_FLIGHT, count - done))
        writer.link.close()

    async def stored(self):
        """How many events its log holds."""
        with closing(await self.connect()) as link:
            return (await call(link, "workspace_status", workspaceId=self.id, limit=1))["seq"]

    def _writer_on(self, link, text=THOUGHT):
        template, numbers = request("thought", workspaceId=self.id, thought=text), itertools.count()
        return Writer(link, lambda: template % next(numbers), acknowledgement=b'"result"')
