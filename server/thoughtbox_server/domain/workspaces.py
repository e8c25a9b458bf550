"""Rules and queries for workspaces: membership, invites, the coordinator's role, archiving and overviews."""

import itertools
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import Forbidden, PreconditionFailed
from thoughtbox_protocol.limits import DEFAULT_PAGE_ITEMS
from thoughtbox_protocol.operation import Listing, Result
from thoughtbox_protocol.operations.access import (
    ArchiveWorkspace,
    Invited,
    LeaveWorkspace,
    RemoveMember,
    ResetInvite,
)
from thoughtbox_protocol.operations.team import (
    AgentDigest,
    Digest,
    HandedOver,
    ProblemSummary,
    ProposalDigest,
    TransferCoordinator,
    WorkspaceDigest,
)
from thoughtbox_protocol.operations.workspaces import (
    CreateWorkspace,
    Joined,
    JoinWorkspace,
    NewWorkspace,
    WorkspaceOverview,
    WorkspaceStatus,
)
from thoughtbox_protocol.records import Member, Role, Workspace
from thoughtbox_server.domain.clashes import end_clashes_of
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.domain.leases import freed
from thoughtbox_server.domain.paging import LIST_BYTES, Window, take_page
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.proposals import PENDING
from thoughtbox_server.domain.timestamps import timestamp


def create_workspace(state: State, call: Call, args: CreateWorkspace) -> Decision[NewWorkspace]:
    if state.workspace:
        raise PreconditionFailed(
            "That session is a workspace's main session already.", "Leave sessionId out to start afresh."
        )
    yield events.WorkspaceCreated(
        Workspace(
            id=state.log_id,
            name=args.name,
            description=args.description,
            created_by=call.actor.author,
            main_session_id=state.log_id,
            agents=[_new_member(state, call, "coordinator")],
            agent_count=1,
            private=args.private,
            created_at=call.now,
            updated_at=call.now,
        )
    )
    if args.private:
        yield events.InviteChanged(events.Invitation(invite_hash=call.new_invite_hash))
    return NewWorkspace(workspace_id=state.log_id, main_session_id=state.log_id)


def join_workspace(state: State, call: Call, args: JoinWorkspace) -> Decision[Joined]:
    if call.actor.principal not in state.members:
        check_admission(state, call.actor.principal, args.invite)
        yield events.AgentJoined(_new_member(state, call, "contributor" if state.members else "coordinator"))
    problems, problems_cursor = take_page(
        state.problems.catalog.numbered(), DEFAULT_PAGE_ITEMS, LIST_BYTES, at_least=0
    )
    proposals, proposals_cursor = take_page(
        state.proposals.catalog.numbered(), DEFAULT_PAGE_ITEMS, LIST_BYTES, at_least=0
    )
    return Joined(
        workspace=_workspace_view(state, call),
        handle=state.members[call.actor.principal].handle,
        problems=problems,
        proposals=proposals,
        problems_cursor=problems_cursor,
        proposals_cursor=proposals_cursor,
    )


def workspace_status(state: State, call: Call, args: WorkspaceStatus) -> WorkspaceOverview:
    agents, next_cursor = members_page(state, call, Window.of(args))
    return WorkspaceOverview(
        workspace=_workspace_view(state, call),
        agents=agents,
        open_problems=state.problems.count("open", "in-progress"),
        open_proposals=state.proposals.catalog.count(*PENDING),
        next_cursor=next_cursor,
    )


def leave_workspace(state: State, call: Call, args: LeaveWorkspace) -> Decision[Result]:
    if call.actor.principal not in state.members or call.actor.agent_id != call.actor.principal:
        raise Forbidden("Only a member can leave, and only in its own name.", "Call it as that member.")
    yield from _depart(state, call, state.members[call.actor.principal], removed=False)
    return Result()


def remove_member(state: State, call: Call, args: RemoveMember) -> Decision[Invited]:
    yield from _depart(state, call, state.members.named(args.member_id), removed=True)
    if state.invite_hash:
        yield events.InviteChanged(events.Invitation(invite_hash=call.new_invite_hash))
    return Invited()


def reset_invite(state: State, call: Call, args: ResetInvite) -> Decision[Invited]:
    if state.invite_hash is None:
        raise PreconditionFailed(
            "This workspace is not private.", "Agents join it with its workspaceId alone."
        )
    yield events.InviteChanged(events.Invitation(invite_hash=call.new_invite_hash))
    return Invited()


def archive_workspace(state: State, call: Call, args: ArchiveWorkspace) -> Decision[Result]:
    if args.archived != state.is_archived:
        yield events.WorkspaceArchived(events.Archival(archived=args.archived))
    return Result()


