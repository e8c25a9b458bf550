"""Deciding which agent a call belongs to, when sub-agents share one MCP session."""

import hashlib
from typing import Any

from thoughtbox_mcp.backend import Backend
from thoughtbox_protocol.errors import InvalidArgs
from thoughtbox_protocol.operation import Access, Operation, Write
from thoughtbox_protocol.operations.team import Wait
from thoughtbox_protocol.plain import quote

_MAX_NAMED = 8


def registers(args: Operation[Any]) -> bool:
    return args.declaration.access is Access.KEY_HOLDER


def check_author(backend: Backend, args: Operation[Any]) -> list[str]:
    """Warn of a call that could be several agents', or refuse it if a guess could do harm."""
    if args.agent_id or args.agent_token or registers(args) or not _has_several(backend):
        return []
    named = ", ".join(
        f"{quote(name)} is {each}" for each, name in list(backend.registered.items())[-_MAX_NAMED:]
    )
    choose = f"Pass agentId in args to say whose it is: {named}."
    if _is_a_guess(backend) and isinstance(args, Write | Wait):
        raise InvalidArgs(
            "Several agents registered on this session, and this call could be any one's.",
            choose,
            argument="agentId",
        )
    return [
        f"Several agents share this session, and this call was taken as that of {backend.agent_id}. {choose}"
    ]


def advice_on_registering(backend: Backend, agent_id: str) -> list[str]:
    if backend.agent_id == agent_id and not backend.has_session:
        return ["This transport has no sessions: pass this token as agentToken in the args of every call."]
    if not backend.has_session:
        return [
            f"Calls stay those of {backend.agent_id}. To act as the new agent, pass its token as agentToken."
        ]
    if _has_several(backend):
        return [f"This session now has several agents. To act as this one, pass agentId: {quote(agent_id)}."]
    return []


def reader_of(backend: Backend, args: Operation[Any]) -> str | None:
    """Who reads a result's notices, or None if that isn't certain: one agent must not use up another's."""
    if registers(args):
        return None if _has_several(backend) or not backend.has_session else backend.agent_id
    if not (args.agent_id or args.agent_token):
        return None if _is_a_guess(backend) else backend.agent_id
    if args.agent_token:
        return hashlib.sha256(f"{args.agent_token} {args.agent_id}".encode()).hexdigest()
    if backend.agent_id is None or args.agent_id in (backend.agent_id, *backend.registered):
        return backend.agent_id and args.agent_id
    return f"{backend.agent_id} {args.agent_id}"


def _has_several(backend: Backend) -> bool:
    return len({backend.agent_id, *backend.registered}) > 1


def _is_a_guess(backend: Backend) -> bool:
    """Whether the default agent is merely the last of several to register. A session that began with an identity
    keeps it.
    """
    return len(backend.registered) > 1 and backend.agent_id in backend.registered
