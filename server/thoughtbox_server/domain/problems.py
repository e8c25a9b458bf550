"""Rules and queries for problems: creating, claiming, updating and listing them, and their dependencies."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec.structs import asdict, replace

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import AlreadyClaimed, Forbidden, InvalidArgs, PreconditionFailed, TooLarge
from thoughtbox_protocol.limits import MAX_LIST_ITEMS
from thoughtbox_protocol.operations.problems import (
    AddDependency,
    BlockedProblems,
    Claimed,
    ClaimProblem,
    CreateProblem,
    CreateSubProblem,
    ListProblems,
    NewProblem,
    ProblemPage,
    ProblemResult,
    ReadyProblems,
    ReleaseProblem,
    RemoveDependency,
    Started,
    StartProblem,
    UpdateProblem,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Comment, Problem
from thoughtbox_server.domain.authors import author_of
from thoughtbox_server.domain.leases import freed, has_lapsed, owners, ready, require_owner_or_coordinator
from thoughtbox_server.domain.overlaps import normalize_paths, overlaps_of
from thoughtbox_server.domain.paging import Window, newest_that_fit, take_page
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.problems import BLOCKED, FINISHED
from thoughtbox_server.domain.state.thoughts import Chain

_TAKE_ANOTHER = "Call claim_problem {workspaceId} with no problemId to take the next ready one."


class NothingReady(PreconditionFailed):
    """No problem can be claimed now.

    It is raised, not returned, so that no result is stored under the idempotency key and a retry can succeed.
    """


def create_problem(state: State, call: Call, args: CreateProblem) -> Decision[NewProblem]:
    return _open(state, call, args, parent_id=None)


def create_sub_problem(state: State, call: Call, args: CreateSubProblem) -> Decision[NewProblem]:
    require_owner_or_coordinator(state, call, state.problems[args.parent_id], "split it")
    return _open(state, call, args, args.parent_id)


def start_problem(state: State, call: Call, args: StartProblem) -> Decision[Started]:
    _require_member(state, call)
    opened = yield from _open(state, call, args, parent_id=None)
    claimed = yield from claim_problem(
        state, call, ClaimProblem(state.log_id, opened.problem_id, paths=args.paths)
    )
    return Started(**asdict(claimed), problem_id=opened.problem_id)


def update_problem(state: State, call: Call, args: UpdateProblem) -> Decision[ProblemResult]:
    before = problem = state.problems[args.problem_id]
    given = {"title": args.title, "description": args.description, "priority": args.priority}
    edits: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if not (args.status or args.resolution or args.comment or edits):
        raise InvalidArgs(
            "There is nothing to update.",
            "Pass status, resolution, comment, title, description or priority.",
            argument="status",
        )
    if (args.status or args.resolution) and problem.assigned_to:
        require_owner_or_coordinator(state, call, problem, "set its status or resolution")
    if edits and (problem.assigned_to or problem.created_by != call.actor.author):
        require_owner_or_coordinator(state, call, problem, "edit it")
    if args.status == "in-progress" and not problem.assigned_to:
        call.warnings.append(
            "The problem has no owner, and is off the ready list. claim_problem makes it yours."
        )
    if args.status == "open":
        problem = freed(problem)
    problem = replace(
        problem,
        status=args.status or problem.status,
        resolution=args.resolution or problem.resolution,
        **edits,
    )
    if args.comment:
        comment = Comment(
            id=call.new_id(),
            agent_id=call.actor.author,
            content=args.comment,
            created_at=call.now,
            author=author_of(state, call),
        )
        comments = newest_that_fit([*problem.comments, comment])
        problem = replace(problem, comments=comments, comment_count=problem.comment_count + 1)
    if problem != before:
        problem = replace(problem, updated_at=call.now)
        yield (events.ProblemUpdated if problem.status == before.status else events.ProblemStatusChanged)(
            problem
        )
    return ProblemResult(problem=problem)


def list_problems(state: State, call: Call, args: ListProblems) -> ProblemPage:
    start, limit = Window.of(args)
    problems, next_cursor = take_page(state.problems.matching(args.status, args.assigned_to, start), limit)
    return ProblemPage(problems=problems, next_cursor=next_cursor)


def claim_problem(state: State, call: Call, args: ClaimProblem) -> Decision[Claimed]:
    """Make the caller the owner and give it a branch. The current owner may claim again, to change `paths`."""
    claimant = call.actor.principal
    _require_member(state, call)
    before = problem = _claimable(state, call, args.problem_id)
    if args.paths is not None:
        problem = replace(problem, paths=normalize_paths(args.paths) or None)
    if before.assigned_to != claimant:
        branch = _branch_for(state, problem, claimant, args.branch_id)
        earlier = state.thoughts.chains.get(before.branch_id or "")
        if earlier and earlier.steps and earlier is not branch:
            call.warnings.append(f"Earlier work on this problem is on the branch {earlier.name!r}.")
        problem = replace(
            problem,
            status="in-progress",
            changed_paths=None,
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


def release_problem(state: State, call: Call, args: ReleaseProblem) -> Decision[ProblemResult]:
    problem = _unfinished(state.problems[args.problem_id])
    if problem.assigned_to:
        require_owner_or_coordinator(state, call, problem, "release it")
    if problem.status != "open":
        problem = replace(freed(problem), updated_at=call.now)
        yield events.ProblemStatusChanged(problem)
    return ProblemResult(problem=problem)


def ready_problems(state: State, call: Call, args: ReadyProblems) -> ProblemPage:
    start, limit = Window.of(args)
    problems, next_cursor = take_page(ready(state, call, start), limit)
    return ProblemPage(problems=problems, next_cursor=next_cursor)


def add_dependency(state: State, call: Call, args: AddDependency) -> Decision[ProblemResult]:
    problem, needed = state.problems[args.problem_id], state.problems[args.depends_on_problem_id]
    depends_on = problem.depends_on or []
    if needed.id == problem.id:
        raise InvalidArgs(
            "A problem cannot depend on itself.", "Pass another problem's id.", argument="dependsOnProblemId"
        )
    if needed.id in depends_on:
        raise PreconditionFailed("That dependency is there already.", "Nothing more is needed.")
    if _waits_for(state, needed, problem.id):
        raise PreconditionFailed(
            "That would close a cycle: the other problem already waits for this one.",
            "Call remove_dependency on one of the links first.",
        )
    if len(depends_on) >= MAX_LIST_ITEMS:
        raise TooLarge(
            f"A problem depends on at most {MAX_LIST_ITEMS} others.",
            "Gather some under a problem that waits for them.",
        )
    return _set_dependencies(call, problem, [*depends_on, needed.id])


def remove_dependency(state: State, call: Call, args: RemoveDependency) -> Decision[ProblemResult]:
    problem, dropped = state.problems[args.problem_id], state.problems[args.depends_on_problem_id]
    return _set_dependencies(call, problem, [each for each in problem.depends_on or () if each != dropped.id])


def blocked_problems(state: State, call: Call, args: BlockedProblems) -> ProblemPage:
    start, limit = Window.of(args)
    problems, next_cursor = take_page(state.problems.catalog.numbered(BLOCKED, start), limit)
    return ProblemPage(problems=problems, next_cursor=next_cursor)


def competing_owners(state: State, args: ClaimProblem) -> Iterable[str]:
    """Name the owners whose leases decide whether a claim succeeds."""
    if args.problem_id is None:
        return owners(state, args)
    problem = state.problems.find(args.problem_id)
    return [problem.assigned_to] if problem and problem.assigned_to else []


def _open(
    state: State, call: Call, args: CreateProblem | CreateSubProblem | StartProblem, parent_id: str | None
) -> Decision[NewProblem]:
    problem = Problem(
        id=call.new_id(),
        workspace_id=state.log_id,
        title=args.title,
        description=args.description,
        priority=args.priority,
        created_by=call.actor.author,
        author=author_of(state, call),
        status="open",
        comments=[],
        parent_id=parent_id,
        created_at=call.now,
        updated_at=call.now,
    )
    yield events.ProblemCreated(problem)
    return NewProblem(problem_id=problem.id, channel_id=problem.id)


def _require_member(state: State, call: Call) -> None:
    if call.actor.principal not in state.members:
        raise Forbidden("Only a member can own a problem.", "Call register, then join_workspace.")


def _claimable(state: State, call: Call, problem_id: str | None) -> Problem:
    """Return the named problem if the caller may claim it or, if none is named, the next ready one."""
    if problem_id is None:
        if free := state.problems.most_urgent_free():
            return free
        # A silent owner may yet come back, so its problem is handed out only when no other is left.
        lapsed = [each for _, each in ready(state, call) if each.assigned_to != call.actor.principal]
        if lapsed:
            return state.problems[max(lapsed, key=lambda each: each.priority).id]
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
    """Return a new branch from the head of main, or an existing one that is the problem's or the claimant's."""
    name = wanted or f"{state.members[claimant].handle}/{problem.id}"
    branch = state.thoughts.chains.get(name)
    if branch is None:
        return Chain(name, state.thoughts.main.head)
    if branch.problem_id == problem.id or (branch.problem_id is None and branch.creator == claimant):
        return branch
    raise PreconditionFailed(
        f"The branch {quote(name)} is in use for something else.", "Pass another branchId to claim_problem."
    )


def _set_dependencies(call: Call, problem: Problem, depends_on: list[str]) -> Decision[ProblemResult]:
    if depends_on != (problem.depends_on or []):
        problem = replace(problem, depends_on=depends_on, updated_at=call.now)
        yield events.ProblemUpdated(problem)
    return ProblemResult(problem=problem)


def _waits_for(state: State, problem: Problem, target_id: str) -> bool:
    """Whether `problem` depends on the target, directly or not.

    The search goes from both ends in step and stops when either runs out, so that a long chain of dependencies is
    cheap to extend at either end.
    """
    needed = _reached(problem.id, lambda each: state.problems[each].depends_on or ())
    waiting = _reached(target_id, state.problems.dependents_of)
    return any(down == target_id or up == problem.id for down, up in zip(needed, waiting, strict=False))


def _reached(start: str, links_of: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """Yield every id that can be reached from `start`."""
    reached, frontier = {start}, [start]
    while frontier:
        for each in links_of(frontier.pop()):
            if each not in reached:
                reached.add(each)
                frontier.append(each)
                yield each
