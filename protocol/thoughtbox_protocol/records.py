"""What a workspace holds, as results and events show it."""

from typing import Literal

from thoughtbox_protocol.claims import Claim
from thoughtbox_protocol.fields import Count, Id, LineRanges, Path, Record

Role = Literal["coordinator", "contributor"]
Profile = Literal["MANAGER", "ARCHITECT", "DEBUGGER", "SECURITY", "RESEARCHER", "REVIEWER"]
PresenceStatus = Literal["online", "offline"]
ProblemStatus = Literal["open", "in-progress", "resolved", "closed"]
ProposalStatus = Literal["open", "reviewing", "merged", "rejected"]
QuestionStatus = Literal["open", "answered"]
Verdict = Literal["approve", "request-changes", "comment", "reject"]


class Member(Record, kw_only=True):
    """An agent's membership of one workspace. `handle` is unique there; branch names and mentions use it."""

    agent_id: str
    name: str
    handle: str
    role: Role
    status: PresenceStatus
    joined_at: str
    last_seen_at: str
    profile: Profile | None = None
    current_work: str | None = None


class Workspace(Record, kw_only=True):
    """`agents` lists the first members, and `agentCount` counts them all."""

    id: str
    name: str
    description: str
    created_by: str
    main_session_id: str
    agents: list[Member]
    agent_count: int
    private: bool = False
    archived: bool = False
    created_at: str
    updated_at: str


class Comment(Record, kw_only=True):
    """`author` says who truly wrote it, since a caller chooses its ids. One made before 0.2.0 has none."""

    id: str
    agent_id: str
    content: str
    created_at: str
    author: str | None = None


class Problem(Record, kw_only=True):
    """A unit of work.

    `comments` has the newest that fit. In a list of ready problems, `leaseExpired` marks one whose owner's lease
    has run out. `author` says who truly created it, as a comment's does.
    """

    id: str
    workspace_id: str
    title: str
    description: str
    created_by: str
    status: ProblemStatus
    comments: list[Comment]
    comment_count: int = 0
    assigned_to: str | None = None
    claimed_at: str | None = None
    lease_expired: bool = False
    branch_id: str | None = None
    branch_from_thought: int | None = None
    paths: list[str] | None = None
    resolution: str | None = None
    depends_on: list[str] | None = None
    parent_id: str | None = None
    created_at: str
    updated_at: str
    priority: int = 0
    changed_paths: list[str] | None = None
    author: str | None = None


class Overlap(Record, kw_only=True):
    """Two problems touch the same `paths`. The first is the one just claimed; `assignedTo` owns the second."""

    problem_ids: list[str]
    paths: list[str]
    assigned_to: str | None = None
    observed: bool = False


class ClashingFile(Record, kw_only=True):
    """A file that two agents' work cannot be merged in. Each range is a first and a last line, counted from 1.

    `lines` are in the first agent's copy, and `theirLines` in the second's. A clash over the whole file has none.
    """

    path: Path
    lines: LineRanges
    their_lines: LineRanges


class Clash(Record, kw_only=True):
    """Two agents' worktrees on one machine would not merge. It holds paths and lines, and never code."""

    clash_id: str
    agent_ids: list[str]
    handles: list[str]
    files: list[ClashingFile]
    status: Literal["open", "ended"]
    detected_at: str


class Question(Record, kw_only=True):
    """What an agent asked of the people who supervise it. `handle` is the asker's, or that of a delegate's parent."""

    question_id: str
    question: str
    asked_by: str
    handle: str
    asked_at: str
    status: QuestionStatus
    answer: str | None = None
    answered_by: str | None = None
    answered_at: str | None = None


class Review(Record, kw_only=True):
    """A verdict on a proposal. `headHash` is the head of its branch at the time; an approval covers only that much.

    `author` says who truly gave it, as a comment's does.
    """

    id: str
    proposal_id: str
    reviewer_id: str
    verdict: Verdict
    reasoning: str
    thought_refs: list[int] | None = None
    head_hash: str | None = None
    created_at: str
    author: str | None = None


class Proposal(Record, kw_only=True):
    """`reviews` holds the newest that fit, and `reviewCount` counts them all.

    `author` says who truly created it, as a comment's does.
    """

    id: str
    workspace_id: str
    title: str
    description: str
    created_by: str
    source_branch: str
    problem_id: str | None = None
    status: ProposalStatus
    reviews: list[Review]
    review_count: int
    merge_thought_number: int | None = None
    override: str | None = None
    created_at: str
    updated_at: str
    git_branch: str | None = None
    git_commit: str | None = None
    grew_after_approval: bool = False
    author: str | None = None


class ConsensusMarker(Record, kw_only=True):
    """A thought that the team agrees on.

    `thoughtRef` is as it was given; `thoughtHash` is the hash of the thought that it named, if any.
    """

    id: str
    workspace_id: str
    name: str
    description: str
    thought_ref: int | str
    thought_hash: str | None = None
    branch_id: str | None = None
    agreed_by: list[str]
    contested: bool = False
    created_at: str
    fallen: bool = False


class MessageRef(Record, kw_only=True):
    """The thought that a message is about."""

    session_id: Id | None = None
    thought_number: Count | None = None
    branch_id: Id | None = None


class ChannelMessage(Record, kw_only=True):
    """`id` and `messageId` are equal. With no `problemId`, it is in the workspace's own channel.

    `sentBy` is who posted a message of `system`. `mentions` holds the ids of the members named with @.
    A message that is read back has an `author`, as a thought does.
    """

    id: str
    message_id: str
    problem_id: str | None = None
    agent_id: str
    agent_name: str
    sent_by: str | None = None
    content: str
    timestamp: str
    mentions: tuple[str, ...] = ()
    mentions_all: bool = False
    ref: MessageRef | None = None
    scope: str | None = None
    claims: list[Claim]
    git_branch: str | None = None
    git_commit: str | None = None
    to: str | None = None
    author: str | None = None


class Thought(Record, kw_only=True):
    """One step of reasoning. With no `branchId` it is on the main chain.

    `agentName` is whatever its writer chose. When a workspace's thought is read back, `author` says who truly
    wrote it: `@handle`, `@handle as "label"` or `a person as "name"`.
    """

    session_id: str
    branch_id: str | None = None
    branch_from_thought: int | None = None
    branch_from_branch: str | None = None
    thought_number: int
    total_thoughts: int
    thought: str
    next_thought_needed: bool
    needs_more_thoughts: bool | None = None
    is_revision: bool
    revises_thought: int | None = None
    agent_id: str | None = None
    agent_name: str | None = None
    scope: str | None = None
    timestamp: str
    content_hash: str
    parent_hash: str
    merged_hash: str | None = None
    claims: list[Claim]
    git_branch: str | None = None
    git_commit: str | None = None
    author: str | None = None


class Session(Record, kw_only=True):
    """A main chain of thoughts with its branches. `thoughtCount` counts the main chain."""

    id: str
    title: str
    description: str | None = None
    tags: list[str]
    thought_count: int
    branch_count: int
    created_at: str
    updated_at: str
    last_accessed_at: str
