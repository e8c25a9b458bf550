"""Leaving and removing members, invites, tokens, and archiving or deleting a workspace."""

from thoughtbox_protocol.fields import Id
from thoughtbox_protocol.operation import Access, Operation, Result, Write, operation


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
    """Make a token that can read this one workspace and write nothing, as for a dashboard."""

    workspace_id: Id


class Revoked(Result, kw_only=True):
    holder_id: str


@operation("revoke_token", "hub", Access.IDENTIFIED, aliases={"agentId": "holderId"})
class RevokeToken(Operation[Revoked]):
    """Revoke a token and end its streams: the `token` that you pass, that of `holderId`, or else your own.

    The admin may name any holder, and a coordinator its workspace's viewers. With no `holderId`, `agentId`
    names the holder rather than the caller.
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
