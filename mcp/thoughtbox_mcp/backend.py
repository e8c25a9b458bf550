"""What the tools need of a transport."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from thoughtbox_protocol.operation import Operation

Fields = dict[str, Any]


class Backend(Protocol):
    """One MCP session's way to the dispatcher. A method that fails raises ThoughtboxError."""

    @property
    def agent_id(self) -> str | None:
        """Whose a call is if it names no agent."""

    @property
    def registered(self) -> Mapping[str, str]:
        """The name of each agent that registered on this session, by id."""

    @property
    def has_session(self) -> bool:
        """Whether a later call can be known to come from the same client."""

    async def home(self) -> str | None:
        """The workspace that a call means if it names none."""

    async def send(self, args: Operation[Any]) -> Fields: ...

    async def last_sent(self, reader: str) -> str:
        """The ack of the notices in the last result that left for `reader`."""

    async def note_sent(self, reader: str, ack: str) -> None:
        """Called as a result leaves. It records nothing if the client is known to have given up on it."""

    def follow(self, workspace_id: str) -> AbstractAsyncContextManager[AsyncIterator[Fields]]:
        """The workspace's events, from the start of the block."""
