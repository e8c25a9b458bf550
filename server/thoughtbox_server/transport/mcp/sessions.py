"""What MCP over HTTP stores between requests: the open sessions, who registered on each, and which notices were
last sent.
"""

import secrets

import msgspec

from thoughtbox_protocol.operations.team import NOTHING_READ
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.identity.agents import Agent, Agents
from thoughtbox_server.storage.ports import Directory

MAX_AGENTS_PER_SESSION = 64

# Longer than any call lasts.
OUTCOME_LIFETIME_S = 120

_ID_PREFIX = "tbs_"
_OPEN = "mcp-open"
_SENT = "mcp-sent"


class _Registration(msgspec.Struct):
    agent_id: str
    token_hash: str | None


class _Outcome(msgspec.Struct):
    """How a request ended: with notices for `reader`, or cancelled if there is none."""

    reader: str | None = None
    ack: str = NOTHING_READ


def new_session_id() -> str:
    return _ID_PREFIX + secrets.token_urlsafe(32)


def is_recorded_kind(session_id: str) -> bool:
    """Whether the id is of the kind that is stored from the start. Earlier releases stored only registrations."""
    return session_id.startswith(_ID_PREFIX)


class McpSessions:
    """MCP sessions, kept in the directory. An id is a secret, so only its hash is stored."""

    def __init__(self, directory: Directory, agents: Agents) -> None:
        self._directory = directory
        self._agents = agents

    async def open(self, session_id: str) -> None:
        await self._directory.put(_OPEN, hash_secret(session_id), b"1")

    async def exists(self, session_id: str) -> bool:
        is_open = await self._directory.get(_OPEN, hash_secret(session_id))
        return bool(is_open or await self._directory.scan(_namespace(session_id), None, 1))

    async def agents_of(self, session_id: str) -> list[Agent]:
        """The session's most recent agents, oldest first, without those whose token has since been revoked or
        replaced.
        """
        rows = await self._directory.scan(_namespace(session_id), None, MAX_AGENTS_PER_SESSION, reverse=True)
        held = []
        for _, stored in reversed(rows):
            registration = msgspec.json.decode(stored, type=_Registration)
            agent = await self._agents.find(registration.agent_id)
            if agent and agent.token_hash == registration.token_hash:
                held.append(agent)
        return held

    async def add(self, session_id: str, agent: Agent) -> None:
        # A row each, because sub-agents register at the same moment.
        stored = msgspec.json.encode(_Registration(agent.agent_id, agent.token_hash))
        await self._directory.put(_namespace(session_id), f"{agent.registered_at} {agent.agent_id}", stored)

    async def end(self, session_id: str) -> None:
        await self._directory.delete(_OPEN, hash_secret(session_id))
        while rows := await self._directory.scan(_namespace(session_id), None, MAX_AGENTS_PER_SESSION):
            for key, _ in rows:
                await self._directory.delete(_namespace(session_id), key)

    async def last_sent(self, reader: str) -> str:
        stored = await self._directory.get(_SENT, reader)
        return NOTHING_READ if stored is None else stored.decode()

    async def note_sent(self, reader: str, ack: str) -> None:
        if ack == NOTHING_READ:
            await self._directory.delete(_SENT, reader)
        else:
            await self._directory.put(_SENT, reader, ack.encode())

    async def note_answer(self, session_id: str, request_id: object, reader: str, ack: str) -> None:
        """Like `note_sent`, unless the request has been cancelled, through any node."""
        if (await self._settle(session_id, request_id, _Outcome(reader, ack))).reader:
            await self.note_sent(reader, ack)

    async def cancel(self, session_id: str, request_id: object) -> None:
        """If the answer has already left, the client will ignore it, so its notices are sent again."""
        outcome = await self._settle(session_id, request_id, _Outcome())
        if outcome.reader and await self.last_sent(outcome.reader) == outcome.ack:
            await self.note_sent(outcome.reader, NOTHING_READ)

    async def _settle(self, session_id: str, request_id: object, outcome: _Outcome) -> _Outcome:
        """The first outcome that is stored for a request stands."""
        key = f"mcp-request/{hash_secret(f'{session_id} {request_id!r}')}"
        stored = await self._directory.put_if_absent_expiring(
            key, msgspec.json.encode(outcome), OUTCOME_LIFETIME_S
        )
        return msgspec.json.decode(stored, type=_Outcome)


def _namespace(session_id: str) -> str:
    return f"mcp-sessions/{hash_secret(session_id)}"
