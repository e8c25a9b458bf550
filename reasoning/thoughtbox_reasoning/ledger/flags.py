"""Conflicts that an agent or a person flags, having read both claims."""

from collections.abc import Generator
from typing import NamedTuple

from ..bylines import quoted
from .conflict_search import HOW_TO_RESOLVE, quote
from .entries import ClaimEntry, ClaimGroup
from .records import FLAGGED, Change, ConflictClosed, ConflictOpened, NewId
from .state import LedgerState

_EXPLAINED_REASON_CHARS = 300


class Flag(NamedTuple):
    """A request to open a conflict between two claims.

    `by` is the flagger's id, and `label` its name in the explanation. With `insists`, an earlier dismissal is
    ignored.
    """

    claim_id: str
    against: str
    reason: str
    by: str
    label: str
    insists: bool = False


def opposed_groups(one: ClaimEntry, other: ClaimEntry) -> tuple[ClaimGroup, ClaimGroup] | None:
    """Their main points, or their causes if the points are the same. None if the claims do not differ."""
    return next(((a, b) for a, b in zip(one.groups, other.groups, strict=False) if a is not b), None)


def flag(state: LedgerState, raised: Flag, new_id: NewId) -> Generator[Change, None, str]:
    """Open a flagged conflict, replacing any weaker one between the pair. Returns the new or existing conflict's id."""
    pair = (state.entries[raised.claim_id], state.entries[raised.against])
    earlier, later = sorted(pair, key=lambda entry: entry.added_at)
    shared = {
        conflict: None
        for ours in earlier.groups
        for conflict in ours.active
        for theirs in later.groups
        if conflict.side_of.get(theirs, conflict.side_of[ours]) != conflict.side_of[ours]
    }
    # A conflict of three or more sides does not say that these two contradict each other.
    same_pair = [each for each in shared if each.closing is None and each.side_count == 2]
    dismissed = [] if raised.insists else [each for each in shared if each.closing]
    if existing := [each for each in same_pair if each.is_blocking] or dismissed:
        return existing[-1].opening.conflict_id

    groups = opposed_groups(earlier, later)
    assert groups is not None
    ids = (earlier.claim.claim_id, later.claim.claim_id)
    explanation = (
        f"{quote(earlier.claim)}, but {quote(later.claim)}; {raised.label} flagged this: "
        f"{quoted(raised.reason, _EXPLAINED_REASON_CHARS)}. "
        f"Dismiss the conflict if both can hold, or else {HOW_TO_RESOLVE}"
    )
    conflict_id = new_id()
    yield ConflictOpened(
        conflict_id,
        FLAGGED,
        "likely",
        ids,
        explanation,
        on_cause=ids if groups[0].is_cause else (),
        reason=raised.reason,
        flagged_by=raised.by,
    )
    for weaker in same_pair:
        yield ConflictClosed(weaker.opening.conflict_id, f"the flagged conflict {conflict_id} took its place")
    return conflict_id
