"""The registry of agents and their tokens, kept in the directory. Only a token's hash is stored or compared."""

import hmac
import logging
import uuid
from collections.abc import AsyncIterator
from typing import Protocol
from weakref import WeakKeyDictionary

import msgspec
from msgspec.structs import replace

from thoughtbox_protocol.errors import Forbidden, InvalidArgs, Unauthenticated
from thoughtbox_protocol.fields import Record
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_protocol.operations.identity import ClientInfo, Register
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Profile
from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.actor import ADMIN_PREFIX, GUEST_PREFIX, SYSTEM_ID, VIEWER_PREFIX, Actor
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.domain.timestamps import timestamp
from thoughtbox_server.storage.ports import Cursors, Directory, DirectoryRow

_TOKEN_SERIAL = "token_serial"
_AGENTS = "agents"
_TOKENS = "tokens"

logger = logging.getLogger(__name__)


def is_secret(shown: str, *expected: str | None) -> bool:
    """Whether `shown` is one of the expected secrets, compared in constant time."""
    return any(
        each is not None and hmac.compare_digest(hash_secret(shown), hash_secret(each)) for each in expected
    )


class TokenHolder(Protocol):
    """A connection that has shown a token, and must be told if it is revoked."""

    def lose(self, agent_id: str) -> None: ...


class Revocations:
    """Tells connections, on any node, that a token which they showed has been revoked.

    An agent's tokens have serial numbers. One with a lower number than the stored one is revoked.
    """

    def __init__(self, cursors: Cursors) -> None:
        self._cursors = cursors
        self._holders: dict[str, WeakKeyDictionary[TokenHolder, int]] = {}

    def watch(self, holder: TokenHolder, agent_id: str, serial: int) -> None:
        if agent_id not in self._holders:
            self._holders[agent_id] = WeakKeyDictionary()
        self._holders[agent_id][holder] = serial

    def unwatch(self, holder: TokenHolder, agent_id: str) -> None:
        if holders := self._holders.get(agent_id):
            holders.pop(holder, None)

    async def announce(self, agent_id: str, serial: int) -> None:
        await self._cursors.advance(_TOKEN_SERIAL, {agent_id: serial})
        self._enforce(agent_id, serial)

    async def check(self) -> None:
        """Apply the revocations that other nodes have stored."""
        self._holders = {agent_id: holders for agent_id, holders in self._holders.items() if holders}
        if self._holders:
            for agent_id, serial in (await self._cursors.read(_TOKEN_SERIAL, list(self._holders))).items():
                self._enforce(agent_id, serial)

    def _enforce(self, agent_id: str, serial: int) -> None:
        for holder, held in list(self._holders.get(agent_id, {}).items()):
            if held < serial:
                holder.lose(agent_id)


class Agent(Record, kw_only=True):
    """A registered agent has a token. A delegate has none, and acts only through its parent.

    A viewer is kept here too: it has a token, and the id of the workspace that it `views`. An id that
    came with an import has the `origin` of that file. `made_by` is the admin or coordinator that made it.
    """

    agent_id: str
    name: str
    registered_at: str
    token_hash: str | None = None
    token_serial: int = 0
    parent_id: str | None = None
    views: str | None = None
    profile: Profile | None = None
    client_info: ClientInfo | None = None
    origin: str | None = None
    made_by: str | None = None


