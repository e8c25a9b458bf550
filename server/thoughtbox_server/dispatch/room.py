"""Whether a log still takes writes."""

from typing import Any

from thoughtbox_protocol.errors import PreconditionFailed, TooLarge
from thoughtbox_protocol.operation import Operation
from thoughtbox_protocol.operations.access import ArchiveWorkspace, LeaveWorkspace, RemoveMember, ResetInvite
from thoughtbox_protocol.operations.team import TransferCoordinator
from thoughtbox_protocol.operations.workspaces import JoinWorkspace
from thoughtbox_server.state import State

# Who may read must stay open to change, whatever else is closed.
_ALWAYS = {ArchiveWorkspace, JoinWorkspace, LeaveWorkspace, RemoveMember, ResetInvite, TransferCoordinator}


def check_room(args: Operation[Any], state: State, max_bytes: int) -> None:
    if type(args) in _ALWAYS:
        return
    if state.is_archived:
        raise PreconditionFailed(
            "This workspace is archived, and so read-only.",
            "Its coordinator can call archive_workspace {workspaceId, archived: false}.",
        )
    if max_bytes and state.size_bytes >= max_bytes:
        raise TooLarge(
            f"This log holds {state.size_bytes:,} bytes; the limit is {max_bytes:,}.",
            "Go on in a new workspace, or have the server started with a higher --max-workspace-bytes.",
            limit=max_bytes,
        )
