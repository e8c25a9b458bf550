"""Other agents' live claims that are nearest to a claim, for a model to compare it with."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .book import Book, scope_key
from .records import Claim
from .sides import Entry, Side

RELATED_PER_CLAIM = 3


class Related(NamedTuple):
    claim: Claim
    near: Claim
    score: float


def nearest(
    book: Book, claim: Claim, limit: int, *, before: bool = False, known: Collection[Side] = ()
) -> Iterator[Related]:
    """One claim for each proposition, best first. Sides in `known` are left out, like those in a conflict with it."""
    index = book.retrieval.get(scope_key(claim))
    if index is None:
        return
    entry = book.entries.get(claim.claim_id)
    query = index.terms_of(entry) if entry and entry in index else book.terms_of(claim)
    # A claim that is not recorded has the conflicts of the one that it restates.
    twin = entry or book.entries.get(claim.restates or "")
    shown: set[tuple[Side, ...]] = set()
    for other, score in index.nearest(query, claim.source.agent_id):
        if len(shown) == limit:
            return
        if other.sides in shown or (before and entry and other.added_at > entry.added_at):
            continue
        if not ((twin and _have_met(twin, other)) or any(side in known for side in other.sides)):
            shown.add(other.sides)
            yield Related(other.claim, claim, score)


def related_to_all(book: Book, claims: Sequence[Claim], known: Collection[Side] = ()) -> list[Related]:
    """In the order of `claims`. What is near several of them comes once, beside the nearest."""
    found = [each for claim in claims for each in nearest(book, claim, RELATED_PER_CLAIM, known=known)]
    best: dict[str, Related] = {}
    for each in sorted(found, key=lambda each: -each.score):
        best.setdefault(each.claim.claim_id, each)
    return [each for each in found if best[each.claim.claim_id] is each]


def _have_met(entry: Entry, other: Entry) -> bool:
    return any(ours is not theirs and ours.has_met(theirs) for ours in entry.sides for theirs in other.sides)
