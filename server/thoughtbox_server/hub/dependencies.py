"""Problems that wait for others."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import InvalidArgs, PreconditionFailed, TooLarge
from thoughtbox_protocol.limits import MAX_LIST_ITEMS
from thoughtbox_protocol.operations.problems import (
    AddDependency,
    BlockedProblems,
    ProblemPage,
    ProblemResult,
    RemoveDependency,
)
from thoughtbox_protocol.records import Problem
from thoughtbox_server.paging import Window, take_page
from thoughtbox_server.rules import Call, Decision, query, rule
from thoughtbox_server.state import State
from thoughtbox_server.state.problems import BLOCKED


@rule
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


@rule
def remove_dependency(state: State, call: Call, args: RemoveDependency) -> Decision[ProblemResult]:
    problem, dropped = state.problems[args.problem_id], state.problems[args.depends_on_problem_id]
    return _set_dependencies(call, problem, [each for each in problem.depends_on or () if each != dropped.id])


@query
def blocked_problems(state: State, call: Call, args: BlockedProblems) -> ProblemPage:
    start, limit = Window.of(args)
    problems, next_cursor = take_page(state.problems.catalog.numbered(BLOCKED, start), limit)
    return ProblemPage(problems=problems, next_cursor=next_cursor)


def _set_dependencies(call: Call, problem: Problem, depends_on: list[str]) -> Decision[ProblemResult]:
    if depends_on != (problem.depends_on or []):
        problem = replace(problem, depends_on=depends_on, updated_at=call.now)
        yield events.ProblemUpdated(problem)
    return ProblemResult(problem=problem)


def _waits_for(state: State, problem: Problem, target_id: str) -> bool:
    """From both ends in step, until either runs out, so that a chain is as cheap to extend at either end."""
    needed = _reached(problem.id, lambda each: state.problems[each].depends_on or ())
    waiting = _reached(target_id, state.problems.dependents_of)
    return any(down == target_id or up == problem.id for down, up in zip(needed, waiting, strict=False))


def _reached(start: str, links_of: Callable[[str], Iterable[str]]) -> Iterator[str]:
    reached, frontier = {start}, [start]
    while frontier:
        for each in links_of(frontier.pop()):
            if each not in reached:
                reached.add(each)
                frontier.append(each)
                yield each