class Agents:
    """Registers and authenticates agents, delegates and viewers."""

    def __init__(self, directory: Directory, cursors: Cursors) -> None:
        self._directory = directory
        self.revocations = Revocations(cursors)

    async def find(self, agent_id: str) -> Agent | None:
        stored = await self._directory.get(_AGENTS, agent_id)
        return None if stored is None else msgspec.json.decode(stored, type=Agent)

    async def page(self, after: str | None, limit: int) -> list[Agent]:
        """Agents, delegates and viewers, in the order of their ids."""
        rows = await self._directory.scan(_AGENTS, after, limit)
        return [msgspec.json.decode(stored, type=Agent) for _, stored in rows]

    async def viewers(self) -> AsyncIterator[Agent]:
        """Their ids share a reserved prefix, so they lie together and need no index."""
        after = VIEWER_PREFIX
        while page := await self.page(after, MAX_PAGE_ITEMS):
            for each in page:
                if not each.views:
                    return
                yield each
            after = page[-1].agent_id

    async def authenticate(self, token: str) -> Agent:
        if agent := await self.holder_of(token):
            return agent
        raise Unauthenticated(
            "This server knows no such token.",
            "If this server issued it, it was revoked: ask the admin for reissue_token. A new agent calls register.",
        )

    async def register(self, args: Register, token: str, made_by: str | None = None) -> Agent:
        """Create an agent; or, if the token is one's already, return that one."""
        token_hash = hash_secret(token)
        if holder := await self.holder_of(token):
            if args.agent_id in (None, holder.agent_id) and not holder.views:
                # Claimed again, so that a retry too is answered only once the replicas have the agent.
                return await self._claim(holder)
            raise InvalidArgs(
                "That token belongs to another agent.", "Make a new one, or leave it out.", argument="token"
            )
        # Derived from the token, so that two attempts that race, on any nodes, make one agent.
        agent_id = args.agent_id or str(uuid.UUID(hash_secret(token_hash)[:32], version=4))
        # The index entry goes first and the record second, as the commit: a crash between leaves no agent.
        await self._directory.put(_TOKENS, token_hash, agent_id.encode())
        agent = await self._claim(
            Agent(
                agent_id=agent_id,
                name=args.name,
                registered_at=timestamp(now_ms()),
                token_hash=token_hash,
                profile=args.profile,
                client_info=args.client_info,
                made_by=made_by,
            )
        )
        if agent.token_hash != token_hash:
            await self._directory.delete(_TOKENS, token_hash)
            raise _taken(agent)
        _log("Registered", agent, made_by or agent_id)
        return agent

    async def register_viewer(self, views: str, token: str, name: str | None, made_by: str) -> Agent:
        viewer_id = f"{VIEWER_PREFIX}{uuid.uuid4()}"
        viewer = Agent(
            agent_id=viewer_id,
            name=name or "Viewer",
            registered_at=timestamp(now_ms()),
            views=views,
            made_by=made_by,
        )
        await self._store_with_token(viewer, token)
        _log("Registered", viewer, made_by)
        return viewer

    async def reserve(self, agent: Agent) -> Agent:
        """Take an id for an agent that has no token yet, if it is free. Returns whoever has it now."""
        return await self._claim(agent)

    async def replace_token(self, agent: Agent, token: str | None, *, by: str) -> None:
        """With None, the agent has no token until the admin reissues one. Its id stays taken.

        The viewers that it made end either way, since whoever stole the old token may have made them.
        """
        serial = agent.token_serial + 1
        await self._store_with_token(replace(agent, token_serial=serial), token)
        await self.revocations.announce(agent.agent_id, serial)
        if agent.token_hash:
            await self._directory.delete(_TOKENS, agent.token_hash)
        _log("Reissued the token of" if token else "Revoked the token of", agent, by)
        if not agent.views:
            async for viewer in self.viewers():
                if viewer.made_by == agent.agent_id and viewer.token_hash:
                    await self.replace_token(viewer, None, by=by)

    async def delegate(self, parent: Actor, agent_id: str, name: str | None, *, keep: bool) -> Agent:
        """The parent's delegate of that id. A free id is taken for good only if `keep`."""
        agent = await self.find(agent_id)
        if agent is None:
            _check_not_reserved(agent_id)
            now = timestamp(now_ms())
            agent = Agent(
                agent_id=agent_id, name=name or agent_id, registered_at=now, parent_id=parent.principal
            )
            agent = await self._claim(agent) if keep else agent
        if agent.parent_id not in (parent.principal, parent.guest_id):
            raise _taken(agent)
        return agent

    async def _store_with_token(self, agent: Agent, token: str | None) -> None:
        token_hash = token and hash_secret(token)
        if token_hash:
            await self._directory.put(_TOKENS, token_hash, agent.agent_id.encode())
        await self._directory.put(
            _AGENTS, agent.agent_id, msgspec.json.encode(replace(agent, token_hash=token_hash))
        )

    async def holder_of(self, token: str) -> Agent | None:
        token_hash = hash_secret(token)
        agent_id = await self._directory.get(_TOKENS, token_hash)
        agent = None if agent_id is None else await self.find(agent_id.decode())
        return agent if agent and agent.token_hash == token_hash else None

    async def _claim(self, agent: Agent) -> Agent:
        _check_not_reserved(agent.agent_id)
        stored = await self._directory.claim(_AGENTS, agent.agent_id, msgspec.json.encode(agent))
        return msgspec.json.decode(stored, type=Agent)


def token_index_row(row: DirectoryRow) -> DirectoryRow | None:
    """If the row is an agent that has a token, the index row that maps the token's hash to it."""
    agent = msgspec.json.decode(row.value, type=Agent) if row.namespace == _AGENTS else None
    return DirectoryRow(_TOKENS, agent.token_hash, row.key.encode()) if agent and agent.token_hash else None


def is_reserved(agent_id: str) -> bool:
    folded = agent_id.strip().lower()
    return folded == SYSTEM_ID or folded.startswith((ADMIN_PREFIX, GUEST_PREFIX, VIEWER_PREFIX))


def _log(action: str, agent: Agent, by: str) -> None:
    # Callers choose ids, so they are written as literals, which cannot begin a line of their own.
    scope = f", which reads {agent.views!r}" if agent.views else ""
    logger.info("%s %r%s, by %r", action, agent.agent_id, scope, by)


def _check_not_reserved(agent_id: str) -> None:
    if is_reserved(agent_id):
        raise Forbidden(f"The id {quote(agent_id)} is reserved.", "Choose another agentId.")


def _taken(agent: Agent) -> Forbidden:
    if agent.token_serial and not agent.token_hash:
        return Forbidden(
            f"The id {quote(agent.agent_id)} belongs to an agent whose token was revoked.",
            "If it is yours, ask the admin for reissue_token. Otherwise choose another agentId.",
        )
    return Forbidden(
        f"The id {quote(agent.agent_id)} belongs to another agent.",
        "If it is yours, show its token, in hello or as agentToken. Otherwise choose another agentId.",
    )
