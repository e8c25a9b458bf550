"""A workspace's problems, indexed by status, owner and dependencies."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from thoughtbox_protocol.records import Problem, ProblemStatus
from thoughtbox_server.domain.state.catalog import Catalog

FINISHED: tuple[ProblemStatus, ...] = ("resolved", "closed")

READY, BLOCKED, HAS_PATHS = "ready", "blocked", "has paths"


class Problems:
    def __init__(self) -> None:
        self.catalog: Catalog[Problem] = Catalog("problem", "list_problems")
        self._dependents: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._taken_from: defaultdict[str, set[str]] = defaultdict(set)
        # When each problem's lease was last announced as expired, while it has the same owner.
        self.expired_at: dict[str, str] = {}
        # The problem that another finished for each owner, until that owner takes a new one.
        self.closed_for: dict[str, str] = {}
        self._priorities: set[int] = set()

    def __getitem__(self, problem_id: str) -> Problem:
        return self.catalog[problem_id]

    def put(self, problem: Problem) -> list[Problem]:
        """Add or replace a problem, and return the unfinished problems that this unblocks."""
        before = self.find(problem.id) or problem
        if before.assigned_to and problem.assigned_to not in (None, before.assigned_to):
            self._taken_from[before.assigned_to].add(problem.id)
        for needed in before.depends_on or ():
            self._dependents[needed].pop(problem.id, None)
        for needed in problem.depends_on or ():
            self._dependents[needed][problem.id] = None

        self._priorities.add(problem.priority)
        touched = [problem]
        if (before.status in FINISHED) != (problem.status in FINISHED):
            touched += map(self.__getitem__, self._dependents.get(problem.id, ()))
        was_blocked = [each for each in touched if self.catalog.has_tag(each.id, BLOCKED)]
        for each in touched:
            self.catalog.put(each.id, each, self._tags(each))
        return [each for each in was_blocked if each.status not in FINISHED and not self.is_blocked(each)]

    def find(self, problem_id: str) -> Problem | None:
        return self[problem_id] if problem_id in self.catalog else None

    def most_urgent_free(self) -> Problem | None:
        """The oldest of the open, unblocked problems with the highest priority."""
        by_priority = (self.catalog.tagged((READY, each)) for each in sorted(self._priorities, reverse=True))
        return next(itertools.chain.from_iterable(by_priority), None)

    def dependents_of(self, problem_id: str) -> Iterable[str]:
        return self._dependents.get(problem_id, ())

    def is_blocked(self, problem: Problem) -> bool:
        return any(self[each].status not in FINISHED for each in problem.depends_on or ())

    def was_taken_from(self, problem: Problem, principal: str) -> bool:
        """Whether another member claimed the problem after the principal's lease on it expired."""
        return problem.assigned_to not in (None, principal) and problem.id in self._taken_from.get(
            principal, ()
        )

    def is_displaced(self, principal: str) -> bool:
        """Whether another member is working on a problem that was taken from the principal."""
        taken = map(self.__getitem__, self._taken_from.get(principal, ()))
        return any(each.status == "in-progress" and each.assigned_to != principal for each in taken)

    def matching(
        self, status: ProblemStatus | None, owner: str | None, start: int = 0
    ) -> Iterator[tuple[int, Problem]]:
        return self.catalog.numbered((status, owner) if status or owner else None, start)

    def count(self, *statuses: ProblemStatus) -> int:
        return self.catalog.count(*((status, None) for status in statuses))

    def in_progress(self, owner: str | None = None) -> Iterator[Problem]:
        return self.catalog.tagged(("in-progress", owner))

    def _tags(self, problem: Problem) -> Iterator[Hashable]:
        status, owner = problem.status, problem.assigned_to
        yield from ((status, None), (None, owner), (status, owner))
        if status in FINISHED:
            return
        if self.is_blocked(problem):
            yield BLOCKED
        elif status == "open":
            yield from (READY, (READY, problem.priority))
        if problem.paths or problem.changed_paths:
            yield HAS_PATHS
