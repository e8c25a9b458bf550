"""The state of one log, and how each kind of event changes it."""

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import ThoughtboxError
from thoughtbox_protocol.records import ConsensusMarker, Member, Problem, Question, Workspace
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.state.catalog import Catalog
from thoughtbox_server.domain.state.channels import Channels
from thoughtbox_server.domain.state.claims import ClaimEvent, Claims
from thoughtbox_server.domain.state.clashes import Clashes
from thoughtbox_server.domain.state.columns import Columns
from thoughtbox_server.domain.state.inbox import Inbox
from thoughtbox_server.domain.state.members import Members
from thoughtbox_server.domain.state.problems import FINISHED, Problems
from thoughtbox_server.domain.state.proposals import Proposals
from thoughtbox_server.domain.state.snapshots import SNAPSHOT_EVENTS, Snapshot
from thoughtbox_server.domain.state.summary import SummaryEvent
from thoughtbox_server.domain.state.thoughts import Thoughts

ProblemEvent = (
    events.ProblemCreated | events.ProblemClaimed | events.ProblemStatusChanged | events.ProblemUpdated
)

# Memory for a loaded log, and for each of its events, apart from claims and records.
EMPTY_BYTES = 30_000
EVENT_BYTES = 100


class State:
    """Everything that rules and queries know of a log.

    A log holds one session. Once it has a `workspace`, that is the workspace's main session.

    An event is routine if it only appends a row to the columns, as most thoughts and messages do. Any other event
    is structural. Loading from snapshots replays only the structural ones.
    """

    def __init__(self, log_id: str) -> None:
        self.log_id = log_id
        self.position = START
        # The first event that replay could not read or apply. While it is set, writes are refused.
        self.damage: ThoughtboxError | None = None
        self.created_at = self.updated_at = ""
        self.session: events.SessionStart | None = None
        self.workspace: Workspace | None = None
        self.invite_hash: str | None = None
        self.is_archived = False
        self.size_bytes = 0
        self.members = Members()
        self._columns = Columns()
        self.thoughts = Thoughts(self._columns)
        self.claims = Claims()
        self.problems = Problems()
        self.clashes = Clashes()
        self.channels = Channels(self._columns)
        self.proposals = Proposals()
        self.markers: Catalog[ConsensusMarker] = Catalog("consensus marker", "list_consensus")
        self.questions: Catalog[Question] = Catalog("question", "list_questions")
        # A redaction that has started and not finished. While there is one, other writes are refused.
        self.redacting: events.RedactionStarted | None = None
        self.redacted_seqs: set[int] = set()
        self.last_redaction_seq = 0
        self.inbox = Inbox()
        # Snapshots that the engine has yet to store.
        self.unsaved: list[Snapshot] = []
        self._claimants: dict[str, str | None] = {}
        self._last_snapshot_at = START
        self._structural_seqs: list[int] = []
        self._summary_seqs: list[int] = []

    def apply(self, event: events.Event) -> None:
        """Apply the log's next event."""
        self.position = Position(event.seq, event.mark)
        self.updated_at = event.at
        if not self._is_routine(event):
            self._structural_seqs.append(event.seq)
            if isinstance(event, SummaryEvent):
                self._summary_seqs.append(event.seq)
            self.apply_structure(event)
        if isinstance(event, events.ThoughtAdded):
            self.thoughts.record(event.data, event.seq, event.principal)
        elif isinstance(event, events.MessagePosted):
            self.channels.record(event.data, event.seq)
        if event.seq % SNAPSHOT_EVENTS == 0:
            self._make_snapshot()

    @property
    def memory_bytes(self) -> int:
        """An estimate. It reads only counters, so it is safe while a rule runs on another thread."""
        catalogs = (self.problems.catalog, self.proposals.catalog, self.markers)
        records = sum(each.memory_bytes for each in catalogs)
        return EMPTY_BYTES + self.position.seq * EVENT_BYTES + records + self.claims.ledger.memory_bytes

    def skip_to(self, snapshot: Snapshot) -> None:
        """Load the snapshot that follows this state.

        The caller then passes its structural events to `apply_structure`.
        """
        self._columns.grow(snapshot.growth)
        self._summary_seqs = list(snapshot.summary_seqs)
        self.position = self._last_snapshot_at = snapshot.reaches
        self.updated_at, self.size_bytes = snapshot.updated_at, snapshot.size_bytes
        self.thoughts.total_chars, self.thoughts.is_complete = snapshot.total_chars, snapshot.is_complete

    def apply_structure(self, event: events.Event) -> None:
        """Apply what a structural event changes outside the columns, which may already hold later events."""
        self.created_at = self.created_at or event.at
        self.inbox.note_author(event)
        match event:
            case events.ThoughtAdded(data=thought):
                self.thoughts.apply_structure(thought, event.seq, event.principal)
                self.claims.add(event, self.members)
            case events.MessagePosted():
                self._post_message(event)
            case _ if isinstance(event, ClaimEvent):
                self._change_claims(event)
            case events.SessionStarted(data=start):
                self.session = start
            case events.WorkspaceCreated():
                self._create_workspace(event)
            case events.AgentJoined(data=member):
                self._admit(member, event)
            case events.AgentLeft(data=departure):
                self.members.remove(departure.agent_id, event.seq, bar=departure.removed)
            case events.InviteChanged(data=invitation):
                self.invite_hash = invitation.invite_hash
            case events.WorkspaceArchived(data=archival):
                self.is_archived = archival.archived
            case events.CoordinatorChanged(data=handover):
                self.members.put(handover.previous, event.at)
                self.members.put(handover.coordinator, event.at)
                old, new = handover.previous.agent_id, handover.coordinator.agent_id
                self.inbox.tell([old, new], event, "coordinator", new)
            case _ if isinstance(event, ProblemEvent):
                self._change_problem(event)
            case events.OverlapDetected(data=overlap):
                both = overlap.problem_ids
                self.inbox.tell(
                    self._workers_on(self.problems[both[1]]), event, "overlap", both[1], involves=both
                )
                if overlap.observed:
                    self.inbox.tell(
                        [event.principal], event, "overlap", both[0], involves=both, even_its_author=True
                    )
            case events.ClashDetected(data=clash):
                self.clashes.put(clash)
                self.inbox.tell(clash.agent_ids, event, "clash", clash.clash_id, even_its_author=True)
            case events.ClashUpdated(data=clash) | events.ClashEnded(data=clash):
                self.clashes.put(clash)
            case events.LeaseExpired(data=problem):
                self.problems.expired_at[problem.id] = event.at
                told = [*self._workers_on(problem), self.members.coordinator_id]
                self.inbox.tell(told, event, "lease_expired", problem.id)
            case events.QuestionAsked(data=question):
                self.questions.put(question.question_id, question, [question.status])
            case events.QuestionAnswered(data=question):
                self.questions.put(question.question_id, question, [question.status])
                self.inbox.tell([question.asked_by], event, "answer")
            case events.RedactionStarted():
                self.redacting = event
            case events.RedactionFinished(data=redaction):
                self.redacting, self.last_redaction_seq = None, event.seq
                self.redacted_seqs.add(redaction.seq)
            case events.ProposalCreated(data=proposal):
                self.proposals.create(proposal, event.principal, event.seq)
                self.inbox.tell_everyone(event, "review_wanted", proposal.id)
            case events.ProposalReviewed(data=proposal):
                self.proposals.review(proposal, event.principal)
                merger = self.members.coordinator_id if proposal.reviews[-1].verdict == "approve" else None
                self.inbox.tell([proposal.created_by, merger], event, "review_given", proposal.id)
            case events.ProposalMerged(data=proposal):
                self.proposals.put(proposal)
            case events.ConsensusMarked(data=marker) | events.ConsensusEndorsed(data=marker):
                self.markers.put(marker.id, marker)
            case _:
                raise NotImplementedError(event.type)

    def _is_routine(self, event: events.Event) -> bool:
        """Whether the event only appends to the columns, so that a snapshot can stand in for it."""
        if isinstance(event, events.ThoughtAdded):
            is_plain = self.thoughts.is_routine(event.data, event.principal)
        elif isinstance(event, events.MessagePosted):
            is_plain = not (
                event.admin
                or event.data.to
                or event.data.mentions_all
                or event.data.mentions
                or event.data.problem_id
            )
        else:
            return False
        return is_plain and not event.data.claims and self.inbox.knows_author(event)

    def _make_snapshot(self) -> None:
        snapshot = Snapshot(
            after=self._last_snapshot_at,
            reaches=self.position,
            structural_seqs=self._structural_seqs,
            growth=self._columns.take_growth(),
            updated_at=self.updated_at,
            size_bytes=self.size_bytes,
            total_chars=self.thoughts.total_chars,
            is_complete=self.thoughts.is_complete,
            summary_seqs=list(self._summary_seqs),
            problem_count=len(self.problems.catalog),
            open_conflict_count=len(self.claims.ledger.open_conflict_ids()),
        )
        self.unsaved.append(snapshot)
        self._last_snapshot_at, self._structural_seqs = self.position, []

    def _create_workspace(self, event: events.WorkspaceCreated) -> None:
        workspace = self.workspace = event.data
        self.session = self.session or events.SessionStart(
            session_id=self.log_id, owner_id=workspace.created_by, title=workspace.name, tags=[]
        )
        for member in workspace.agents:
            self._admit(member, event)

    def _admit(self, member: Member, event: events.Event) -> None:
        self.members.put(member, event.at)
        self.inbox.admit(member.agent_id, event.seq)

    def _post_message(self, event: events.MessagePosted) -> None:
        message = event.data
        if event.admin and not message.to:
            self.channels.latest_from_people.append(event.seq)
        self.claims.add(event, self.members)
        if message.to:
            self.inbox.tell([message.to], event, "person" if event.admin else "mention")
            return
        if event.admin or message.mentions_all:
            self.inbox.tell_everyone(event, "person" if event.admin else "mention")
            return
        self.inbox.tell(message.mentions, event, "mention")
        if message.problem_id:
            problem = self.problems[message.problem_id]
            self.inbox.tell(self._workers_on(problem), event, "problem_message", problem.id)

    def _change_claims(self, event: ClaimEvent) -> None:
        self.claims.apply(event)
        ledger = self.claims.ledger
        if isinstance(event, events.ConflictDetected):
            conflict_id = event.data.conflict_id
            self.inbox.tell(ledger.parties(conflict_id), event, "contradicted", conflict_id)
            self.inbox.tell([self.members.coordinator_id], event, "team_conflict", conflict_id)
        elif isinstance(event, events.ConflictResolved) and event.data.status == "dismissed":
            self.inbox.tell([event.data.flagged_by], event, "dismissed")
        elif isinstance(event, events.PremiseUndermined):
            authors = (ledger.claim(each).source.agent_id for each in event.data.affected)
            self.inbox.tell(authors, event, "undermined", involves=event.data.affected)
        elif isinstance(event, events.ClaimStatusChanged) and event.data.status == "retracted":
            self.inbox.tell([ledger.claim(event.data.claim_id).source.agent_id], event, "retracted")

    def _change_problem(self, event: ProblemEvent) -> None:
        problem = event.data
        before = self.problems.find(problem.id) or problem
        if before.assigned_to not in (None, problem.assigned_to, event.principal):
            self.inbox.tell(self._workers_on(before), event, "taken", problem.id)
        elif _is_finished_by_another(before, event):
            self.inbox.tell(self._workers_on(before), event, "closed", problem.id)
            self.problems.closed_for[before.assigned_to or ""] = problem.id
        elif problem.comment_count > before.comment_count:
            self.inbox.tell(self._workers_on(problem), event, "problem_message", problem.id)
        for unblocked in self.problems.put(problem):
            self.inbox.tell(self._workers_on(unblocked), event, "unblocked", unblocked.id)
        if isinstance(event, events.ProblemClaimed):
            self.thoughts.give_branch(problem, event.seq)
            self._claimants[problem.id] = event.agent_id
            self.problems.expired_at.pop(problem.id, None)
            self.problems.closed_for.pop(problem.assigned_to or "", None)

    def _workers_on(self, problem: Problem) -> list[str | None]:
        """Return the problem's owner, and the owner's delegate if the delegate claimed it."""
        return [problem.assigned_to, self._claimants[problem.id]] if problem.assigned_to else []


def _is_finished_by_another(before: Problem, event: ProblemEvent) -> bool:
    is_held = before.status == "in-progress" and before.assigned_to not in (None, event.principal)
    return is_held and event.data.status in FINISHED
