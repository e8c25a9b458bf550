"""Operations that do I/O around their rule or query, or that are about no one log."""

from thoughtbox_server.handlers import (
    catching_up,
    checking,
    claiming,
    data,
    identity,
    membership,
    notices,
    prior_work,
    searching,
    session_lists,
    sessions,
    streams,
    thoughts,
    tokens,
    workspaces,
)

__all__ = [
    "catching_up",
    "checking",
    "claiming",
    "data",
    "identity",
    "membership",
    "notices",
    "prior_work",
    "searching",
    "session_lists",
    "sessions",
    "streams",
    "thoughts",
    "tokens",
    "workspaces",
]
