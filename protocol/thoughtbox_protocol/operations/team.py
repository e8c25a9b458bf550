"""Keeping a team going: notices, catching up, and handing over."""

from thoughtbox_protocol.fields import Id, Positive, Record, Seconds, Text
from thoughtbox_protocol.operation import Access, Listing, Operation, Page, Result, Write, operation
from thoughtbox_protocol.records import Clash, Member, PresenceStatus, Profile, ProposalStatus, Role


class Notice(Record, kw_only=True):
    """An event to act on. `type` is the event's, and `reason` why it concerns you. Others' words are quoted."""

    seq: int
    type: str
    reason: str
    workspace_id: str
    text: str
    clash: Clash | None = None


class Notices(Result, kw_only=True):
    """`more` says that further unread notices follow these."""

    notices: list[Notice]
    ack: str
    more: bool = False


# What a reply with no notices carries as its `ack`.
NOTHING_READ = "none"


@operation("wait", "hub", Access.REGISTERED, background=True)
class Wait(Operation[Notices]):
    """Get your unread notices, from all your workspaces, waiting up to `timeout` seconds for one.

    People's words come first, then conflicts and clashes. Notices stay unread until their `ack` comes back, or,
    with no `ack`, until the next `wait` on the same connection. Waiting does not renew a lease.
    """

    timeout: Seconds = 25
    ack: Text | None = None
    limit: Positive = 50


class Item(Record, kw_only=True):
    """One entry of a briefing, with its text cut short. `id` is what other operations take for it.

    A conflict also has its `type`, and the ids of a claim that is `yours` and of one that is `theirs`.
    """

    id: str
    text: str
    by: str | None = None
    status: str | None = None
    branch_id: str | None = None
    type: str | None = None
    yours: str | None = None
    theirs: str | None = None


class Teammate(Record, kw_only=True):
    """Another member, with the title of a problem that it is working on, and the start of its latest thought."""

    handle: str
    role: Role
    problem_id: str | None = None
    working_on: str | None = None
    last_thought: str | None = None


class Briefing(Result, kw_only=True):
    """`question` is the workspace's description. `shortened` names the lists that were cut to fit in 8 KB."""

    agent_id: str
    name: str
    workspaces: list[str]
    workspace_id: str | None = None
    workspace_name: str | None = None
    question: str | None = None
    handle: str | None = None
    role: Role | None = None
    teammates: list[Teammate]
    problems: list[Item]
    notices: list[Notice]
    conflicts: list[Item]
    clashes: list[Item]
    undermined: list[Item]
    messages: list[Item]
    last_thoughts: list[Item]
    reviews_waiting: list[Item]
    proposals: list[Item]
    agreed: list[Item]
    ready: list[Item]
    claims: list[Item]
    shortened: tuple[str, ...] = ()


@operation("catch_up", "hub", Access.MEMBER)
class CatchUp(Operation[Briefing]):
    """Get your bearings after losing context: your work, conflicts and notices, and who is doing what."""

    workspace_id: Id | None = None


class HandedOver(Result, kw_only=True):
    coordinator: Member


@operation("transfer_coordinator", "hub", Access.MEMBER)
class TransferCoordinator(Write[HandedOver]):
    """Make the member `to`, an id or a handle, the coordinator.

    Only the coordinator may call it, until its lease has run out; then any member may.
    """

    workspace_id: Id
    to: Id


class AgentDigest(Record, kw_only=True):
    agent_id: str
    name: str
    handle: str
    role: Role
    status: PresenceStatus
    last_seen_at: str
    current_work: str | None = None
    profile: Profile | None = None


class ProposalDigest(Record, kw_only=True):
    id: str
    title: str
    created_by: str
    status: ProposalStatus
    review_count: int


class ProblemSummary(Record, kw_only=True):
    total: int
    open: int
    in_progress: int
    resolved: int
    closed: int


class Digest(Page, kw_only=True):
    """The cursor pages through `agents`. `pendingProposals` holds the oldest hundred."""

    workspace_id: str
    workspace_name: str
    agents: list[AgentDigest]
    pending_proposals: list[ProposalDigest]
    problem_summary: ProblemSummary


@operation("workspace_digest", "hub", Access.MEMBER)
class WorkspaceDigest(Listing[Digest]):
    """Sum up who is doing what, the proposals that wait, and the problems by status."""

    workspace_id: Id
