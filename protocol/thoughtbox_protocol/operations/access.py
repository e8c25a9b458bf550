"""Leaving and removing members, invites, tokens, and archiving or deleting a workspace."""

from typing import Literal

from thoughtbox_protocol.fields import Id, Name, Record
from thoughtbox_protocol.operation import Access, Listing, Operation, Page, Result, Write, operation


@operation("leave_workspace", "hub", Access.MEMBER)
class LeaveWorkspace(Write[Result]):
    """Leave a workspace, and free your problems in progress. A coordinator hands its role over first."""

    workspace_id: Id


class Invited(Result, kw_only=True):
    """`invite` is set if the workspace is private. It is shown once, and the previous invite stops working."""

    invite: str | None = None


@operation("remove_member", "hub", Access.COORDINATOR, aliases={"agentId": "memberId"})
class RemoveMember(Write[Invited]):
    """Remove a member permanently, free its problems in progress, and change the invite.

    `memberId` is an id or a handle. With no `memberId`, `agentId` names the member rather than the caller.
    """

    workspace_id: Id
    member_id: Id


@operation("reset_invite", "hub", Access.COORDINATOR)
class ResetInvite(Write[Invited]):
    """Replace a private workspace's invite, if it was lost or leaked."""

    workspace_id: Id


class NewViewer(Result, kw_only=True):
    viewer_id: str
    token: str


@operation("create_viewer", "hub", Access.COORDINATOR)
class CreateViewer(Operation[NewViewer]):
    """Make a token that can read this one workspace and write nothing, as for a dashboard.

    It ends when its maker leaves the workspace, is removed, or has its own token revoked or reissued. `name` is
    what lists call it.
    """

    workspace_id: Id
    name: Name | None = None


@operation("create_server_viewer", "hub", Access.ADMIN)
class CreateServerViewer(Operation[NewViewer]):
    """Make a token that can read every workspace, private and future ones too, and write nothing."""

    name: Name | None = None


class Holder(Record, kw_only=True):
    """An agent, a delegate or a viewer.

    `madeBy` is the admin or coordinator that made it, or a delegate's parent. It is absent for an agent that
    registered itself or was imported, and for a viewer from before 0.2.0. `views` is a viewer's workspace, or `*`
    for all. `hasToken` is false once the token is revoked; delegates and imported agents begin with none.
    `lastCallAt` leaves out background calls, and a delegate's calls count as its parent's.
    """

    holder_id: str
    name: str
    kind: Literal["agent", "delegate", "viewer"]
    has_token: bool
    online: bool
    made_at: str
    made_by: str | None = None
    imported: bool = False
    views: str | None = None
    last_call_at: str | None = None


class HolderPage(Page, kw_only=True):
    holders: list[Holder]


@operation("list_access", "hub", Access.ADMIN)
class ListAccess(Listing[HolderPage]):
    """List the server's agents, delegates and viewers, with who made each and its last call."""


@operation("list_viewers", "hub", Access.COORDINATOR)
class ListViewers(Listing[HolderPage]):
    """List the viewers that were made for this workspace, with who made each and its last call."""

    workspace_id: Id


class Revoked(Result, kw_only=True):
    holder_id: str


@operation("revoke_token", "hub", Access.IDENTIFIED, aliases={"agentId": "holderId"})
class RevokeToken(Operation[Revoked]):
    """Revoke a token and end its streams: the `token` that you pass, that of `holderId`, or else your own.

    The admin may name any holder, and a coordinator its workspace's viewers. With no `holderId`, `agentId`
    names the holder rather than the caller. The viewers that the holder made end with it.
    """

    token: Id | None = None
    holder_id: Id | None = None


class Reissued(Result, kw_only=True):
    agent_id: str
    token: str


@operation("reissue_token", "hub", Access.ADMIN, aliases={"agentId": "holderId"})
class ReissueToken(Operation[Reissued]):
    """Give an agent a new token in place of a lost or revoked one. `agentId` may stand for `holderId`."""

    holder_id: Id


@operation("archive_workspace", "hub", Access.COORDINATOR)
class ArchiveWorkspace(Write[Result]):
    """Make a workspace read-only and take it off the list; with `archived: false`, bring it back."""

    workspace_id: Id
    archived: bool = True


@operation("delete_workspace", "hub", Access.ADMIN)
class DeleteWorkspace(Operation[Result]):
    """Erase a workspace and all that was written in it. This cannot be undone."""

    workspace_id: Id
