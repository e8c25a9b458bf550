"""Finding the log that a call is about, and the workspaces that a caller belongs to."""

import uuid
from typing import Any

from thoughtbox_protocol.errors import InvalidArgs, PreconditionFailed
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_protocol.operation import Operation
from thoughtbox_protocol.operations.thoughts import AddThought
from thoughtbox_protocol.operations.workspaces import CreateWorkspace
from thoughtbox_server.api.access import Expect, Target
from thoughtbox_server.api.idempotency import key_of
from thoughtbox_server.domain.actor import EVERY_WORKSPACE, Actor
from thoughtbox_server.domain.rules import Topic
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.summary import Summary
from thoughtbox_server.node import Node
from thoughtbox_server.storage.indexes import Active, Indexes


async def find_target(args: Operation[Any], actor: Actor, node: Node) -> Target | None:
    """The log that the call names, creates or implies, or None if it is about no single log."""
    if named := named_target(args):
        return named
    if isinstance(args, CreateWorkspace):
        return await _target_for_key(
            Target(str(uuid.uuid4()), Expect.SESSION_OR_NOTHING), args, actor, node.indexes
        )
    if isinstance(args, AddThought):
        return await _target_for_key(await _thought_target(args, actor, node), args, actor, node.indexes)
    return await _active_session(args, actor, node.indexes) if hasattr(args, "session_id") else None


def named_target(args: Operation[Any]) -> Target | None:
    """The log given by workspaceId or sessionId, if any."""
    workspace_id, session_id = getattr(args, "workspace_id", None), getattr(args, "session_id", None)
    if workspace_id and session_id and workspace_id != session_id:
        raise InvalidArgs(
            "sessionId is not the main session of workspaceId.",
            "Pass only one of the two.",
            argument="sessionId",
        )
    if workspace_id:
        return Target(workspace_id, Expect.WORKSPACE)
    return Target(session_id, Expect.SESSION) if session_id else None


async def workspaces_of(node: Node, actor: Actor) -> list[str]:
    """The ids of the actor's workspaces. Each index entry is confirmed against its log once. No log is loaded."""
    if actor.views:
        # Like the admin, a viewer of the whole server belongs to none, or a look for its notices would load them all.
        return [] if actor.views == EVERY_WORKSPACE else [actor.views]
    listed = await node.indexes.memberships(actor.principal)
    return [
        each
        for each, is_confirmed in listed.items()
        if is_confirmed or await _confirm(node, actor.principal, each)
    ]


async def every_workspace(node: Node) -> dict[str, Summary]:
    """The summary of each workspace on the server, by id. No log is loaded."""
    found: dict[str, Summary] = {}
    cursor = None
    while listed := await node.indexes.workspaces(cursor, MAX_PAGE_ITEMS):
        summaries = await node.summaries.of_each([each.log_id for each in listed])
        found |= {log_id: each for log_id, each in summaries.items() if each.workspace}
        cursor = listed[-1].cursor
    return found


async def _confirm(node: Node, principal: str, log_id: str) -> bool:
    async def is_member() -> bool:
        # A removal can be under way here only if the log is loaded, and then its queue puts the two in order.
        if node.writers.is_loaded(log_id):
            return await node.writers[log_id].inspect(lambda state: principal in state.members)
        return principal in (await node.summaries.of(log_id)).member_ids

    if not await is_member():
        return False
    await node.indexes.confirm_membership(principal, log_id)
    # A removal may have marked the index entry unconfirmed just before that write, so check again.
    if await is_member():
        return True
    await node.indexes.unconfirm_membership(principal, log_id)
    return False


async def _thought_target(args: AddThought, actor: Actor, node: Node) -> Target:
    """A thought that names no log goes to the workspace of its claimed branch, else the active session, else a new
    one.
    """
    indexes, principal, branch_id = node.indexes, actor.principal, args.branch_id or ""
    active = await indexes.active_session(principal)
    claimed_in = await indexes.workspace_of_branch(principal, branch_id) if branch_id else None
    if (
        claimed_in
        and claimed_in != (active and active.log_id)
        and await node.writers[claimed_in].inspect(
            lambda state: _branch_is_still_theirs(state, branch_id, principal)
        )
    ):
        return Target(claimed_in, Expect.WORKSPACE)
    if active is None:
        topic = Topic(is_hidden_from_team=bool(await workspaces_of(node, actor)))
        active = await indexes.activate_unless_active(principal, Active(str(uuid.uuid4()), topic))
    return Target(active.log_id, Expect.SESSION_OR_NOTHING, active.topic)


def _branch_is_still_theirs(state: State, branch_id: str, principal: str) -> bool:
    """A branch name that contains its problem's id refers to that branch forever. Any other is free once the work
    is over.
    """
    chain = state.thoughts.chains.get(branch_id)
    if chain is None or chain.problem_id is None:
        return False
    problem = state.problems[chain.problem_id]
    is_current = problem.assigned_to == principal or state.problems.was_taken_from(problem, principal)
    return problem.id in branch_id or (is_current and problem.status == "in-progress")


async def _target_for_key(chosen: Target, args: Operation[Any], actor: Actor, indexes: Indexes) -> Target:
    """Send a retry to the log of its first attempt, which has the receipt, even if the call would now go elsewhere."""
    key = key_of(args, actor)
    log_id = await indexes.put_if_absent_expiring(key, chosen.log_id) if key else chosen.log_id
    return chosen if log_id == chosen.log_id else Target(log_id, Expect.SESSION_OR_NOTHING)


async def _active_session(args: Operation[Any], actor: Actor, indexes: Indexes) -> Target:
    if active := await indexes.active_session(actor.principal):
        return Target(active.log_id, Expect.SESSION_OR_NOTHING)
    raise PreconditionFailed(
        f"You have no active session for {args.declaration.name} to read.",
        "Pass workspaceId or sessionId, or call thought or join_workspace first.",
    )
