"""Keeps the claim ledger up to date by converting events into its records and changes."""

from typing import NamedTuple

from thoughtbox_protocol import events
from thoughtbox_protocol.claims import Claim, ConflictVerdict
from thoughtbox_protocol.records import ChannelMessage, Thought
from thoughtbox_reasoning import ledger
from thoughtbox_reasoning.bylines import byline
from thoughtbox_server.domain.state.members import Members
from thoughtbox_server.domain.state.thoughts import MAIN, thought_ref

ClaimEvent = (
    events.ConflictDetected | events.ConflictResolved | events.ClaimStatusChanged | events.PremiseUndermined
)
# The events whose text can hold claims.
TextEvent = events.ThoughtAdded | events.MessagePosted


def source_of(
    record: Thought | ChannelMessage, members: Members, on_behalf_of: str | None, seq: int
) -> ledger.Source:
    """Describe where a claim was made and by whom, as the ledger needs it."""
    if isinstance(record, Thought):
        chain, step, author = record.branch_id or MAIN, record.thought_number, record.agent_id
        ref = thought_ref(record.session_id, chain, step)
    else:
        # The claims in a system message belong to whoever sent it.
        ref, chain, step, author = (
            record.id,
            f"channel {record.problem_id or ''}",
            None,
            record.sent_by or record.agent_id,
        )
    label = None if isinstance(record, ChannelMessage) and record.sent_by else record.agent_name
    return ledger.Source(
        ref,
        author,
        record.agent_name,
        members.handle_of(author),
        chain,
        step,
        record.scope,
        on_behalf_of,
        seq,
        record.git_branch,
        record.git_commit,
        # A lone session has no members, and so no handles.
        members.byline(on_behalf_of or author, label) if members else byline("the session's owner", label),
    )


class Settlement(NamedTuple):
    """How a conflict ended. The fields are those of the wire's `Conflict`."""

    verdict: ConflictVerdict | None
    verdict_claim_id: str | None
    settled_by: str | None
    settled_at: str
    followed_by: str | None = None


class Claims:
    def __init__(self) -> None:
        self.ledger = ledger.Ledger()
        self.settlements: dict[str, Settlement] = {}
        self.opened_at: dict[str, str] = {}
        # The last conflict to open and the last to close in the latest write, by the id of each of their claims.
        self._write: tuple[str, str | None, str] | None = None
        self._opened: dict[str, str] = {}
        self._closed: dict[str, str] = {}

    def add(self, event: TextEvent, members: Members) -> None:
        if event.data.claims:
            source = source_of(event.data, members, event.on_behalf_of, event.seq)
            self.ledger.add(_recorded(claim, source) for claim in event.data.claims)

    def apply(self, event: ClaimEvent) -> None:
        self.ledger.apply(_change_in(event))
        if isinstance(event, events.ConflictDetected | events.ConflictResolved):
            self._note_history(event)

    def _note_history(self, event: events.ConflictDetected | events.ConflictResolved) -> None:
        """Record when a conflict opened, or how it ended and which conflict took up its claims."""
        conflict, write = event.data, (event.mark, event.agent_id, event.at)
        if write != self._write:
            self._write, self._opened, self._closed = write, {}, {}
        claim_ids = [claim.claim_id for claim in conflict.claims]
        if isinstance(event, events.ConflictDetected):
            self.opened_at[conflict.conflict_id] = event.at
            self._opened |= dict.fromkeys(claim_ids, conflict.conflict_id)
        else:
            # Format 1 recorded no verdict.
            verdict = conflict.verdict or ("dismiss" if conflict.status == "dismissed" else None)
            self.settlements[conflict.conflict_id] = Settlement(
                verdict, conflict.verdict_claim_id, event.agent_id, event.at
            )
            self._closed |= dict.fromkeys(claim_ids, conflict.conflict_id)
        for claim_id in claim_ids:
            earlier, later = self._closed.get(claim_id), self._opened.get(claim_id)
            if earlier and later and earlier != later:
                self.settlements[earlier] = self.settlements[earlier]._replace(followed_by=later)


def _recorded(claim: Claim, source: ledger.Source) -> ledger.Claim:
    return ledger.Claim(
        claim_id=claim.claim_id,
        kind=claim.kind,
        text=claim.text,
        source=source,
        reason=claim.reason,
        references=claim.references,
        causal=claim.causal,
        label=claim.label,
        target=claim.target,
        restates=claim.restates,
        restates_cause=claim.restates_cause,
        rests_on=claim.rests_on,
    )


def _change_in(event: ClaimEvent) -> ledger.Change:
    match event:
        case events.ConflictDetected(data=new):
            return ledger.ConflictOpened(
                new.conflict_id,
                new.type,
                new.certainty,
                new.opened_by,
                new.explanation,
                new.on_cause,
                new.score,
                new.model,
                new.reason,
                new.flagged_by,
            )
        case events.ConflictResolved(data=closed):
            return ledger.ConflictClosed(closed.conflict_id, closed.resolution or "", closed.status)
        case events.ClaimStatusChanged(data=moved):
            joins = moved.joins
            joining = ledger.Joining(joins.conflict_id, joins.side, joins.on_cause) if joins else None
            return ledger.ClaimStatusChanged(
                moved.claim_id, moved.status, moved.reason, moved.unchecked, joining
            )
        case events.PremiseUndermined(data=fall):
            return ledger.PremiseUndermined(fall.claim_id, fall.affected)
