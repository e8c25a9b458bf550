"""Listing, creating, joining, leaving and deleting workspaces.

Only the hash of an invite is stored: the rule records the hash, and the handler adds the invite to its result.
"""

import hmac
from typing import TypeVar

from msgspec.structs import asdict

from thoughtbox_protocol.errors import NotMember
from thoughtbox_protocol.operation import Result, Write
from thoughtbox_protocol.operations.access import (
    DeleteWorkspace,
    Invited,
    LeaveWorkspace,
    RemoveMember,
    ResetInvite,
)
from thoughtbox_protocol.operations.identity import Register
from thoughtbox_protocol.operations.streams import Subscribe
from thoughtbox_protocol.operations.workspaces import (
    CreateWorkspace,
    Joined,
    JoinWorkspace,
    ListWorkspaces,
    NewWorkspace,
    QuickJoin,
    QuickJoined,
    WorkspacePage,
    WorkspaceSummary,
)
from thoughtbox_protocol.tokens import new_token
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.handlers.access import revoke_orphaned_viewers
from thoughtbox_server.domain.actor import EVERY_WORKSPACE, Actor
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.domain.paging import limit_of
from thoughtbox_server.domain.position import Position
from thoughtbox_server.domain.state.summary import Summary
from thoughtbox_server.domain.workspaces import check_admission
from thoughtbox_server.storage.indexes import Active, Footprint, Listed

R = TypeVar("R", bound=Result)

MAX_LISTED_WORKSPACES = 500


async def list_workspaces(context: Context, args: ListWorkspaces) -> WorkspacePage:
    node, limit = context.node, min(limit_of(args), MAX_LISTED_WORKSPACES)
    found: dict[str, WorkspaceSummary] = {}
    cursor = args.cursor
    # Keep reading past workspaces that the caller may not see, so that no cursor reveals one.
    while len(found) <= limit and (listed := await node.indexes.workspaces(cursor, limit + 1 - len(found))):
        summaries = await node.summaries.of_each([each.log_id for each in listed])
        for each in listed:
            summary = _listed_view(each, context.actor, summaries[each.log_id])
            if summary and (args.include_archived or not summary.archived):
                found[each.cursor] = summary
        cursor = listed[-1].cursor
    next_cursor = list(found)[limit - 1] if len(found) > limit else None
    return WorkspacePage(workspaces=list(found.values())[:limit], next_cursor=next_cursor)


async def create_workspace(context: Context, args: CreateWorkspace) -> NewWorkspace:
    invite = _make_invite(context, args.key)
    created, current_hash = await _enter(context, args, args.subscribe, hash_secret(invite))
    created.invite = _invite_if_current(context, invite, current_hash)
    return created


async def join_workspace(context: Context, args: JoinWorkspace) -> Joined:
    joined, _ = await _enter(context, args, args.subscribe)
    return joined


async def quick_join(context: Context, args: QuickJoin) -> QuickJoined:
    known = await context.node.agents.holder_of(args.token) if args.token else None
    agent_id = known.agent_id if known else None
    # Check first, so that a join that will be refused leaves no agent behind.
    await context.query(args, lambda state, call, args: check_admission(state, agent_id, args.invite))
    token = args.token or new_token()
    agent = await context.node.agents.register(
        Register(args.name, args.profile, args.client_info, agent_id=args.agent_id), token
    )
    context.actor = context.caller.actor_of(agent)
    join = JoinWorkspace(args.workspace_id, invite=args.invite, key=args.key)
    joined, _ = await _enter(context, join, args.subscribe)
    context.caller.become(agent, token)
    me = next((member for member in joined.workspace.agents if member.agent_id == agent.agent_id), None)
    role = me.role if me else "contributor"
    return QuickJoined(**asdict(joined), agent_id=agent.agent_id, name=agent.name, role=role, token=token)


