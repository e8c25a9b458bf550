"""Every operation, by topic. Importing a topic declares its operations."""

from thoughtbox_protocol.operation import OPERATIONS
from thoughtbox_protocol.operations import (
    access,
    channels,
    claims,
    clashes,
    consensus,
    data,
    identity,
    people,
    problems,
    proposals,
    search,
    sessions,
    streams,
    team,
    thoughts,
    workspaces,
)

__all__ = [
    "OPERATIONS",
    "access",
    "channels",
    "claims",
    "clashes",
    "consensus",
    "data",
    "identity",
    "people",
    "problems",
    "proposals",
    "search",
    "sessions",
    "streams",
    "team",
    "thoughts",
    "workspaces",
]
