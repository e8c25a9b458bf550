"""What MCP over HTTP stores between requests: who registered on a session, and which notices were last sent."""

import msgspec

from thoughtbox_protocol.operations.team import NOTHING_READ
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.identity.agents import Agent, Agents
from thoughtbox_server.storage.ports import Directory

MAX_AGENTS_PER_SESSION = 64

_SENT = "mcp-sent"


class _Registration(msgspec.Struct):
    agent_id: str
    token_hash: str | None


class McpSessions:
    """MCP sessions, kept in the directory. An id is a secret, so only its hash is stored. A session on which nobody
    registers stores nothing.
    """

    def __init__(self, directory: Directory, agents: Agents) -> None:
        self._directory = directory
        self._agents = agents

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


def _namespace(session_id: str) -> str:
    return f"mcp-sessions/{hash_secret(session_id)}"
