"""The writers: SDK clients that think, post, read, race for problems and contradict each other.

The SDK keys every write, so writes with no key come from bare sockets.
"""

import asyncio
import contextlib
import itertools
import json
import random
from dataclasses import dataclass

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from benchmarks.faults.history import Call
from thoughtbox_client import Client
from thoughtbox_protocol import ThoughtboxError

WRITERS_PER_NODE = 4
CALLS_IN_FLIGHT_PER_WRITER = 3
CONTESTS_AT_ONCE = 12
# Most writes go to the first workspace, so that the nodes fight over its lock.
WORKSPACE_WEIGHTS = (3, 1)
THOUGHTS_PER_BRANCH = 200
PATIENCE_S = 120
RETRY_AFTER_S = 0.1
OPEN_TIMEOUT_S = 2
# Hashes must agree on escapes, and on characters past the basic plane.
ORNAMENTS = ("", ' "quoted" \\ and\ttabbed', " naïve → 思考 🧠", " long" * 200)


@dataclass
class _Workspace:
    id: str
    last_on_main: int = 0


class Workload:
    """Half the writers know one node alone. If all could move, the faults would soon herd them onto one."""

    def __init__(self, urls, history, seed, state_dir):
        def client(name, urls):
            return Client(
                urls, agent_id=name, timeout=PATIENCE_S, connect_timeout=PATIENCE_S, state_dir=state_dir
            )

        self.acknowledged = 0
        self._history = history
        self._seed = seed
        self._urls = urls
        self._ticks, self._numbers = itertools.count(), itertools.count()
        self._workspaces = []
        self._unshared = None
        self._is_stopping = False
        self._progressed = asyncio.Event()
        self._lead = client("lead", urls)
        self._writers_by_node = [
            [
                client(f"writer-{node}{letter}", urls[node:] + urls[:node] if place % 2 else urls[node])
                for place, letter in enumerate("abcdefgh"[:WRITERS_PER_NODE])
            ]
            for node in range(len(urls))
        ]
        self._writers = list(itertools.chain(*self._writers_by_node))

    @property
    def watched_ids(self):
        return [workspace.id for workspace in self._workspaces]

    @property
    def workspace_ids(self):
        return [*self.watched_ids, self._unshared.id]

    @contextlib.asynccontextmanager
    async def assembled(self):
        async with contextlib.AsyncExitStack() as clients:
            for each in (self._lead, *self._writers):
                await clients.enter_async_context(each)
            for number, _ in enumerate(WORKSPACE_WEIGHTS):
                created = await self._lead.create_workspace(f"faults-{number}", "", subscribe=False)
                self._workspaces.append(_Workspace(created.workspace_id))
                for writer in self._writers:
                    await writer.join_workspace(created.workspace_id, subscribe=False)
            # A node that is alone on a log keeps its lock and knows its keys. This one's clients start on one node.
            founder, *others = self._writers_by_node[0]
            created = await founder.create_workspace("faults-unshared", "", subscribe=False)
            self._unshared = _Workspace(created.workspace_id)
            for writer in others:
                await writer.join_workspace(created.workspace_id, subscribe=False)
            yield self

    async def run(self):
        """Returns after `stop`, once every call has its answer."""
        steps = [(self._work_alone, writer) for writer in self._writers * CALLS_IN_FLIGHT_PER_WRITER]
        steps += [(self._race_for_problem,), (self._dispute,)] * (CONTESTS_AT_ONCE // 2)
        steps += [(self._work_unshared, writer) for writer in self._writers_by_node[0]]
        steps += [(self._write_without_keys, url) for url in self._urls]
        await asyncio.gather(*(self._repeat(number, *step) for number, step in enumerate(steps)))

    def stop(self):
        self._is_stopping = True

    async def reach(self, acknowledged):
        """Raises TimeoutError if the writers stall."""
        while self.acknowledged < acknowledged:
            self._progressed.clear()
            async with asyncio.timeout(PATIENCE_S):
                await self._progressed.wait()

    async def _repeat(self, number, step, *args):
        dice = random.Random(f"{self._seed}/writer/{number}")
        while not self._is_stopping:
            await step(dice, dice.choices(self._workspaces, WORKSPACE_WEIGHTS)[0], *args)

    async def _work_alone(self, dice, workspace, writer):
        text = self._text() + dice.choice(ORNAMENTS)
        match dice.choices(("main", "branch", "message", "read"), (4, 3, 3, 1))[0]:
            case "main":
                call = await self._call(writer, workspace, "thought", thought=text, branchId="main")
                if call.result:
                    workspace.last_on_main = call.result["thoughtNumber"]
            case "branch":
                # Writers share a branch, and so race to create it.
                fork = workspace.last_on_main
                branch = f"side-{fork // THOUGHTS_PER_BRANCH}"
                await self._call(
                    writer, workspace, "thought", thought=text, branchId=branch, branchFromThought=fork
                )
            case "message":
                await self._call(writer, workspace, "post_message", content=text)
            case "read":
                await self._call(writer, workspace, "read_events", limit=1)

    async def _work_unshared(self, dice, _workspace, writer):
        await self._work_alone(dice, self._unshared, writer)

    async def _write_without_keys(self, _dice, workspace, url):
        """Each write is sent once, on a socket that lasts until one fails."""
        address, author = url.replace("http", "ws", 1) + "/ws", self._lead.agent_id
        headers = {"Authorization": f"Bearer {self._lead.token}"}
        options = {"proxy": None, "open_timeout": OPEN_TIMEOUT_S, "close_timeout": 0}
        with contextlib.suppress(OSError, EOFError, WebSocketException):
            async with connect(address, additional_headers=headers, **options) as socket:
                while not self._is_stopping:
                    args = {"workspaceId": workspace.id, "thought": self._text(), "branchId": "main"}
                    call = Call(author, "thought", args, next(self._ticks), 0, has_key=False)
                    reply = {"error": {"code": "unavailable"}}
                    try:
                        await socket.send(json.dumps({"id": 1, "operation": "thought", "args": args}))
                        reply = json.loads(await asyncio.wait_for(socket.recv(), PATIENCE_S))
                    finally:
                        call.result, call.error = reply.get("result"), reply.get("error")
                        self._record(call)
                    if call.error:
                        break
        await asyncio.sleep(RETRY_AFTER_S)

    async def _race_for_problem(self, dice, workspace):
        racers = [dice.choice(writers) for writers in self._writers_by_node]
        created = await self._call(
            self._lead, workspace, "create_problem", title=self._text(), description=""
        )
        if not created.result:
            return

        async def race(racer):
            claim = await self._call(racer, workspace, "claim_problem", problemId=created.result["problemId"])
            if claim.result:
                await self._call(
                    racer, workspace, "thought", thought=self._text(), branchId=claim.result["branchId"]
                )

        await asyncio.gather(*map(race, racers))

    async def _dispute(self, dice, workspace):
        one, other = (dice.choice(writers) for writers in dice.sample(self._writers_by_node, 2))
        claim = f"service_{next(self._numbers)} is healthy"
        dispute = await asyncio.gather(
            self._call(one, workspace, "thought", thought=f"CLAIM: {claim}", branchId="main"),
            self._call(other, workspace, "post_message", content=f"CLAIM: ¬({claim})"),
        )
        self._history.disputes.append(tuple(dispute))

    def _text(self):
        return f"write {next(self._numbers)}"

    async def _call(self, client, workspace, operation, **args):
        call = Call(client.agent_id, operation, {"workspaceId": workspace.id, **args}, next(self._ticks), 0)
        try:
            call.result = await client.call(operation, **call.args)
        except ThoughtboxError as error:
            call.error = error.to_wire()
        self._record(call)
        return call

    def _record(self, call):
        call.answered = next(self._ticks)
        self._history.calls.append(call)
        if call.is_acknowledged_write:
            self.acknowledged += 1
            self._progressed.set()
