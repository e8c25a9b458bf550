"""Checking a text's claims in the same transaction as the write that carries it.

Reading claims and conflicts.

What the rest of the server asks about claims.
"""

import itertools
from collections.abc import Generator, Iterable, Iterator
from itertools import islice
from typing import TypedDict, TypeVar

from thoughtbox_protocol import events
from thoughtbox_protocol.claims import Claim, Conflict, InvolvedClaim
from thoughtbox_protocol.errors import NotFound, TooLarge
from thoughtbox_protocol.operations.claims import (
    Affected,
    CheckClaim,
    ClaimPage,
    ConflictPage,
    ListClaims,
    ListConflicts,
    Rehearsal,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_reasoning import ledger, parse_claims
from thoughtbox_reasoning.markers import may_assert
from thoughtbox_reasoning.retrieval import terms
from thoughtbox_server.domain.claim_views import (
    claim_view,
    conflict_view,
    event_for,
    involved_view,
    listed_view,
)
from thoughtbox_server.domain.paging import LIST_BYTES, Window, leading_that_fit, take_page
from thoughtbox_server.domain.related import RELATED_HINT, UNRECORDED_HINT, related_views
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.claims import Said, source_of
from thoughtbox_server.domain.state.thoughts import Step, thought_ref
from thoughtbox_server.search.documents import findable_by, may_have

T = TypeVar("T")

MAX_IDS_LISTED = 500
MAX_IDS_HINTED = 3
HOW_TO_SETTLE = (
    "To concede, call resolve_conflict {workspaceId, conflictId, reason} with keep: the other's claimId, or "
    "with outdated: yours, if it was true until things changed. The coordinator can decide either way. "
    "dismiss: true closes one that is not certain."
)


class Outcome(TypedDict, total=False):
    """The fields of `Consequences` that may be left out."""

    superseded: tuple[str, ...]
    undermined: tuple[str, ...]
    restored: tuple[str, ...]
    unchecked: tuple[str, ...]
    hint: str | None


class Consequences(Outcome):
    conflicts: list[Conflict]


class Findings(Consequences):
    """The fields that every checked write's result has."""

    claims: list[Claim]


def emit_checked(state: State, call: Call, event: Said, revises: str | None = None) -> Decision[Findings]:
    """Yield a thought or a message, with its claims filled in, and then all that follows from them."""
    text = event.data.thought if isinstance(event, events.ThoughtAdded) else event.data.content
    if not (revises or may_assert(text)):
        yield event
        return Findings(claims=[], conflicts=[])
    book, actor = state.claims.ledger, call.actor
    source = source_of(
        event.data, state.members.handle_of(actor.agent_id), actor.on_behalf_of, state.position.seq + 1
    )
    try:
        drafts = book.draft(text, source, call.new_id)
    except ledger.TooManyMarkers as error:
        raise TooLarge(str(error), "Nothing was written.", limit=error.limit) from None
    claims = event.data.claims = [claim_view(draft) for draft in drafts]
    call.warnings += islice(_doubts(book, text, drafts), MAX_IDS_HINTED)
    yield event
    if not (drafts or revises):
        return Findings(claims=[], conflicts=[])
    consequences = yield from carry_out(state, call, book.judge(drafts, call.new_id, revises=revises))
    return Findings(claims=claims, **consequences)


def carry_out(
    state: State, call: Call, changes: Generator[ledger.Change, None, ledger.Findings]
) -> Decision[Consequences]:
    return _consequences(state, call, (yield from as_events(state, changes)))


def as_events(state: State, changes: Generator[ledger.Change, None, T]) -> Decision[T]:
    """Yield each of the ledger's changes as an event."""
    while True:
        try:
            change = next(changes)
        except StopIteration as finished:
            result: T = finished.value
            return result
        yield event_for(state.claims.ledger, change)


def _doubts(book: ledger.Ledger, text: str, drafts: list[ledger.Claim]) -> Iterator[str]:
    for premise in (each for each in drafts if each.kind == "premise"):
        for fallen in book.overturned_grounds(premise):
            yield (
                f"A premise here rests on the claim {fallen.claim_id}, which is {book.status(fallen.claim_id)}: "
                f"{quote(fallen.text)}. Check that it holds before you build on it."
            )
    if refutations := [each for each in drafts if each.kind == "refutation"]:
        for written, drafted in zip(parse_claims(text).refutations, refutations, strict=True):
            if written.target and not drafted.target:
                yield f"{quote(written.text)} points at no live claim, so it disputes nothing. See list_claims."


def _consequences(state: State, call: Call, found: ledger.Findings) -> Consequences:
    if found is ledger.NOTHING_FOUND:
        return Consequences(conflicts=[])
    conflicts = leading_that_fit(map(conflict_view, found.conflicts), LIST_BYTES)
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
    return Consequences(
        conflicts=conflicts,
        superseded=found.superseded[:MAX_IDS_LISTED],
        undermined=found.undermined[:MAX_IDS_LISTED],
        restored=found.restored[:MAX_IDS_LISTED],
        unchecked=found.unchecked[:MAX_IDS_LISTED],
        hint=" ".join(_ways_out(state.log_id, found)) or None if state.workspace else None,
    )


def _ways_out(workspace_id: str, found: ledger.Findings) -> Iterator[str]:
    if fallen := found.fallen_grounds[:MAX_IDS_HINTED]:
        yield "What rested on a fallen claim is undermined, and blocks a merge until its author restates it."
    for claim_id in fallen:
        yield (
            f"If that claim was true until things changed, call retract_claim "
            f'{{workspaceId: "{workspace_id}", claimId: "{claim_id}", reason, outdated: true}}, which lifts this.'
        )
    if found.conflicts:
        yield HOW_TO_SETTLE


# A search reads this much for one page, counting each claim as its text and a fixed part.
MAX_SEARCHED_CHARS = 2_000_000
_CHARS_PER_CLAIM = 200
# A text that has to be stemmed counts this many times more.
_STEMMING_COST = 10


def list_claims(state: State, call: Call, args: ListClaims) -> ClaimPage:
    book, (start, limit) = state.claims.ledger, Window.of(args)
    numbered = book.numbered_claims(args.status, start, args.since or 0)
    words = {word.casefold(): set(terms(word)) for word in (args.query or "").split()}
    found: list[tuple[int, ledger.Claim]] = []
    searched_to, chars_left = None, MAX_SEARCHED_CHARS
    for place, claim in numbered:
        if len(found) > limit or chars_left < 0:
            searched_to = str(place)
            break
        text = f"{claim.text} {claim.reason or ''}"
        folded = text.casefold()
        chars_left -= len(text) + _CHARS_PER_CLAIM
        # A word that is not there as typed may be there in another form.
        lacking = [stems for word, stems in words.items() if word not in folded]
        if not lacking:
            found.append((place, claim))
        elif all(stems and all(may_have(folded, stem) for stem in stems) for stems in lacking):
            chars_left -= _STEMMING_COST * len(text)
            if findable_by(text).issuperset(itertools.chain(*lacking)):
                found.append((place, claim))
    claims, next_cursor = take_page(((place, listed_view(book, claim)) for place, claim in found), limit)
    return ClaimPage(claims=claims, next_cursor=next_cursor or searched_to)


def list_conflicts(state: State, call: Call, args: ListConflicts) -> ConflictPage:
    start, limit = Window.of(args)
    numbered = state.claims.ledger.numbered_conflicts(args.status, start)
    conflicts, next_cursor = take_page(((place, conflict_view(each)) for place, each in numbered), limit)
    return ConflictPage(conflicts=conflicts, next_cursor=next_cursor)


def check_claim(state: State, call: Call, args: CheckClaim) -> Rehearsal:
    try:
        conflicts, complete = state.claims.ledger.check(args.claim, args.scope)
    except ledger.TooManyMarkers as error:
        raise TooLarge(str(error), "Check them in several calls.", limit=error.limit) from None
    book = state.claims.ledger
    near = (
        book.related_to_text(args.claim, args.scope, call.actor.agent_id, conflicts) if args.related else []
    )
    is_recorded = all(each.near.claim_id for each in near)
    return Rehearsal(
        conflicts=leading_that_fit(map(conflict_view, conflicts), LIST_BYTES),
        unchecked=not complete,
        related=leading_that_fit(related_views(state, near), LIST_BYTES),
        hint=(RELATED_HINT if is_recorded else UNRECORDED_HINT) if near else None,
    )


def affected(state: State, call: Call, args: Affected) -> ClaimPage:
    book, (start, limit) = state.claims.ledger, Window.of(args)
    numbered = itertools.islice(
        enumerate(book.affected(find_claim(state, args.claim_id).claim_id)), start, None
    )
    claims, next_cursor = take_page(((place, listed_view(book, claim)) for place, claim in numbered), limit)
    return ClaimPage(claims=claims, next_cursor=next_cursor)


def find_claim(state: State, claim_id: str) -> ledger.Claim:
    if not state.claims.ledger.has_claim(claim_id):
        raise NotFound(
            f"This workspace has no claim {quote(claim_id)}.", "Call list_claims {workspaceId} for the ids."
        )
    return state.claims.ledger.claim(claim_id)


def merge_objections(state: State, branch_names: Iterable[str]) -> Iterator[str]:
    """A sentence for each claim on these branches that should keep them from being merged."""
    book = state.claims.ledger
    for name in dict.fromkeys(branch_names):
        for conflict in book.blocking_conflicts_on(name):
            yield (
                f"A claim on the branch is in the open conflict {conflict.conflict_id}. Settle it with "
                "resolve_conflict: keep the claim that holds, or name the outdated one."
            )
        for claim in book.undermined_on(name):
            fallen = next(iter(book.fallen_grounds(claim.claim_id)), "a claim")
            yield (
                f"The claim {claim.claim_id} on the branch is undermined, because {fallen} fell. Its author "
                "can restate it; or, if what fell was true until things changed, that claim's author or the "
                "coordinator can call retract_claim on it with outdated: true."
            )


def is_contested(state: State, step: Step) -> bool:
    return state.claims.ledger.is_contested(thought_ref(state.log_id, step.chain, step.number))


def open_conflicts_of(state: State, principal: str, limit: int) -> list[Conflict]:
    """The newest that the member, or a delegate of it, is a party to, newest first."""
    return list(map(conflict_view, islice(state.claims.ledger.open_conflicts_of(principal), limit)))


def undermined_claims_of(state: State, principal: str, limit: int) -> list[InvolvedClaim]:
    return list(map(involved_view, islice(state.claims.ledger.undermined_of(principal), limit)))


def newest_live_claims(state: State, limit: int) -> list[InvolvedClaim]:
    return list(map(involved_view, islice(state.claims.ledger.newest_live(), limit)))
