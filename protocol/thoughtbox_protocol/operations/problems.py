"""Units of work, each with one owner at a time."""

from thoughtbox_protocol.fields import Id, Names, Priority, Record, Seconds, Text, Title
from thoughtbox_protocol.operation import Access, Listing, Page, Result, Write, operation
from thoughtbox_protocol.operations.search import Hit
from thoughtbox_protocol.records import Overlap, Problem, ProblemStatus


class SimilarProblem(Record, kw_only=True):
    """Another problem that looks like the same work. `owner` is a handle, and long texts are cut short."""

    problem_id: str
    title: str
    status: ProblemStatus
    owner: str | None = None
    resolution: str | None = None


class NewProblem(Result, kw_only=True):
    """`known` is what the team has written on the subject already, and `similar` may be the same work."""

    problem_id: str
    channel_id: str
    known: list[Hit] = []  # noqa: RUF012 - msgspec copies an empty default
    similar: list[SimilarProblem] = []  # noqa: RUF012


@operation("create_problem", "hub", Access.COORDINATOR)
class CreateProblem(Write[NewProblem]):
    """Open a problem, with a channel of its own, for a member to claim. This is the coordinator's to call.

    Any member can open and own one with start_problem. One with a higher `priority` is claimed first.
    """

    workspace_id: Id
    title: Title
    description: str
    priority: Priority = 0


@operation("create_sub_problem", "hub", Access.MEMBER)
class CreateSubProblem(Write[NewProblem]):
    """Open a part of a problem, as its owner or the coordinator. The parent does not wait for it."""

    workspace_id: Id
    parent_id: Id
    title: Title
    description: str
    priority: Priority = 0


class Claimed(Result, kw_only=True):
    """`problem` is null if none was named and none was ready. `known` and `similar` are as for a new problem."""

    problem: Problem | None
    branch_id: str | None = None
    branch_from_thought: int | None = None
    overlaps: list[Overlap]
    known: list[Hit] = []  # noqa: RUF012 - msgspec copies an empty default
    similar: list[SimilarProblem] = []  # noqa: RUF012


@operation("claim_problem", "hub", Access.MEMBER)
class ClaimProblem(Write[Claimed]):
    """Become a problem's one owner, and get a branch to think on.

    With no `problemId` it takes the most urgent ready one, waiting up to `timeout` seconds. `paths` names the files
    or folders that you will change; other problems that touch them come back as `overlaps`.
    """

    workspace_id: Id
    problem_id: Id | None = None
    branch_id: Id | None = None
    paths: Names | None = None
    timeout: Seconds = 0


class Started(Claimed, kw_only=True):
    problem_id: str


@operation("start_problem", "hub", Access.MEMBER)
class StartProblem(Write[Started]):
    """Say what you are about to work on: open a problem, own it, and get a branch to think on.

    `paths` names the files or folders that you will change; other problems that touch them come back as `overlaps`.
    """

    workspace_id: Id
    title: Title
    description: str
    paths: Names | None = None
    priority: Priority = 0


class ProblemResult(Result, kw_only=True):
    problem: Problem


@operation("release_problem", "hub", Access.MEMBER)
class ReleaseProblem(Write[ProblemResult]):
    """Give a problem back, as its owner or the coordinator, for another to claim."""

    workspace_id: Id
    problem_id: Id


@operation("update_problem", "hub", Access.MEMBER)
class UpdateProblem(Write[ProblemResult]):
    """Comment on a problem, set its status and resolution, or edit its title, description and priority.

    Once it is claimed, only its owner or the coordinator does more than comment. Until then, only its creator or
    the coordinator edits it. The status `open` frees it.
    """

    workspace_id: Id
    problem_id: Id
    status: ProblemStatus | None = None
    resolution: Text | None = None
    comment: Text | None = None
    title: Title | None = None
    description: Text | None = None
    priority: Priority | None = None


@operation("add_dependency", "hub", Access.MEMBER)
class AddDependency(Write[ProblemResult]):
    """Keep a problem from being ready until another is resolved or closed."""

    workspace_id: Id
    problem_id: Id
    depends_on_problem_id: Id


@operation("remove_dependency", "hub", Access.MEMBER)
class RemoveDependency(Write[ProblemResult]):
    """Let a problem stop waiting for another."""

    workspace_id: Id
    problem_id: Id
    depends_on_problem_id: Id


class ProblemPage(Page, kw_only=True):
    problems: list[Problem]


@operation("list_problems", "hub", Access.MEMBER)
class ListProblems(Listing[ProblemPage]):
    """List problems, oldest first."""

    workspace_id: Id
    status: ProblemStatus | None = None
    assigned_to: Id | None = None


@operation("ready_problems", "hub", Access.MEMBER)
class ReadyProblems(Listing[ProblemPage]):
    """List the problems that wait for no other, and are open or held by an owner whose lease has run out."""

    workspace_id: Id


@operation("blocked_problems", "hub", Access.MEMBER)
class BlockedProblems(Listing[ProblemPage]):
    """List the unfinished problems that wait for another."""

    workspace_id: Id