async def leave_workspace(context: Context, args: LeaveWorkspace) -> Result:
    result = await context.write(args)
    await context.node.indexes.deactivate(context.actor.principal, context.log_id)
    await revoke_orphaned_viewers(context)
    return result


async def remove_member(context: Context, args: RemoveMember) -> Invited:
    result = await _write_with_invite(context, args)
    await revoke_orphaned_viewers(context)
    return result


async def reset_invite(context: Context, args: ResetInvite) -> Invited:
    return await _write_with_invite(context, args)


async def delete_workspace(context: Context, args: DeleteWorkspace) -> Result:
    node = context.node
    footprint = await context.query(args, lambda state, call, args: Footprint.of(state))
    # The log is needed to find its index entries, so it goes last: after a failure, the call can be repeated.
    await node.indexes.erase(footprint)
    await node.stores.logs.delete(context.log_id)
    node.search_indexes.drop(context.log_id)
    node.summaries.forget(context.log_id)
    node.writers[context.log_id].refresh()
    return Result()


async def _write_with_invite(context: Context, args: Write[Invited]) -> Invited:
    invite = _make_invite(context, args.key)
    result = await context.write(args, new_invite_hash=hash_secret(invite))
    current_hash = await context.node.writers[context.log_id].inspect(lambda state: state.invite_hash)
    result.invite = _invite_if_current(context, invite, current_hash)
    return result


def _invite_if_current(context: Context, invite: str, current_hash: str | None) -> str | None:
    """The invite, unless it has been replaced, as it may have been by the time of a retry."""
    if current_hash == hash_secret(invite):
        return invite
    if current_hash:
        context.warnings.append("The invite has changed since this write. Call reset_invite for a new one.")
    return None


def _make_invite(context: Context, key: str | None) -> str:
    """A receipt must hold no secret, so for a keyed write the invite is derived from the caller's secret. A retry
    then derives the same one.
    """
    secret = context.caller.secret_of(context.actor)
    if key is None or secret is None:
        return new_token()
    message = f"invite {context.log_id} {context.actor.author} {key}"
    return "tbx_" + hmac.new(secret.encode(), message.encode(), "sha256").hexdigest()


async def _enter(
    context: Context, args: Write[R], subscribe: bool, new_invite_hash: str = ""
) -> tuple[R, str | None]:
    """Write, make the workspace the agent's active session, and follow it from that write on.

    Returns the write's result, and the hash of the workspace's invite as it stands afterwards.
    """
    outbox = context.outbox if subscribe else None
    if outbox:
        outbox.check_room_for(context.log_id)
    result = await context.write(args, new_invite_hash=new_invite_hash)
    try:
        invite_hash = await context.query(
            Subscribe(context.log_id), lambda state, call, args: state.invite_hash
        )
    except NotMember:
        # This was a retry of an old write, and the agent has left since.
        return result, None
    await context.node.indexes.activate(context.actor.principal, Active(context.log_id))
    if outbox and not outbox.follows(context.log_id):
        context.follow(Position(result.seq, result.mark))
    return result, invite_hash


def _listed_view(listed: Listed, actor: Actor, summary: Summary) -> WorkspaceSummary | None:
    workspace = summary.workspace
    if workspace is None or workspace.created_at != listed.created_at:
        return None
    is_insider = (
        actor.is_admin
        or actor.principal in summary.member_ids
        or actor.views in (listed.log_id, EVERY_WORKSPACE)
    )
    if not is_insider and (workspace.private or actor.views):
        return None
    view = WorkspaceSummary(
        id=listed.log_id,
        name=workspace.name,
        agent_count=len(summary.member_ids),
        private=workspace.private,
        archived=summary.is_archived,
        problem_count=summary.problem_count,
    )
    if is_insider:
        view.updated_at = summary.updated_at
        view.open_questions, view.open_conflicts = summary.open_questions, summary.open_conflict_count
        view.open_clashes, view.open_proposals = summary.open_clashes, summary.open_proposals
    return view
