"""What listings need to know of a log. It comes from a few events, so it is known without loading the state."""

from typing import get_args

from msgspec import Struct, field

from thoughtbox_protocol import events
from thoughtbox_protocol.records import Workspace
from thoughtbox_server.domain.position import START, Position

# The events that `Summary.apply` takes. A snapshot lists them, so a change here needs a new snapshot VERSION.
SummaryEvent = (
    events.SessionStarted
    | events.WorkspaceCreated
    | events.WorkspaceArchived
    | events.AgentJoined
    | events.AgentLeft
    | events.QuestionAsked
    | events.QuestionAnswered
    | events.ClashDetected
    | events.ClashEnded
    | events.ProposalCreated
    | events.ProposalMerged
)
SUMMARY_TYPES = frozenset(each.__struct_config__.tag for each in get_args(SummaryEvent))


class Summary(Struct):
    """Each field equals what the `State` holds at the same `position`."""

    position: Position = START
    created_at: str = ""
    workspace: Workspace | None = None
    is_archived: bool = False
    member_ids: set[str] = field(default_factory=set)
    problem_count: int = 0
    open_conflict_count: int = 0
    updated_at: str = ""
    open_questions: int = 0
    open_clashes: int = 0
    open_proposals: int = 0

    def apply(self, event: events.Event) -> None:
        self.created_at = self.created_at or event.at
        match event:
            case events.WorkspaceCreated(data=workspace):
                self.workspace = workspace
                self.member_ids.update(each.agent_id for each in workspace.agents)
            case events.WorkspaceArchived(data=archival):
                self.is_archived = archival.archived
            case events.AgentJoined(data=member):
                self.member_ids.add(member.agent_id)
            case events.AgentLeft(data=departure):
                self.member_ids.discard(departure.agent_id)
            case events.QuestionAsked() | events.QuestionAnswered():
                self.open_questions += 1 if isinstance(event, events.QuestionAsked) else -1
            case events.ClashDetected() | events.ClashEnded():
                self.open_clashes += 1 if isinstance(event, events.ClashDetected) else -1
            case events.ProposalCreated() | events.ProposalMerged():
                self.open_proposals += 1 if isinstance(event, events.ProposalCreated) else -1
