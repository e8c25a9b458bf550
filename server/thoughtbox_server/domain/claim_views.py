"""Converting the claim ledger's records and changes into wire records and events."""

import dataclasses
from typing import Any

import msgspec

import thoughtbox_reasoning as reasoning
from thoughtbox_protocol import events
from thoughtbox_protocol.claims import (
    Claim,
    ClaimStatus,
    Conflict,
    InvolvedClaim,
    Joining,
    ListedClaim,
    OpenedConflict,
    Undermining,
)
from thoughtbox_reasoning import ledger
from thoughtbox_reasoning.conflicts import MAX_QUOTED_CHARS
from thoughtbox_reasoning.text import clip
from thoughtbox_server.domain.state import State

_CONFLICT_FIELDS = tuple(field.name for field in dataclasses.fields(reasoning.Conflict))


def claim_view(claim: ledger.Claim) -> Claim:
    return Claim(
        claim_id=claim.claim_id,
        kind=claim.kind,
        text=claim.text,
        reason=claim.reason,
        causal=claim.causal,
        references=claim.references,
        label=claim.label,
        target=claim.target,
        restates=claim.restates,
        restates_cause=claim.restates_cause,
        rests_on=claim.rests_on,
        seq=claim.source.seq,
    )


def listed_view(claim_ledger: ledger.Ledger, claim: ledger.Claim) -> ListedClaim:
    source = claim.source
    return ListedClaim(
        status=claim_ledger.status(claim.claim_id),
        unchecked=claim_ledger.is_unchecked(claim.claim_id),
        thought_ref=None if source.step is None else source.ref,
        message_id=source.ref if source.step is None else None,
        **_fields(claim, ("claim_id", "kind", "text", "reason")),
        **_fields(source, ("agent_id", "agent_name", "author", "scope", "seq", "git_branch", "git_commit")),
    )


def involved_view(claim: reasoning.InvolvedClaim) -> InvolvedClaim:
    in_thought = claim.step is not None
    return InvolvedClaim(
        claim_id=claim.claim_id,
        text=claim.text,
        status=claim.status,
        agent_id=claim.agent_id,
        agent_name=claim.agent_name,
        author=claim.author,
        thought_ref=claim.ref if in_thought else None,
        message_id=None if in_thought else claim.ref,
    )


def conflict_view(state: State, conflict: reasoning.Conflict) -> Conflict:
    claim_ledger = state.claims.ledger
    fields = _fields(conflict, _CONFLICT_FIELDS)
    # Claims made on different commits may each be true on their own.
    commits_differ = len({(claim.git_branch, claim.git_commit) for claim in conflict.claims}) > 1
    views = fields["claims"] = [involved_view(claim) for claim in conflict.claims]
    for view, claim in zip(views, conflict.claims, strict=True):
        view.side, view.kind, view.reason, view.scope = claim.side, claim.kind, claim.reason, claim.scope
        if claim.kind == "refutation" and claim_ledger.has_claim(claim.claim_id):
            view.assertion = clip(
                claim_ledger.assertion(claim_ledger.claim(claim.claim_id)), MAX_QUOTED_CHARS
            )
        if commits_differ:
            view.git_branch, view.git_commit = claim.git_branch, claim.git_commit
    if settlement := state.claims.settlements.get(conflict.conflict_id):
        fields |= settlement._asdict()
    return Conflict(**fields)


def event_for(state: State, change: ledger.Change) -> events.Event:
    """Return the event that records a change, which has not been applied to the ledger yet."""
    match change:
        case ledger.ConflictOpened():
            fields = msgspec.structs.asdict(conflict_view(state, state.claims.ledger.preview(change)))
            opened = OpenedConflict(**fields, opened_by=change.claim_ids, on_cause=change.on_cause)
            return events.ConflictDetected(opened)
        case ledger.ConflictClosed():
            return events.ConflictResolved(conflict_view(state, state.claims.ledger.preview(change)))
        case ledger.ClaimStatusChanged(joins=joins):
            status = ClaimStatus(**_fields(change, ("claim_id", "status", "reason", "unchecked")))
            if joins:
                status.joins = Joining(
                    conflict_id=joins.conflict_id, side=joins.side, on_cause=joins.on_cause
                )
            return events.ClaimStatusChanged(status)
        case ledger.PremiseUndermined():
            return events.PremiseUndermined(Undermining(claim_id=change.claim_id, affected=change.affected))


def _fields(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
