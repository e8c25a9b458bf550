"""Writing thoughts and reading them back. With no `sessionId` or `workspaceId`, the active session is meant."""

from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from thoughtbox_protocol.claims import Checked, Conflict
from thoughtbox_protocol.fields import Count, Id, Name, Names, Positive, Record, Text, ThoughtNumber, Title
from thoughtbox_protocol.operation import Access, Listing, Operation, Page, Result, Write, operation
from thoughtbox_protocol.records import Thought


class Prose(Result, kw_only=True):
    text: str


@operation("cipher", "gateway", Access.ANYONE)
class Cipher(Operation[Prose]):
    """Get the guide to the notation for steps, logic and claims."""


class ThoughtResult(Checked, kw_only=True):
    """`sessionId` is null when the thought ended the caller's session; `closedSessionId` then names it."""

    session_id: str | None
    branch_id: str | None = None
    thought_number: int
    thought_ref: str
    agent_id: str | None = None
    agent_name: str | None = None
    content_hash: str
    parent_hash: str
    total_thoughts: int | None = None
    next_thought_needed: bool | None = None
    branches: list[str] | None = None
    thought_history_length: int | None = None
    session_closed: bool = False
    closed_session_id: str | None = None
    export_path: UnsetType | None = UNSET
    guide: str | None = None


@operation("thought", "gateway", Access.MEMBER)
class AddThought(Write[ThoughtResult]):
    """Record a thought. Its CLAIM:, PREMISE: and REFUTE: lines are checked against the whole team's.

    The result's `related` holds teammates' nearest claims, for you to judge; `related: false` leaves it empty.
    A new branch needs `branchFromThought` (0 for the very start), and `branchFromBranch` to fork a branch.
    `nextThoughtNeeded: false` leaves you with no active session.
    """

    thought: Text
    workspace_id: Id | None = None
    session_id: Id | None = None
    branch_id: Id | None = None
    branch_from_thought: Count | None = None
    branch_from_branch: Id | None = None
    thought_number: ThoughtNumber | None = None
    total_thoughts: Count | None = None
    next_thought_needed: bool = True
    needs_more_thoughts: bool | None = None
    is_revision: bool | None = None
    revises_thought: Count | None = None
    scope: Name | None = None
    session_title: Title | None = None
    session_tags: Names | None = None
    include_guide: bool = False
    verbose: bool = False
    related: bool = True
    git_branch: Name | None = None
    git_commit: Name | None = None


class ThoughtPage(Page, kw_only=True):
    session_id: str
    query: str
    count: int
    thoughts: list[Thought]
    available_branches: list[str] | None = None


@operation("read_thoughts", "gateway", Access.MEMBER)
class ReadThoughts(Listing[ThoughtPage]):
    """Read one thought, a branch, the `last` few or a `range` of numbers; by default the last 5 of main."""

    workspace_id: Id | None = None
    session_id: Id | None = None
    branch_id: Id | None = None
    thought_number: Positive | None = None
    last: Positive | None = None
    range: Annotated[list[Count], Meta(min_length=2, max_length=2)] | None = None


class Diff(Page, kw_only=True):
    """`shared` holds the last thoughts before the fork, and `sharedCount` counts them all."""

    fork_point: int
    shared: list[Thought]
    shared_count: int
    only_a: list[Thought]
    only_b: list[Thought]
    conflicts: list[Conflict]
    rendered: str


@operation("diff_branches", "gateway", Access.MEMBER)
class DiffBranches(Listing[Diff]):
    """Compare two branches side by side, with the conflicts between them marked."""

    branch_a: Id
    branch_b: Id = "main"
    workspace_id: Id | None = None
    session_id: Id | None = None
    width: Annotated[int, Meta(ge=24, le=400)] = 100


class TimelinePage(Page, kw_only=True):
    session_id: str
    thoughts: list[Thought]
    rendered: str


@operation("timeline", "gateway", Access.MEMBER)
class Timeline(Listing[TimelinePage]):
    """Read every agent's thoughts on every branch, in the order written."""

    workspace_id: Id | None = None
    session_id: Id | None = None


class Break(Record, kw_only=True):
    """The first point at which the stored log differs from what was written. A missing event has only a `seq`."""

    seq: int
    reason: str
    branch_id: str | None = None
    thought_number: int | None = None
    expected: str | None = None
    actual: str | None = None


class Verification(Result, kw_only=True):
    """`redacted` has the seqs of the first 1,000 thoughts whose hash cannot be recomputed, as their text is erased."""

    valid: bool
    checked: int
    first_broken: Break | None = None
    redacted: tuple[int, ...] = ()


@operation("verify", "gateway", Access.MEMBER)
class Verify(Operation[Verification]):
    """Compute every stored thought's hash again, and check each link of each chain."""

    workspace_id: Id | None = None
    session_id: Id | None = None
