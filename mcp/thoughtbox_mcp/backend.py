"""What the tools need of a transport."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from thoughtbox_protocol.operation import Operation

Fields = dict[str, Any]


class Backend(Protocol):
    """How one MCP session reaches the server. A method that fails raises ThoughtboxError."""

    @property
    def agent_id(self) -> str | None:
        """The agent that makes a call which names none."""

    @property
    def registered(self) -> Mapping[str, str]:
        """The name of each agent that registered on this session, by id."""

    @property
    def has_session(self) -> bool:
        """Whether a later call can be known to come from the same client."""

    async def home(self) -> str | None:
        """The default workspace, for a call that names none."""

    async def send(self, args: Operation[Any]) -> Fields: ...

    async def last_sent(self, reader: str) -> str:
        """The ack of the notices in the last result sent to `reader`."""

    async def note_sent(self, reader: str, ack: str) -> None:
        """Record the ack of a result that is being sent, unless the client is known to have given up on it."""

    def follow(self, workspace_id: str) -> AbstractAsyncContextManager[AsyncIterator[Fields]]:
        """The workspace's events, from the start of the block."""
