# Generated from the events by `make reference`.

from typing import Literal, TypeAlias

from thoughtbox_protocol import events

class SessionStarted(events.SessionStarted):
    @property
    def type(self) -> Literal["session_started"]: ...

class WorkspaceCreated(events.WorkspaceCreated):
    @property
    def type(self) -> Literal["workspace_created"]: ...

class AgentJoined(events.AgentJoined):
    @property
    def type(self) -> Literal["agent_joined"]: ...

class AgentLeft(events.AgentLeft):
    @property
    def type(self) -> Literal["agent_left"]: ...

class InviteChanged(events.InviteChanged):
    @property
    def type(self) -> Literal["invite_changed"]: ...

class WorkspaceArchived(events.WorkspaceArchived):
    @property
    def type(self) -> Literal["workspace_archived"]: ...

class CoordinatorChanged(events.CoordinatorChanged):
    @property
    def type(self) -> Literal["coordinator_changed"]: ...

class ThoughtAdded(events.ThoughtAdded):
    @property
    def type(self) -> Literal["thought_added"]: ...

class MessagePosted(events.MessagePosted):
    @property
    def type(self) -> Literal["message_posted"]: ...

class ConflictDetected(events.ConflictDetected):
    @property
    def type(self) -> Literal["conflict_detected"]: ...

class ConflictResolved(events.ConflictResolved):
    @property
    def type(self) -> Literal["conflict_resolved"]: ...

class ClaimStatusChanged(events.ClaimStatusChanged):
    @property
    def type(self) -> Literal["claim_status_changed"]: ...

class PremiseUndermined(events.PremiseUndermined):
    @property
    def type(self) -> Literal["premise_undermined"]: ...

class ProblemCreated(events.ProblemCreated):
    @property
    def type(self) -> Literal["problem_created"]: ...

class ProblemClaimed(events.ProblemClaimed):
    @property
    def type(self) -> Literal["problem_claimed"]: ...

class ProblemStatusChanged(events.ProblemStatusChanged):
    @property
    def type(self) -> Literal["problem_status_changed"]: ...

class ProblemUpdated(events.ProblemUpdated):
    @property
    def type(self) -> Literal["problem_updated"]: ...

class LeaseExpired(events.LeaseExpired):
    @property
    def type(self) -> Literal["lease_expired"]: ...

class QuestionAsked(events.QuestionAsked):
    @property
    def type(self) -> Literal["question_asked"]: ...

class QuestionAnswered(events.QuestionAnswered):
    @property
    def type(self) -> Literal["question_answered"]: ...

class RedactionStarted(events.RedactionStarted):
    @property
    def type(self) -> Literal["redaction_started"]: ...

class RedactionFinished(events.RedactionFinished):
    @property
    def type(self) -> Literal["redaction_finished"]: ...

class OverlapDetected(events.OverlapDetected):
    @property
    def type(self) -> Literal["overlap_detected"]: ...

class ClashDetected(events.ClashDetected):
    @property
    def type(self) -> Literal["clash_detected"]: ...

class ClashUpdated(events.ClashUpdated):
    @property
    def type(self) -> Literal["clash_updated"]: ...

class ClashEnded(events.ClashEnded):
    @property
    def type(self) -> Literal["clash_ended"]: ...

class ProposalCreated(events.ProposalCreated):
    @property
    def type(self) -> Literal["proposal_created"]: ...

class ProposalReviewed(events.ProposalReviewed):
    @property
    def type(self) -> Literal["proposal_reviewed"]: ...

class ProposalMerged(events.ProposalMerged):
    @property
    def type(self) -> Literal["proposal_merged"]: ...

class ConsensusMarked(events.ConsensusMarked):
    @property
    def type(self) -> Literal["consensus_marked"]: ...

class ConsensusEndorsed(events.ConsensusEndorsed):
    @property
    def type(self) -> Literal["consensus_endorsed"]: ...

class UnknownEvent(events.UnknownEvent):
    @property
    def type(self) -> Literal["of a later release"]: ...

AnyEvent: TypeAlias = (
    SessionStarted
    | WorkspaceCreated
    | AgentJoined
    | AgentLeft
    | InviteChanged
    | WorkspaceArchived
    | CoordinatorChanged
    | ThoughtAdded
    | MessagePosted
    | ConflictDetected
    | ConflictResolved
    | ClaimStatusChanged
    | PremiseUndermined
    | ProblemCreated
    | ProblemClaimed
    | ProblemStatusChanged
    | ProblemUpdated
    | LeaseExpired
    | QuestionAsked
    | QuestionAnswered
    | RedactionStarted
    | RedactionFinished
    | OverlapDetected
    | ClashDetected
    | ClashUpdated
    | ClashEnded
    | ProposalCreated
    | ProposalReviewed
    | ProposalMerged
    | ConsensusMarked
    | ConsensusEndorsed
    | UnknownEvent
)
