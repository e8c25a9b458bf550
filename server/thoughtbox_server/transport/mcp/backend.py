"""The MCP tools' backend over HTTP, which calls the dispatcher in this process."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import msgspec
from starlette.requests import Request

from thoughtbox_mcp.authors import registers
from thoughtbox_mcp.backend import Fields
from thoughtbox_protocol.codecs import JSON
from thoughtbox_protocol.errors import NotFound, ThoughtboxError, Unauthenticated, Unavailable
from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_protocol.operations.streams import Subscribe
from thoughtbox_protocol.operations.team import NOTHING_READ
from thoughtbox_server.api.dispatcher import Dispatcher
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.engine.batch import shutting_down
from thoughtbox_server.identity.caller import Caller
from thoughtbox_server.streams.outbox import Outbox
from thoughtbox_server.transport.frontend import Frontend
from thoughtbox_server.transport.mcp.sessions import McpSessions, is_recorded_kind
from thoughtbox_server.transport.replies import authenticate

MAX_STAGES_REMEMBERED = 10_000


@dataclass
class _Stage:
    """A client's gateway stage. It only decides which step `get_state` suggests, so a node may forget it."""

    number: int = 0


@functools.lru_cache(MAX_STAGES_REMEMBERED)
def _stage_of(client: str) -> _Stage:
    return _Stage()


class HttpBackend:
    """Serves one HTTP request, as a `thoughtbox_mcp.backend.Backend`."""

    def __init__(self, frontend: Frontend, sessions: McpSessions, request: Request) -> None:
        self.session_id: str | None = None
        self.request_id: object = None
        self.registered: dict[str, str] = {}
        self._frontend = frontend
        self._sessions = sessions
        self._request = request
        self._caller = Caller(frontend.node.settings, frontend.node.agents)
        self._has_own_identity = False
        self._is_abandoned = False
        self._waits_end = asyncio.Event()

    async def authenticate(self) -> None:
        await authenticate(self._request, self._caller)
        self._has_own_identity = not self._caller.actor.is_guest
        if not (self._has_own_identity or self._caller.has_key):
            raise Unauthenticated("This server has a key.", "Send Authorization: Bearer TOKEN-OR-KEY.")

    def use_session(self, session_id: str) -> None:
        self.session_id = session_id
        self._caller.resume_guest(session_id)

    async def resume_session(self, session_id: str) -> str:
        """Returns the id under which the session is stored."""
        if not await self._sessions.exists(session_id):
            if is_recorded_kind(session_id) or not self._has_own_identity:
                raise NotFound(
                    "That MCP session has ended, or never began.", "Send initialize without Mcp-Session-Id."
                )
            # A token outlives its session from an earlier release. Anyone could choose the same id, so the
            # session is made this token's alone.
            session_id = f"{session_id} {self._request.headers['authorization']}"
        self.use_session(session_id)
        caller, shown = self._caller, self._caller.actor
        for agent in await self._sessions.agents_of(session_id):
            if agent.agent_id != shown.agent_id:
                caller.become(agent)
                self.registered[agent.agent_id] = agent.name
        caller.actor = shown if self._has_own_identity else caller.actor
        return session_id

    @property
    def agent_id(self) -> str | None:
        return self._caller.actor.agent_id

    @property
    def has_session(self) -> bool:
        return self.session_id is not None

    async def home(self) -> None:
        return None

    async def send(self, args: Operation[Any]) -> Fields:
        caller, before = self._caller, self._caller.actor
        stage = _stage_of(hash_secret(self.session_id) if self.session_id else before.principal)
        caller.gateway_stage = stage.number
        result = await self._dispatch(args)
        stage.number = caller.gateway_stage
        if registers(args):
            await self._note_registration()
            caller.actor = before if self._has_own_identity else caller.actor
        fields: Fields = msgspec.json.decode(msgspec.json.encode(result))
        return fields

    async def last_sent(self, reader: str) -> str:
        return await self._sessions.last_sent(reader)

    async def note_sent(self, reader: str, ack: str) -> None:
        if self._is_abandoned or await self._request.is_disconnected():
            return
        if self.session_id and ack != NOTHING_READ:
            await self._sessions.note_answer(self.session_id, self.request_id, reader, ack)
        else:
            await self._sessions.note_sent(reader, ack)

    @contextlib.asynccontextmanager
    async def follow(self, workspace_id: str) -> AsyncIterator[AsyncIterator[Fields]]:
        frames = _Frames(1)
        outbox = Outbox(self._frontend.node.stores.logs, JSON, frames)

        async def end_with_the_waits() -> None:
            await self._waits_end.wait()
            await frames.end_with(shutting_down())

        ending = asyncio.create_task(end_with_the_waits())
        try:
            await self._dispatch(Subscribe(workspace_id), outbox)
            yield _events_in(frames)
        finally:
            outbox.close()
            ending.cancel()

    def end_waits(self) -> None:
        self._waits_end.set()

    def abandon(self) -> None:
        """Note that the client cancelled the request, so that the notices in its result stay unread."""
        self._is_abandoned = True
        self.end_waits()

    async def _note_registration(self) -> None:
        agent = await self._frontend.node.agents.find(self._caller.actor.principal)
        if agent and self.session_id:
            await self._sessions.add(self.session_id, agent)
            self.registered[agent.agent_id] = agent.name

    async def _dispatch(self, args: Operation[Any], outbox: Outbox | None = None) -> Result:
        outcomes: list[Result | ThoughtboxError] = []
        dispatcher = self._frontend.new_dispatcher(
            self._caller, lambda _, outcome: outcomes.append(outcome), outbox
        )
        await dispatcher.dispatch({"operation": args.declaration.name, "args": msgspec.to_builtins(args)})
        await dispatcher.settle()
        if not outcomes:
            await self._wait_for_long_poll(dispatcher)
        if isinstance(outcomes[0], ThoughtboxError):
            raise outcomes[0]
        return outcomes[0]

    async def _wait_for_long_poll(self, dispatcher: Dispatcher) -> None:
        # The body has been read, so all that can still be received is that the client has gone.
        ends = (dispatcher.finish(), self._waits_end.wait(), self._request.receive())
        tasks = [asyncio.ensure_future(each) for each in ends]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            dispatcher.close()
            for task in tasks:
                task.cancel()
        await dispatcher.finish()


class _Frames(asyncio.Queue[bytes]):
    """Where an outbox delivers when there is no socket."""

    def write_now(self, frame: bytes) -> bool:
        return False

    async def send(self, frame: bytes) -> None:
        await self.put(frame)

    async def abort(self) -> None:
        await self.end_with(Unavailable("The stream failed.", "Follow it again."))

    async def end_with(self, error: ThoughtboxError) -> None:
        await self.put(JSON.encode({"error": error.to_wire()}))


async def _events_in(frames: asyncio.Queue[bytes]) -> AsyncIterator[Fields]:
    while True:
        frame = JSON.decode(await frames.get())
        if "error" in frame:
            raise ThoughtboxError.from_wire(frame["error"])
        for event in frame.get("events", ()):
            yield event