def transfer_coordinator(state: State, call: Call, args: TransferCoordinator) -> Decision[HandedOver]:
    members = state.members
    successor_id, current_id = members.named(args.to).agent_id, members.coordinator_id
    assert current_id is not None
    if not (call.coordinates(state) or call.has_lapsed(current_id, members.coordinator_since)):
        raise Forbidden(
            f"Only the coordinator may hand its role over, until it has made no call for {call.lease_s:g} s.",
            f"Ask {members.label(current_id)}, with post_message.",
        )
    successor = replace(member_view(state, call, members[successor_id]), role="coordinator")
    if successor_id != current_id:
        previous = replace(member_view(state, call, members[current_id]), role="contributor")
        yield events.CoordinatorChanged(events.Handover(coordinator=successor, previous=previous))
    return HandedOver(coordinator=successor)


def workspace_digest(state: State, call: Call, args: WorkspaceDigest) -> Digest:
    assert state.workspace is not None
    agents, next_cursor = members_page(state, call, Window.of(args))
    pending = list(itertools.islice(state.proposals.pending(), DEFAULT_PAGE_ITEMS))
    count = state.problems.count
    return Digest(
        workspace_id=state.log_id,
        workspace_name=state.workspace.name,
        agents=msgspec.convert(agents, list[AgentDigest], from_attributes=True),
        pending_proposals=msgspec.convert(pending, list[ProposalDigest], from_attributes=True),
        problem_summary=ProblemSummary(
            total=len(state.problems.catalog),
            open=count("open"),
            in_progress=count("in-progress"),
            resolved=count("resolved"),
            closed=count("closed"),
        ),
        next_cursor=next_cursor,
    )


def members_shown(state: State, args: object) -> Iterator[str]:
    """Name the members that the result will list, so that their presence is loaded."""
    windows = [Window(), Window.of(args)] if isinstance(args, Listing) else [Window()]
    for start, limit in windows:
        for _, member in itertools.islice(state.members.numbered(start), limit):
            yield member.agent_id


def check_admission(state: State, agent_id: str | None, invite: str | None) -> None:
    """Raise unless the agent is a member or may join."""
    if agent_id in state.members:
        return
    if agent_id in state.members.barred:
        raise Forbidden("You were removed from this workspace.", "Its coordinator can let in another agent.")
    if state.invite_hash and state.invite_hash != hash_secret(invite or ""):
        raise Forbidden(
            f"This workspace is private, and {'that is not its' if invite else 'joining needs its'} invite.",
            "Ask its coordinator for the current one, and pass it as invite.",
        )
    if state.is_archived:
        raise PreconditionFailed("This workspace is archived.", "Its coordinator can bring it back.")


def members_page(state: State, call: Call, window: Window) -> tuple[list[Member], str | None]:
    members = state.members.numbered(window.start)
    views = ((index, member_view(state, call, member)) for index, member in members)
    return take_page(views, window.limit, LIST_BYTES)


def member_view(state: State, call: Call, member: Member) -> Member:
    """Return a member with its current presence and problem."""
    seen = call.seen(member.agent_id)
    work = next(state.problems.in_progress(member.agent_id), None)
    return replace(
        member,
        status="online" if seen.online else "offline",
        last_seen_at=max(timestamp(seen.last_call_ms), member.joined_at),
        current_work=work and work.id,
    )


def handover_parties(state: State, args: TransferCoordinator) -> list[str]:
    """Name the next coordinator and the current one, so that their presence is loaded."""
    return [state.members.named(args.to).agent_id, *filter(None, [state.members.coordinator_id])]


def _new_member(state: State, call: Call, role: Role) -> Member:
    name = call.actor.principal_name
    return Member(
        agent_id=call.actor.principal,
        name=name,
        handle=state.members.handle_of(call.actor.principal) or state.members.free_handle(name),
        role=role,
        status="online",
        joined_at=call.now,
        last_seen_at=call.now,
        profile=call.actor.profile,
    )


def _workspace_view(state: State, call: Call) -> Workspace:
    assert state.workspace is not None
    agents, _ = members_page(state, call, Window())
    return replace(
        state.workspace,
        agents=agents,
        agent_count=len(state.members),
        archived=state.is_archived,
        updated_at=state.updated_at,
    )


def _depart(state: State, call: Call, member: Member, *, removed: bool) -> Decision[None]:
    """Release a member's problems in progress, and remove it from the workspace."""
    if member.role == "coordinator" and len(state.members) > 1:
        raise PreconditionFailed(
            "The others would be left with no coordinator.",
            "Call transfer_coordinator {workspaceId, to} first.",
        )
    for problem in list(state.problems.in_progress(member.agent_id)):
        yield events.ProblemStatusChanged(replace(freed(problem), updated_at=call.now))
    yield from end_clashes_of(state, member.agent_id)
    yield events.AgentLeft(events.Departure(agent_id=member.agent_id, handle=member.handle, removed=removed))
