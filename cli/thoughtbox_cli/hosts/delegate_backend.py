"""The bridge's backend for a session whose token another running session has too."""

from typing import Any

from msgspec.structs import replace

from thoughtbox_cli.hosts.identity_lock import delegate_id
from thoughtbox_mcp.authors import registers
from thoughtbox_mcp.backend import Fields
from thoughtbox_mcp.socket_backend import SocketBackend
from thoughtbox_protocol.operation import Operation


class DelegateBackend(SocketBackend):
    """Signs each call as a delegate, or the server would take two sessions' dispute for one's change of mind."""

    def __init__(self, session_number: int, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._session_number = session_number

    async def send(self, args: Operation[Any]) -> Fields:
        await self.arrive()
        if self.agent_id and not (args.agent_id or args.agent_token or registers(args)):
            args = replace(args, agent_id=delegate_id(self.agent_id, self._session_number))
        return await super().send(args)
