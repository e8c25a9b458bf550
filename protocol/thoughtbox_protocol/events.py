"""The events of a log.

Each carries the record that changed, so a client can follow along without the server's rules.
"""

import builtins
from typing import Any, ClassVar, Union

import msgspec

from thoughtbox_protocol.claims import ClaimStatus, Conflict, OpenedConflict, Undermining
from thoughtbox_protocol.fields import Record
from thoughtbox_protocol.records import (
    ChannelMessage,
    Clash,
    ConsensusMarker,
    Member,
    Overlap,
    Problem,
    Proposal,
    Question,
    Thought,
    Workspace,
)


class Event(Record, kw_only=True, tag_field="type"):
    """One entry in a log. `agentId` is who acted, and `onBehalfOf` is its parent if it is a delegate.

    The SDK fills in `workspace_id`.
    """

    _kinds: ClassVar[list[builtins.type["Event"]]] = []

    seq: int = 0
    mark: str = ""
    at: str = ""
    agent_id: str | None = None
    agent_name: str | None = None
    on_behalf_of: str | None = None
    admin: bool = False
    workspace_id: str = ""
    data: Any

    def __init_subclass__(cls) -> None:
        cls._kinds.append(cls)

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def principal(self) -> str | None:
        """The member responsible for the event: its author, or a delegate's parent."""
        return self.on_behalf_of or self.agent_id


class SessionStart(Record, kw_only=True):
    session_id: str
    owner_id: str
    title: str
    tags: list[str]


class SessionStarted(Event, tag="session_started"):
    """The first event of a session outside any workspace. A workspace made from such a session begins with it too."""

    data: SessionStart


class WorkspaceCreated(Event, tag="workspace_created"):
    data: Workspace


class AgentJoined(Event, tag="agent_joined"):
    data: Member


class Departure(Record, kw_only=True):
    agent_id: str
    handle: str
    removed: bool


class AgentLeft(Event, tag="agent_left"):
    """A member left. Its streams end with this event. If it was `removed`, it cannot join again."""

    data: Departure


class Invitation(Record, kw_only=True):
    invite_hash: str


class InviteChanged(Event, tag="invite_changed"):
    data: Invitation


class Archival(Record, kw_only=True):
    archived: bool


class WorkspaceArchived(Event, tag="workspace_archived"):
    data: Archival


class Handover(Record, kw_only=True):
    coordinator: Member
    previous: Member


class CoordinatorChanged(Event, tag="coordinator_changed"):
    data: Handover


class ThoughtAdded(Event, tag="thought_added"):
    data: Thought


class MessagePosted(Event, tag="message_posted"):
    data: ChannelMessage


class ConflictDetected(Event, tag="conflict_detected"):
    data: OpenedConflict


class ConflictResolved(Event, tag="conflict_resolved"):
    data: Conflict


class ClaimStatusChanged(Event, tag="claim_status_changed"):
    data: ClaimStatus


class PremiseUndermined(Event, tag="premise_undermined"):
    data: Undermining


class ProblemCreated(Event, tag="problem_created"):
    data: Problem


class ProblemClaimed(Event, tag="problem_claimed"):
    data: Problem


class ProblemStatusChanged(Event, tag="problem_status_changed"):
    data: Problem


class ProblemUpdated(Event, tag="problem_updated"):
    """A comment, a dependency, its paths or its resolution changed, and its status did not."""

    data: Problem


class LeaseExpired(Event, tag="lease_expired"):
    """The problem's owner has been silent for a whole lease. It still owns the problem until another claims it."""

    data: Problem


class QuestionAsked(Event, tag="question_asked"):
    data: Question


class QuestionAnswered(Event, tag="question_answered"):
    data: Question


class Redaction(Record, kw_only=True):
    """The free text of the event `seq` is erased, with its copies.

    If it was a merged proposal's, or a merge's, the thought at `mergeSeq` and the problem may hold copies too.
    """

    seq: int
    reason: str
    merge_seq: int | None = None
    problem_id: str | None = None


class RedactionStarted(Event, tag="redaction_started"):
    """The workspace takes no other write until `redaction_finished`."""

    data: Redaction


class RedactionFinished(Event, tag="redaction_finished"):
    """Earlier events now read differently. Drop what you have kept of them, and read it again."""

    data: Redaction


class OverlapDetected(Event, tag="overlap_detected"):
    data: Overlap


class ClashDetected(Event, tag="clash_detected"):
    data: Clash


class ClashUpdated(Event, tag="clash_updated"):
    """The set of its files has changed. Nobody gets a notice."""

    data: Clash


class ClashEnded(Event, tag="clash_ended"):
    data: Clash


class ProposalCreated(Event, tag="proposal_created"):
    data: Proposal


class ProposalReviewed(Event, tag="proposal_reviewed"):
    """The new review is the last of the proposal's `reviews`."""

    data: Proposal


class ProposalMerged(Event, tag="proposal_merged"):
    data: Proposal


class ConsensusMarked(Event, tag="consensus_marked"):
    data: ConsensusMarker


class ConsensusEndorsed(Event, tag="consensus_endorsed"):
    data: ConsensusMarker


EVENTS = {str(kind.__struct_config__.tag): kind for kind in Event._kinds}

_decoder = msgspec.json.Decoder(Union[*EVENTS.values()])


class UnknownEvent(Event, tag="unknown"):
    """An event of a later release, whose `data` is left as it came."""

    unknown_type: str = ""

    @property
    def type(self) -> str:
        return self.unknown_type


def encode_event(event: Event) -> bytes:
    return msgspec.json.encode(event)


def decode_event(body: bytes) -> Event:
    """Read a stored event. Raises ValueError for anything else."""
    event: Event = _decoder.decode(body)
    return event


def read_event(fields: dict[str, Any]) -> Event:
    """Read an event from a frame, whichever release sent it."""
    if kind := EVENTS.get(fields["type"]):
        return msgspec.convert(fields, kind)
    return msgspec.convert(fields | {"type": "unknown", "unknownType": fields["type"]}, UnknownEvent)
