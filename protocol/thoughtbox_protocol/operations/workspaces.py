"""Workspaces and their members."""

from thoughtbox_protocol.fields import Id, Name, Record, Token
from thoughtbox_protocol.operation import Access, Listing, Page, Result, Write, operation
from thoughtbox_protocol.operations.identity import ClientInfo
from thoughtbox_protocol.records import Member, Problem, Profile, Proposal, Role, Workspace


class WorkspaceSummary(Record, kw_only=True):
    """Only those who may read the workspace get `updatedAt`, the time of its last event, and what is open."""

    id: str
    name: str
    agent_count: int
    problem_count: int
    private: bool = False
    archived: bool = False
    updated_at: str | None = None
    open_questions: int = 0
    open_conflicts: int = 0
    open_clashes: int = 0
    open_proposals: int = 0


class WorkspacePage(Page, kw_only=True):
    workspaces: list[WorkspaceSummary]


@operation("list_workspaces", "hub", Access.ANYONE)
class ListWorkspaces(Listing[WorkspacePage]):
    """List the workspaces that can be joined, and the private ones that you are in."""

    include_archived: bool = False


class NewWorkspace(Result, kw_only=True):
    """`invite` is there if the workspace is private, and is shown once."""

    workspace_id: str
    main_session_id: str
    invite: str | None = None


@operation("create_workspace", "hub", Access.REGISTERED)
class CreateWorkspace(Write[NewWorkspace]):
    """Create a workspace, with you as its coordinator, and subscribe to it.

    `sessionId` makes a session of yours, with all its thoughts, the workspace's main session. Joining a
    `private` one needs the invite in the result.
    """

    name: Name
    description: str
    session_id: Id | None = None
    subscribe: bool = True
    private: bool = False


class Joined(Result, kw_only=True):
    """`problems` and `proposals` are first pages; a cursor is there when the list goes on."""

    workspace: Workspace
    handle: str
    problems: list[Problem]
    proposals: list[Proposal]
    problems_cursor: str | None = None
    proposals_cursor: str | None = None


@operation("join_workspace", "hub", Access.REGISTERED)
class JoinWorkspace(Write[Joined]):
    """Join a workspace as a contributor, and subscribe to it. Joining again keeps your role."""

    workspace_id: Id
    subscribe: bool = True
    invite: Id | None = None


class QuickJoined(Joined, kw_only=True):
    agent_id: str
    name: str
    role: Role
    token: str


@operation("quick_join", "hub", Access.KEY_HOLDER)
class QuickJoin(Write[QuickJoined]):
    """Register and join a workspace in one call."""

    name: Name
    workspace_id: Id
    profile: Profile | None = None
    client_info: ClientInfo | None = None
    token: Token | None = None
    subscribe: bool = True
    invite: Id | None = None


class WorkspaceOverview(Page, kw_only=True):
    workspace: Workspace
    agents: list[Member]
    open_problems: int
    open_proposals: int


@operation("workspace_status", "hub", Access.MEMBER)
class WorkspaceStatus(Listing[WorkspaceOverview]):
    """Show the members, with who is online, and count the unfinished problems and proposals."""

    workspace_id: Id
