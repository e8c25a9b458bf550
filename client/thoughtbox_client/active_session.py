"""The session for a thought that names none. It is chosen before sending, so a retry goes to the same one."""

from typing import Any

from msgspec.structs import replace

from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_protocol.operations.access import LeaveWorkspace
from thoughtbox_protocol.operations.identity import Hello, Register
from thoughtbox_protocol.operations.sessions import LoadContext, SessionResume, StartNew
from thoughtbox_protocol.operations.thoughts import AddThought, ThoughtResult
from thoughtbox_protocol.operations.workspaces import (
    CreateWorkspace,
    Joined,
    JoinWorkspace,
    NewWorkspace,
    QuickJoin,
)

_MAY_CHANGE_IT = (
    LeaveWorkspace,
    Hello,
    Register,
    QuickJoin,
    CreateWorkspace,
    JoinWorkspace,
    StartNew,
    LoadContext,
    SessionResume,
)


class ActiveSession:
    """When it isn't known here, the server fixes the target instead, for the price of one more disk write.

    That is also the way for a write under the caller's own key, which another process may repeat.
    """

    def __init__(self) -> None:
        self._session_id: str | None = None

    def resolve(self, args: Operation[Any]) -> Operation[Any]:
        session_id = self._session_id
        if isinstance(args, _MAY_CHANGE_IT) or (
            isinstance(args, AddThought) and not args.next_thought_needed
        ):
            self._session_id = None
        if isinstance(args, AddThought) and _goes_to_own_active_session(args) and args.key is None:
            return replace(args, session_id=session_id)
        return args

    def note(self, args: Operation[Any], result: Result, *, is_replayable: bool) -> None:
        """`is_replayable` says that the result may be that of a write made long ago."""
        if is_replayable or (_is_for_another(args) and not isinstance(args, QuickJoin)):
            return
        if isinstance(result, NewWorkspace):
            self._session_id = result.main_session_id
        elif isinstance(result, Joined):
            self._session_id = result.workspace.main_session_id
        elif isinstance(args, AddThought) and isinstance(result, ThoughtResult):
            if result.session_closed or _goes_to_own_active_session(args):
                self._session_id = result.session_id
        elif isinstance(args, _MAY_CHANGE_IT):
            self._session_id = None


def _is_for_another(args: Operation[Any]) -> bool:
    return bool(args.agent_id or args.agent_token)


def _goes_to_own_active_session(args: AddThought) -> bool:
    return not (args.workspace_id or args.session_id or args.branch_id or _is_for_another(args))
