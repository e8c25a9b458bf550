"""Ownership of problems. An owner holds a lease, which any call but a background one renews.

Once the lease has expired, another member may claim the problem.
"""

import heapq
from collections.abc import Iterator

from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import Forbidden
from thoughtbox_protocol.records import Problem
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.problems import READY


def owners(state: State, args: object) -> Iterator[str]:
    """Name the owners of all problems in progress, whose presence `ready` needs."""
    return (problem.assigned_to for problem in state.problems.in_progress() if problem.assigned_to)


def has_lapsed(call: Call, problem: Problem) -> bool:
    return problem.status == "in-progress" and call.has_lapsed(problem.assigned_to, _held_since(problem))


def ready(state: State, call: Call, start: int = 0) -> Iterator[tuple[int, Problem]]:
    """Yield, with its index, each unblocked problem that is open or whose lease has expired.

    The call must carry the presence of `owners`.
    """
    abandoned = (
        (index, replace(problem, lease_expired=True))
        for index, problem in state.problems.matching("in-progress", None, start)
        if has_lapsed(call, problem) and not state.problems.is_blocked(problem)
    )
    return heapq.merge(state.problems.catalog.numbered(READY, start), abandoned, key=lambda each: each[0])


def announce_expired(state: State, call: Call, problem: Problem) -> Decision[None]:
    """Record that a lease has run out, unless another node just has. The call must carry the owner's presence."""
    announced_at = state.problems.expired_at.get(problem.id)
    if has_lapsed(call, problem) and not (announced_at and call.is_within_a_lease(announced_at)):
        yield events.LeaseExpired(replace(problem, lease_expired=True))


def freed(problem: Problem) -> Problem:
    """Return the problem open and unowned. It keeps its branch, so that the next owner can read what was tried."""
    return replace(
        problem,
        status="open",
        assigned_to=None,
        claimed_at=None,
        paths=None,
        changed_paths=None,
        resolution=None,
    )


def require_not_displaced(state: State, call: Call, problem: Problem) -> None:
    """Refuse a caller whose lease on the problem expired, if another member has claimed it since."""
    if state.problems.was_taken_from(problem, call.actor.principal):
        raise Forbidden(
            f"Your lease on that problem ran out, and {state.members.label(problem.assigned_to)} owns it now.",
            "Hand over what you found with post_message {workspaceId, problemId, content}.",
        )


def require_owner_or_coordinator(state: State, call: Call, problem: Problem, action: str) -> None:
    if problem.assigned_to == call.actor.principal or call.coordinates(state):
        return
    require_not_displaced(state, call, problem)
    owner = problem.assigned_to
    raise Forbidden(
        f"Only a problem's owner or the coordinator may {action}.",
        f"Ask {state.members.label(owner)}, with post_message." if owner else "Call claim_problem first.",
    )


def _held_since(problem: Problem) -> str:
    return problem.claimed_at or problem.updated_at
