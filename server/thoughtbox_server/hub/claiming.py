"""Taking a problem, and giving it back."""

from collections.abc import Iterable

from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import AlreadyClaimed, Forbidden, PreconditionFailed
from thoughtbox_protocol.operations.problems import (
    Claimed,
    ClaimProblem,
    ProblemPage,
    ProblemResult,
    ReadyProblems,
    ReleaseProblem,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Problem
from thoughtbox_server.hub.overlaps import overlaps_of, tidy_paths
from thoughtbox_server.hub.ownership import freed, has_lapsed, owners, ready, require_owner_or_coordinator
from thoughtbox_server.paging import Window, take_page
from thoughtbox_server.rules import Call, Decision, attending, query, rule
from thoughtbox_server.state import State
from thoughtbox_server.state.problems import FINISHED
from thoughtbox_server.state.thoughts import Chain

_TAKE_ANOTHER = "Call claim_problem {workspaceId} with no problemId to take the next ready one."


class NothingReady(PreconditionFailed):
    """A refusal rather than a result, so that it leaves no receipt and the same key can try again."""


def _rivals(state: State, args: ClaimProblem) -> Iterable[str]:
    if args.problem_id is None:
        return owners(state, args)
    problem = state.problems.find(args.problem_id)
    return [problem.assigned_to] if problem and problem.assigned_to else []


@rule
@attending(_rivals)
def claim_problem(state: State, call: Call, args: ClaimProblem) -> Decision[Claimed]:
    claimant = call.actor.principal
    if claimant not in state.members:
        raise Forbidden("Only a member can own a problem.", "Call register, then join_workspace.")
    before = problem = _claimable(state, call, args.problem_id)
    if args.paths is not None:
        problem = replace(problem, paths=tidy_paths(args.paths) or None)
    if before.assigned_to != claimant:
        branch = _branch_for(state, problem, claimant, args.branch_id)
        earlier = state.thoughts.chains.get(before.branch_id or "")
        if earlier and earlier.steps and earlier is not branch:
            call.warnings.append(f"Earlier work on this problem is on the branch {earlier.name!r}.")
        problem = replace(
            problem,
            status="in-progress",
            assigned_to=claimant,
            claimed_at=call.now,
            branch_id=branch.name,
            branch_from_thought=branch.fork_number,
            updated_at=call.now,
        )
        yield events.ProblemClaimed(problem)
    elif problem != before:
        problem = replace(problem, updated_at=call.now)
        yield events.ProblemUpdated(problem)

    overlaps = overlaps_of(state, problem)
    if problem != before:
        yield from map(events.OverlapDetected, overlaps)
    return Claimed(
        problem=problem,
        branch_id=problem.branch_id,
        branch_from_thought=problem.branch_from_thought,
        overlaps=overlaps,
    )


@rule
def release_problem(state: State, call: Call, args: ReleaseProblem) -> Decision[ProblemResult]:
    problem = _unfinished(state.problems[args.problem_id])
    if problem.assigned_to:
        require_owner_or_coordinator(state, call, problem, "release it")
    if problem.status != "open":
        problem = replace(freed(problem), updated_at=call.now)
        yield events.ProblemStatusChanged(problem)
    return ProblemResult(problem=problem)


@query
@attending(owners)
def ready_problems(state: State, call: Call, args: ReadyProblems) -> ProblemPage:
    start, limit = Window.of(args)
    problems, next_cursor = take_page(ready(state, call, start), limit)
    return ProblemPage(problems=problems, next_cursor=next_cursor)


def _claimable(state: State, call: Call, problem_id: str | None) -> Problem:
    if problem_id is None:
        for _, problem in ready(state, call):
            if problem.assigned_to != call.actor.principal:
                return state.problems[problem.id]
        raise NothingReady("No problem is ready.")
    problem = _unfinished(state.problems[problem_id])
    if problem.assigned_to not in (None, call.actor.principal) and not has_lapsed(call, problem):
        raise AlreadyClaimed(
            f"{state.members.label(problem.assigned_to)} owns that problem.",
            _TAKE_ANOTHER,
            assignedTo=problem.assigned_to,
        )
    return problem


def _unfinished(problem: Problem) -> Problem:
    if problem.status in FINISHED:
        raise PreconditionFailed(
            f"That problem is {problem.status}.",
            f'{_TAKE_ANOTHER} update_problem {{status: "open"}} reopens this one.',
        )
    return problem


def _branch_for(state: State, problem: Problem, claimant: str, wanted: str | None) -> Chain:
    """A new branch from the main chain's head, or one that is already the problem's or the claimant's."""
    name = wanted or f"{state.members[claimant].handle}/{problem.id}"
    branch = state.thoughts.chains.get(name)
    if branch is None:
        return Chain(name, state.thoughts.main.head)
    if branch.problem_id == problem.id or (branch.problem_id is None and branch.creator == claimant):
        return branch
    raise PreconditionFailed(
        f"The branch {quote(name)} is in use for something else.", "Pass another branchId to claim_problem."
    )
