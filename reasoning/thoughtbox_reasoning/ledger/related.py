"""Other agents' live claims that are nearest to a claim, for a model to compare it with."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .entries import ClaimEntry, ClaimGroup
from .indexes import scope_key
from .records import Claim
from .state import LedgerState

RELATED_PER_CLAIM = 3


class Related(NamedTuple):
    """A recorded `claim`, the claim that it is `near`, and their lexical similarity."""

    claim: Claim
    near: Claim
    score: float


def nearest(
    state: LedgerState, claim: Claim, limit: int, *, before: bool = False, known: Collection[ClaimGroup] = ()
) -> Iterator[Related]:
    """One claim for each proposition, best first. Groups in `known`, or in a conflict with `claim`, are left out."""
    index = state.indexes.retrieval.get(scope_key(claim))
    if index is None:
        return
    entry = state.entries.get(claim.claim_id)
    query = index.terms_of(entry) if entry and entry in index else state.indexes.terms_of(claim)
    # A claim that is not recorded has the conflicts of the one that it restates.
    recorded = entry or state.entries.get(claim.restates or "")
    shown: set[tuple[ClaimGroup, ...]] = set()
    for other, score in index.nearest(query, claim.source.agent_id):
        if len(shown) == limit:
            return
        if other.groups in shown or (before and entry and other.added_at > entry.added_at):
            continue
        if not (
            (recorded and _share_conflict(recorded, other)) or any(group in known for group in other.groups)
        ):
            shown.add(other.groups)
            yield Related(other.claim, claim, score)


def related_to_all(
    state: LedgerState, claims: Sequence[Claim], known: Collection[ClaimGroup] = ()
) -> list[Related]:
    """In the order of `claims`. What is near several of them comes once, beside the nearest."""
    found = [each for claim in claims for each in nearest(state, claim, RELATED_PER_CLAIM, known=known)]
    best: dict[str, Related] = {}
    for each in sorted(found, key=lambda each: -each.score):
        best.setdefault(each.claim.claim_id, each)
    return [each for each in found if best[each.claim.claim_id] is each]


def _share_conflict(entry: ClaimEntry, other: ClaimEntry) -> bool:
    return any(
        ours is not theirs and ours.shares_conflict(theirs)
        for ours in entry.groups
        for theirs in other.groups
    )
