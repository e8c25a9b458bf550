"""Queries on claims and conflicts, for callers and for other rules. `claim_checks` is the write side."""

import itertools
from collections.abc import Iterable, Iterator
from itertools import islice

from thoughtbox_protocol.claims import Conflict, InvolvedClaim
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
from thoughtbox_reasoning import ledger
from thoughtbox_reasoning.retrieval import terms
from thoughtbox_server.domain.claim_views import (
    conflict_view,
    involved_view,
    listed_view,
)
from thoughtbox_server.domain.paging import LIST_BYTES, Window, leading_that_fit, take_page
from thoughtbox_server.domain.related import RELATED_HINT, UNRECORDED_HINT, related_views
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.terms import findable_by, may_have

# The budget for one page of a search. Each claim costs the length of its text plus _CHARS_PER_CLAIM.
MAX_SEARCHED_CHARS = 2_000_000
_CHARS_PER_CLAIM = 200
# A text that has to be stemmed counts this many times more.
_STEMMING_COST = 10


def list_claims(state: State, call: Call, args: ListClaims) -> ClaimPage:
    """List or search claims. A search reads at most MAX_SEARCHED_CHARS, and then returns a cursor to go on from."""
    claim_ledger, (start, limit) = state.claims.ledger, Window.of(args)
    numbered = claim_ledger.numbered_claims(args.status, start, args.since or 0)
    words = {word.casefold(): set(terms(word)) for word in (args.query or "").split()}
    found: list[tuple[int, ledger.Claim]] = []
    searched_to, chars_left = None, MAX_SEARCHED_CHARS
    for index, claim in numbered:
        if len(found) > limit or chars_left < 0:
            searched_to = str(index)
            break
        text = f"{claim.text} {claim.reason or ''}"
        folded = text.casefold()
        chars_left -= len(text) + _CHARS_PER_CLAIM
        # A word that is not there as typed may be there in another form.
        lacking = [stems for word, stems in words.items() if word not in folded]
        if not lacking:
            found.append((index, claim))
        elif all(stems and all(may_have(folded, stem) for stem in stems) for stems in lacking):
            chars_left -= _STEMMING_COST * len(text)
            if findable_by(text).issuperset(itertools.chain(*lacking)):
                found.append((index, claim))
    claims, next_cursor = take_page(
        ((index, listed_view(claim_ledger, claim)) for index, claim in found), limit
    )
    return ClaimPage(claims=claims, next_cursor=next_cursor or searched_to)


def list_conflicts(state: State, call: Call, args: ListConflicts) -> ConflictPage:
    start, limit = Window.of(args)
    numbered = state.claims.ledger.numbered_conflicts(args.status, start)
    conflicts, next_cursor = take_page(
        ((index, conflict_view(state, each)) for index, each in numbered), limit
    )
    return ConflictPage(conflicts=conflicts, next_cursor=next_cursor)


def check_claim(state: State, call: Call, args: CheckClaim) -> Rehearsal:
    """Do a dry run: report what a text would conflict with, and write nothing."""
    try:
        conflicts, complete = state.claims.ledger.check(args.claim, args.scope)
    except ledger.TooManyMarkers as error:
        raise TooLarge(str(error), "Check them in several calls.", limit=error.limit) from None
    claim_ledger = state.claims.ledger
    near = (
        claim_ledger.related_to_text(args.claim, args.scope, call.actor.agent_id, conflicts)
        if args.related
        else []
    )
    is_recorded = all(each.near.claim_id for each in near)
    return Rehearsal(
        conflicts=leading_that_fit((conflict_view(state, each) for each in conflicts), LIST_BYTES),
        unchecked=not complete,
        related=leading_that_fit(related_views(state, near, (args.git_branch, args.git_commit)), LIST_BYTES),
        hint=(RELATED_HINT if is_recorded else UNRECORDED_HINT) if near else None,
    )


def affected(state: State, call: Call, args: Affected) -> ClaimPage:
    claim_ledger, (start, limit) = state.claims.ledger, Window.of(args)
    numbered = itertools.islice(
        enumerate(claim_ledger.affected(find_claim(state, args.claim_id).claim_id)), start, None
    )
    claims, next_cursor = take_page(
        ((index, listed_view(claim_ledger, claim)) for index, claim in numbered), limit
    )
    return ClaimPage(claims=claims, next_cursor=next_cursor)


def find_claim(state: State, claim_id: str) -> ledger.Claim:
    if not state.claims.ledger.has_claim(claim_id):
        raise NotFound(
            f"This workspace has no claim {quote(claim_id)}.", "Call list_claims {workspaceId} for the ids."
        )
    return state.claims.ledger.claim(claim_id)


def merge_objections(state: State, branch_names: Iterable[str]) -> Iterator[str]:
    """Yield a sentence for each conflict or undermined claim that blocks a merge of these branches."""
    claim_ledger = state.claims.ledger
    for name in dict.fromkeys(branch_names):
        for conflict in claim_ledger.blocking_conflicts_on(name):
            yield (
                f"A claim on the branch is in the open conflict {conflict.conflict_id}. Settle it with "
                "resolve_conflict: keep the claim that holds, or name the outdated one."
            )
        for claim in claim_ledger.undermined_on(name):
            fallen = next(iter(claim_ledger.fallen_grounds(claim.claim_id)), "a claim")
            yield (
                f"The claim {claim.claim_id} on the branch is undermined, because {fallen} fell. Its author "
                "can restate it; or, if what fell was true until things changed, that claim's author or the "
                "coordinator can call retract_claim on it with outdated: true."
            )


def open_conflicts_of(state: State, principal: str, limit: int) -> list[Conflict]:
    """Return the open conflicts that the member or one of its delegates is a party to, newest first."""
    return [
        conflict_view(state, each) for each in islice(state.claims.ledger.open_conflicts_of(principal), limit)
    ]


def undermined_claims_of(state: State, principal: str, limit: int) -> list[InvolvedClaim]:
    return list(map(involved_view, islice(state.claims.ledger.undermined_of(principal), limit)))


def newest_live_claims(state: State, limit: int) -> list[InvolvedClaim]:
    return list(map(involved_view, islice(state.claims.ledger.newest_live(), limit)))
