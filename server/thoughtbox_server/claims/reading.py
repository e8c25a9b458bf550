"""Reading claims and conflicts."""

import itertools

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
from thoughtbox_server.claims.related import RELATED_HINT, UNRECORDED_HINT, related_views
from thoughtbox_server.claims.views import conflict_view, listed_view
from thoughtbox_server.paging import LIST_BYTES, Window, leading_that_fit, take_page
from thoughtbox_server.rules import Call, query
from thoughtbox_server.search.words import findable_by, may_have
from thoughtbox_server.state import State

# A search reads this much for one page, counting each claim as its text and a fixed part.
MAX_SEARCHED_CHARS = 2_000_000
_CHARS_PER_CLAIM = 200
# A text that has to be stemmed counts this many times more.
_STEMMING_COST = 10


@query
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


@query
def list_conflicts(state: State, call: Call, args: ListConflicts) -> ConflictPage:
    start, limit = Window.of(args)
    numbered = state.claims.ledger.numbered_conflicts(args.status, start)
    conflicts, next_cursor = take_page(((place, conflict_view(each)) for place, each in numbered), limit)
    return ConflictPage(conflicts=conflicts, next_cursor=next_cursor)


@query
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


@query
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
