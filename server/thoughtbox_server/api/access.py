"""Authorisation. Every call passes `check_stage`, every use of a log `check_access`, and every write
`check_writable`.
"""

from enum import Enum, auto
from typing import Any

from msgspec import Struct

from thoughtbox_protocol.errors import (
    Forbidden,
    NotFound,
    NotMember,
    PreconditionFailed,
    TooLarge,
    Unauthenticated,
)
from thoughtbox_protocol.operation import Access, Declaration, Operation, Write
from thoughtbox_protocol.operations.access import ArchiveWorkspace, LeaveWorkspace, RemoveMember, ResetInvite
from thoughtbox_protocol.operations.data import Redact
from thoughtbox_protocol.operations.team import TransferCoordinator
from thoughtbox_protocol.operations.workspaces import JoinWorkspace
from thoughtbox_protocol.plain import quote
from thoughtbox_server.domain.actor import ADMIN_PREFIX, EVERY_WORKSPACE, Actor
from thoughtbox_server.domain.rules import Topic
from thoughtbox_server.domain.state import State
from thoughtbox_server.identity.caller import Caller

_OUTSIDE_WORKSPACES = tuple(each for each in Access if each.stage < 2)
_FOR_EVERY_AGENT = (Access.MEMBER, Access.COORDINATOR, Access.REGISTERED, Access.WATCHER)
_FOR_EVERY_MEMBER = (Access.MEMBER, Access.WATCHER)
_FOR_VIEWERS = (Access.ANYONE, Access.IDENTIFIED, Access.WATCHER, Access.MEMBER)

# Access to a workspace can be changed even when it is archived or full.
_ALWAYS_WRITABLE = {
    Redact,
    ArchiveWorkspace,
    JoinWorkspace,
    LeaveWorkspace,
    RemoveMember,
    ResetInvite,
    TransferCoordinator,
}


class Expect(Enum):
    """What a call expects its log to hold. With SESSION_OR_NOTHING, the log may still be empty."""

    WORKSPACE = auto()
    SESSION = auto()
    SESSION_OR_NOTHING = auto()


class Target(Struct, frozen=True):
    """The log that a call is about, and what the call takes it to hold."""

    log_id: str
    expects: Expect
    topic: Topic | None = None


def check_stage(declaration: Declaration, caller: Caller, actor: Actor) -> None:
    """The checks that need only the caller's credentials, and no log."""
    access, name = declaration.access, declaration.name
    if (actor.is_agent and access in _FOR_EVERY_AGENT) or access is Access.OPEN:
        return
    if not caller.has_key and (actor.is_guest or access is Access.KEY_HOLDER):
        wanted = "{key}" if access is Access.KEY_HOLDER else "{token}, or hello {key} and then register"
        raise Unauthenticated(
            f"This server has a key, and {name} needs credentials.", f"Call hello {wanted}."
        )
    if access is Access.KEY_HOLDER:
        return
    needs_identity = declaration.tool == "hub" and access not in (Access.ANYONE, Access.WATCHER)
    if actor.is_guest and (needs_identity or caller.server_has_key):
        raise _unregistered(name)
    if actor.views and (issubclass(declaration.args, Write) or access not in _FOR_VIEWERS):
        raise Forbidden(
            f"A viewer only reads, and {name} is not for it.", "Call register to become an agent."
        )
    if access is Access.ADMIN and not actor.is_admin:
        raise Forbidden(
            f"Only the admin may call {name}.",
            "Call hello {admin: true}, with the admin key if there is one.",
        )
    if actor.is_admin and access is Access.REGISTERED:
        raise Forbidden(f"The admin is no agent, and {name} needs one.", "Call register {name} first.")


def check_access(
    declaration: Declaration, actor: Actor, target: Target, state: State, *, writing: bool
) -> None:
    """The checks that need the log's state, such as membership. They run in the log's writer, with the command."""
    if state.workspace:
        _check_workspace_access(declaration, actor, state)
    elif target.expects is Expect.WORKSPACE:
        raise state.damage or NotFound(
            f"There is no workspace {quote(target.log_id)}.", "Call list_workspaces for the ids."
        )
    elif state.session:
        is_creator = state.session.owner_id in (actor.principal, actor.guest_id)
        if not (is_creator or (actor.is_admin and not writing)):
            raise Forbidden(
                "That session is another caller's own.",
                "To think together, use create_workspace or join_workspace.",
            )
    elif target.expects is Expect.SESSION:
        raise state.damage or NotFound(
            f"There is no session {quote(target.log_id)}.",
            "Check the id. A thought with none starts a session.",
        )


def check_writable(args: Operation[Any], state: State, max_bytes: int) -> None:
    """Refuse a write to a log that is archived or full."""
    if type(args) in _ALWAYS_WRITABLE:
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


def is_orphaned(made_by: str | None, state: State) -> bool:
    """Whether a viewer's maker can no longer read the workspace. Viewers from before 0.2.0 have no maker."""
    return not (made_by is None or made_by.startswith(ADMIN_PREFIX) or made_by in state.members)


def _check_workspace_access(declaration: Declaration, actor: Actor, state: State) -> None:
    access = declaration.access
    if access in _FOR_EVERY_MEMBER and actor.principal in state.members.ids:
        return
    if access in _OUTSIDE_WORKSPACES or actor.is_admin:
        return
    if actor.views in (state.log_id, EVERY_WORKSPACE) and not is_orphaned(actor.made_by, state):
        return
    if actor.is_guest:
        if access is Access.WATCHER and not state.invite_hash:
            return
        raise _unregistered(declaration.name)
    if actor.principal not in state.members:
        raise NotMember(
            f"You are not a member of this workspace, and {declaration.name} needs that.",
            "You were removed from it, and cannot join again."
            if actor.principal in state.members.barred
            else f'Call join_workspace {{workspaceId: "{state.log_id}"}} first.',
        )
    coordinator = state.members.coordinator_id
    if access is Access.COORDINATOR and actor.principal != coordinator:
        raise Forbidden(
            f"Only the coordinator may call {declaration.name}.",
            f"Ask {state.members.label(coordinator)}, with post_message."
            + (" For work of your own, call start_problem." if declaration.name == "create_problem" else ""),
        )


def _unregistered(operation: str) -> Unauthenticated:
    return Unauthenticated(
        f"{operation} needs an identity here.", "Call register {name} first, or hello {token} to come back."
    )
