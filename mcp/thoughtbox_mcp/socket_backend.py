"""The stdio bridge's backend, which reaches the server through the SDK's WebSocket client."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator
from typing import Any, Protocol

import msgspec

from thoughtbox_client.client import Client
from thoughtbox_mcp.authors import registers
from thoughtbox_mcp.backend import Fields
from thoughtbox_protocol.errors import ThoughtboxError, Unauthenticated, Unavailable
from thoughtbox_protocol.operation import Operation, Write

# With the longest wait, this stays near the minute after which hosts give up on a call.
CALL_TIMEOUT_S = 15.0

_DESCRIPTION = "The agents of one repository"


class Surroundings(Protocol):
    """What the process that runs the bridge provides."""

    def ensure_server(self) -> None:
        """Start a local server if one is needed. It may block, and may raise Unavailable."""

    def note_identity(self, agent_id: str, token: str, workspace_id: str | None) -> None: ...

    def note_session(self, session_id: str) -> None: ...

    def last_sent(self, reader: str) -> str: ...

    def note_sent(self, reader: str, ack: str) -> None: ...


class Checkout(Protocol):
    """The folder in which the agent works."""

    def note_acted(self) -> None:
        """The agent may have changed files, so it is time to look for clashes."""

    def head(self) -> tuple[str | None, str | None]:
        """The git branch and commit."""

    def relative(self, path: str) -> str:
        """A path inside the checkout, as it is named in every worktree."""

    def hunk_for(self, notice: Fields, reader: str) -> str | None:
        """The teammate's lines, if the notice is of a clash."""


class SocketBackend:
    """One connection for the host's whole session, as a `Backend`."""

    has_session = True

    def __init__(
        self,
        surroundings: Surroundings,
        checkout: Checkout,
        agent_id: str | None,
        name: str | None,
        workspace: str | None,
    ) -> None:
        self.agent_id = agent_id
        self.registered: dict[str, str] = {}
        self.surroundings = surroundings
        self._checkout = checkout
        self._new_client = functools.partial(Client, agent_id=agent_id, name=name, timeout=CALL_TIMEOUT_S)
        self._client = self._new_client()
        self._token: str | None = None
        self._workspace = workspace
        self._home: str | None = None
        self._arrived_at_store: str | None = None
        # Once the agent that the session began as has acted, a registration is a sub-agent's.
        self._keeps_identity = False
        self._identity_lock = asyncio.Lock()

    async def arrive(self) -> None:
        """Connect and join the workspace, once for each store. After a failure, the next call tries again."""
        async with self._identity_lock:
            if not self._client.connected:
                await asyncio.to_thread(self.surroundings.ensure_server)
            if self._arrived_at_store and not await self._has_another_store():
                return
            self.registered.clear()
            try:
                await self._client.connect()
                if self._workspace:
                    self._home = await self._client.join_or_create(
                        self._workspace, _DESCRIPTION, subscribe=False
                    )
                    self._keeps_identity = True
            except (ThoughtboxError, ValueError, OSError) as error:
                # A client that was refused stays closed.
                await self._client.close()
                self._client = self._new_client()
                raise _for_the_model(error) from None
            self._arrived_at_store = self._client.store_id
            self._take_identity()

    async def close(self) -> None:
        await self._client.close()

    async def home(self) -> str | None:
        await self.arrive()
        return self._home

    async def send(self, args: Operation[Any]) -> Fields:
        await self.arrive()
        if registers(args):
            # Shielded, or a cancelled call could leave the connection acting as the wrong agent.
            return await asyncio.shield(self._register(args))
        result = await self._call(args)
        self._keeps_identity |= isinstance(args, Write) and not self.registered
        self._checkout.note_acted()
        for notice in result.get("notices", ()):
            if self.agent_id and (hunk := self._checkout.hunk_for(notice, self.agent_id)):
                notice["theirHunk"] = hunk
        return result

    async def last_sent(self, reader: str) -> str:
        return self.surroundings.last_sent(reader)

    async def note_sent(self, reader: str, ack: str) -> None:
        self.surroundings.note_sent(reader, ack)

    @contextlib.asynccontextmanager
    async def follow(self, workspace_id: str) -> AsyncIterator[AsyncIterator[Fields]]:
        async with Client(token=self._token) as follower:
            await follower.subscribe(workspace_id)
            yield (msgspec.to_builtins(event) async for event in follower.events())

    async def _has_another_store(self) -> bool:
        # If the server is away, the call itself waits for longer, and says so.
        with contextlib.suppress(Unavailable):
            await self._client.connect()
        return self._client.store_id != self._arrived_at_store

    async def _register(self, args: Operation[Any]) -> Fields:
        async with self._identity_lock:
            result = await self._call(args)
            if not self._keeps_identity:
                self._take_identity()
            elif result["agentId"] == self.agent_id:
                return result
            else:
                await self._client.call("hello", token=self._token)
            self.registered[result["agentId"]] = result["name"]
            return result

    async def _call(self, args: Operation[Any]) -> Fields:
        fields = msgspec.to_builtins(args)
        if fields.get("paths"):
            fields["paths"] = [self._checkout.relative(each) for each in fields["paths"]]
        if hasattr(args, "git_commit") and not (fields.get("gitBranch") or fields.get("gitCommit")):
            fields["gitBranch"], fields["gitCommit"] = self._checkout.head()
        return await self._client.call(args.declaration.name, **fields)

    def _take_identity(self) -> None:
        self.agent_id, self._token = self._client.agent_id, self._client.token
        if self.agent_id and self._token:
            self.surroundings.note_identity(self.agent_id, self._token, self._home)


def _for_the_model(error: Exception) -> ThoughtboxError:
    """The bridge's own identity comes from its environment, which only the user can change."""
    if isinstance(error, Unauthenticated):
        return Unauthenticated(error.message, "Ask your user to check THOUGHTBOX_KEY and THOUGHTBOX_TOKEN.")
    return error if isinstance(error, ThoughtboxError) else Unavailable(str(error))
