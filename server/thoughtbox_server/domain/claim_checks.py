"""Checking the claims in a thought or a message, in the same transaction as the write that carries them."""

from collections.abc import Generator, Iterator
from itertools import islice
from typing import NamedTuple, TypedDict, TypeVar

from thoughtbox_protocol import events
from thoughtbox_protocol.claims import Claim, Conflict, ConflictVerdict
from thoughtbox_protocol.errors import TooLarge
from thoughtbox_protocol.plain import quote
from thoughtbox_reasoning import ledger, parse_claims
from thoughtbox_reasoning.markers import may_assert
from thoughtbox_server.domain.claim_views import (
    claim_view,
    conflict_view,
    event_for,
)
from thoughtbox_server.domain.paging import LIST_BYTES, leading_that_fit
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.claims import TextEvent, source_of

T = TypeVar("T")

MAX_IDS_LISTED = 500
MAX_IDS_HINTED = 3
HOW_TO_SETTLE = (
    "To concede, call resolve_conflict {workspaceId, conflictId, reason} with keep: the other's claimId, or "
    "with outdated: yours, if it was true until things changed. The coordinator can decide either way. "
    "dismiss: true closes one that is not certain."
)


class _OptionalConsequenceFields(TypedDict, total=False):
    """The fields of `ConsequenceFields` that may be left out."""

    superseded: tuple[str, ...]
    undermined: tuple[str, ...]
    restored: tuple[str, ...]
    unchecked: tuple[str, ...]
    hint: str | None


class ConsequenceFields(_OptionalConsequenceFields):
    """Keyword arguments for a result that extends the protocol's `Consequences`."""

    conflicts: list[Conflict]


class CheckedFields(ConsequenceFields):
    """Keyword arguments for a result that extends the protocol's `Checked`."""

    claims: list[Claim]


class Ruling(NamedTuple):
    """The verdict to record for a conflict that a write closes: for that with `conflict_id`, or else for any."""

    verdict: ConflictVerdict
    conflict_id: str | None = None
    claim_id: str | None = None


WITHDRAWN = Ruling("withdrawn")


def emit_checked(
    state: State, call: Call, event: TextEvent, revises: str | None = None
) -> Decision[CheckedFields]:
    """Yield a thought or a message with its claims filled in, then the events that those claims cause.

    `revises` is the ref of an earlier thought whose claims this one supersedes.
    """
    text = event.data.thought if isinstance(event, events.ThoughtAdded) else event.data.content
    if not (revises or may_assert(text)):
        yield event
        return CheckedFields(claims=[], conflicts=[])
    claim_ledger, actor = state.claims.ledger, call.actor
    source = source_of(event.data, state.members, actor.on_behalf_of, state.position.seq + 1)
    try:
        drafts = claim_ledger.draft(text, source, call.new_id)
    except ledger.TooManyMarkers as error:
        raise TooLarge(str(error), "Nothing was written.", limit=error.limit) from None
    claims = event.data.claims = [claim_view(draft) for draft in drafts]
    call.warnings += islice(_claim_warnings(claim_ledger, text, drafts), MAX_IDS_HINTED)
    yield event
    if not (drafts or revises):
        return CheckedFields(claims=[], conflicts=[])
    consequences = yield from emit_changes(
        state, call, claim_ledger.judge(drafts, call.new_id, revises=revises)
    )
    return CheckedFields(claims=claims, **consequences)


def emit_changes(
    state: State,
    call: Call,
    changes: Generator[ledger.Change, None, ledger.Findings],
    ruling: Ruling = WITHDRAWN,
) -> Decision[ConsequenceFields]:
    """Yield the ledger's changes as events, and return a summary of them for the caller's result."""
    return _consequences(state, call, (yield from as_events(state, call, changes, ruling)))


def as_events(
    state: State, call: Call, changes: Generator[ledger.Change, None, T], ruling: Ruling
) -> Decision[T]:
    """Yield each of the ledger's changes as an event, and return what `changes` returns."""
    while True:
        try:
            change = next(changes)
        except StopIteration as finished:
            result: T = finished.value
            return result
        event = event_for(state, change)
        if isinstance(event, events.ConflictResolved):
            closed = event.data
            applied = ruling if ruling.conflict_id in (None, closed.conflict_id) else WITHDRAWN
            closed.verdict, closed.verdict_claim_id = applied.verdict, applied.claim_id
            closed.settled_by, closed.settled_at = call.actor.agent_id, call.now
        yield event


def _claim_warnings(claim_ledger: ledger.Ledger, text: str, drafts: list[ledger.Claim]) -> Iterator[str]:
    """Warn of premises that rest on an overturned claim, and of refutations whose target was not found."""
    for premise in (each for each in drafts if each.kind == "premise"):
        for fallen in claim_ledger.overturned_grounds(premise):
            yield (
                f"A premise here rests on the claim {fallen.claim_id}, which is "
                f"{claim_ledger.status(fallen.claim_id)}: {quote(fallen.text)}. "
                "Check that it holds before you build on it."
            )
    if refutations := [each for each in drafts if each.kind == "refutation"]:
        for written, drafted in zip(parse_claims(text).refutations, refutations, strict=True):
            if written.target and not drafted.target:
                yield f"{quote(written.text)} points at no live claim, so it disputes nothing. See list_claims."


def _consequences(state: State, call: Call, found: ledger.Findings) -> ConsequenceFields:
    if found is ledger.NOTHING_FOUND:
        return ConsequenceFields(conflicts=[])
    conflicts = leading_that_fit((conflict_view(state, each) for each in found.conflicts), LIST_BYTES)
    if len(conflicts) < len(found.conflicts):
        call.warnings.append(
            f"This write is in {len(found.conflicts)} conflicts; list_conflicts has those not listed here."
        )
    if max(map(len, (found.superseded, found.undermined, found.restored, found.unchecked))) > MAX_IDS_LISTED:
        call.warnings.append(f"Each list of claims is cut at {MAX_IDS_LISTED}; list_claims has them all.")
    if found.unchecked:
        call.warnings.append(
            "The logic budget ran out. The claims in `unchecked` are stored, but may contradict others. "
            "Restate them in smaller parts to have them checked."
        )
    return ConsequenceFields(
        conflicts=conflicts,
        superseded=found.superseded[:MAX_IDS_LISTED],
        undermined=found.undermined[:MAX_IDS_LISTED],
        restored=found.restored[:MAX_IDS_LISTED],
        unchecked=found.unchecked[:MAX_IDS_LISTED],
        hint=" ".join(_hints(state.log_id, found)) or None if state.workspace else None,
    )


def _hints(workspace_id: str, found: ledger.Findings) -> Iterator[str]:
    """Tell the writer which calls settle the conflicts, or restore the claims, that its write affected."""
    if fallen := found.fallen_grounds[:MAX_IDS_HINTED]:
        yield "What rested on a fallen claim is undermined, and blocks a merge until its author restates it."
    for claim_id in fallen:
        yield (
            f"If that claim was true until things changed, call retract_claim "
            f'{{workspaceId: "{workspace_id}", claimId: "{claim_id}", reason, outdated: true}}, which lifts this.'
        )
    if found.conflicts:
        yield HOW_TO_SETTLE
