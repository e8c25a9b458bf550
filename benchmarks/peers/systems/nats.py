"""NATS and JetStream. Subscribers come over WebSocket, as ours do; writers over plain TCP, its fastest way."""

import functools
import itertools
import json
import re
import subprocess
from contextlib import closing

from benchmarks.peers.links import BINARY, Link, RunFailed, WebSocket
from benchmarks.peers.load import Writer
from benchmarks.peers.processes import scratch_folder, start
from benchmarks.peers.systems import installing
from benchmarks.peers.systems.workspace import as_json, new_key
from tests.support.server import free_port

FIRST_WITH_SYNC_ALWAYS = (2, 10)
_names = (f"s{number}" for number in itertools.count())


@functools.cache
def find_nats():
    path = installing.program("NATS", "nats-server", apt="nats-server", conda="nats-server")
    if version_of(path) < FIRST_WITH_SYNC_ALWAYS:  # as Debian 12's is
        path = installing.from_debian("trixie", "nats-server") or path
    installing.versions["NATS"] = ".".join(map(str, version_of(path)))
    return path


def version_of(path):
    said = subprocess.run([path, "--version"], capture_output=True, text=True, check=True).stdout
    return tuple(map(int, re.search(r"(\d+)\.(\d+)\.(\d+)", said).groups()))


def find_jetstream():
    """The same program, if it can sync each write."""
    if version_of(path := find_nats()) < FIRST_WITH_SYNC_ALWAYS:
        raise installing.Missing(JetStream.name, "this nats-server lacks it. Put 2.10 or later on PATH.")
    return path


class BinaryWebSocket(WebSocket):
    opcode = BINARY


class Nats:
    name = "NATS over WebSocket"
    find_program = staticmethod(find_nats)

    def __init__(self, stack):
        self.stack = stack
        self.port, self.websocket_port = free_port(), free_port()
        folder = scratch_folder(stack)
        settings = {
            "listen": f"127.0.0.1:{self.port}",
            "websocket": {"listen": f"127.0.0.1:{self.websocket_port}", "no_tls": True},
            # The load answers no PING.
            "ping_interval": "1h",
        }
        (folder / "nats.conf").write_text(json.dumps(settings | self._storage(folder), indent=1))
        # It opens its WebSocket port first.
        self.processes = [start(stack, [self.find_program(), "--config", folder / "nats.conf"], self.port)]

    def _storage(self, folder):
        return {}

    async def topic(self, payload):
        return Subject(self, payload)

    async def connect(self, subject, over_websocket=False):
        """A link that is subscribed to `subject`."""
        link = await (BinaryWebSocket.open(self.websocket_port) if over_websocket else Link.open(self.port))
        link.send(b'CONNECT {"verbose":false,"headers":true}\r\nSUB %b 1\r\nPING\r\n' % subject.encode())
        await link.receive(b"PONG")
        return link


class LaxJetStream(Nats):
    name = "JetStream's default, which acknowledges before the disk"

    def _storage(self, folder):
        return {"jetstream": {"store_dir": str(folder)}}

    async def topic(self, payload):
        stream = Stream(self, payload)
        await self.ask(f"STREAM.CREATE.{stream.name}", {"name": stream.name, "storage": "file"})
        return stream

    async def ask(self, action, body):
        inbox = next(_names)
        with closing(await self.connect(inbox)) as link:
            link.send(_publication(f"$JS.API.{action} {inbox}", as_json(body)))
            message = await link.receive(b"MSG ")
            while not message.endswith(b"}\r\n"):
                message += await link.receive()
        answer = json.loads(message[message.index(b"{") :])
        if "error" in answer:
            raise RunFailed(f"JetStream refused {action}: {answer['error']}")
        return answer


class JetStream(LaxJetStream):
    name = "JetStream with sync_interval: always"
    find_program = staticmethod(find_jetstream)

    def _storage(self, folder):
        return {"jetstream": {"store_dir": str(folder), "sync_interval": "always"}}


class Subject:
    def __init__(self, nats, payload):
        self.nats = nats
        self.payload = payload
        self.name = next(_names)

    async def reader(self, _number=0):
        return await self.nats.connect(self.name, over_websocket=True)

    async def writer(self, _number=0):
        link = self.nats.stack.enter_context(closing(await self.nats.connect(next(_names))))
        message = _publication(self.name, self.payload)
        return Writer(link, lambda: message)


class Stream(Subject):
    async def reader(self, _number=0):
        """A push consumer that acknowledges nothing and is kept in memory: the cheapest that there is."""
        inbox = next(_names)
        link = await self.nats.connect(inbox, over_websocket=True)
        config = {
            "deliver_subject": inbox,
            "deliver_policy": "new",
            "ack_policy": "none",
            "mem_storage": True,
        }
        await self.nats.ask(f"CONSUMER.CREATE.{self.name}", {"stream_name": self.name, "config": config})
        return link

    async def writer(self, _number=0):
        link, subjects = await self._link_with_inbox()
        message = _publication(subjects, self.payload)
        return Writer(link, lambda: message, acknowledgement=b'"seq"')

    async def keyed_writer(self, _number=0):
        link, subjects = await self._link_with_inbox()

        def compose():
            head = b"NATS/1.0\r\nNats-Msg-Id: %b\r\n\r\n" % new_key()
            sizes = len(head), len(head) + len(self.payload)
            return b"HPUB %b %d %d\r\n%b%b\r\n" % (subjects.encode(), *sizes, head, self.payload)

        return Writer(link, compose, acknowledgement=b'"seq"')

    async def stored(self):
        return (await self.nats.ask(f"STREAM.INFO.{self.name}", {}))["state"]["messages"]

    async def _link_with_inbox(self):
        """A link, and the subjects that publish to this stream and have the acknowledgement sent back."""
        inbox = next(_names)
        return self.nats.stack.enter_context(closing(await self.nats.connect(inbox))), f"{self.name} {inbox}"


def _publication(subjects, payload):
    return b"PUB %b %d\r\n%b\r\n" % (subjects.encode(), len(payload), payload)
