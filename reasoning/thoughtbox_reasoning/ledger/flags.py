"""Conflicts that an agent or a person flags, having read both claims."""

from collections.abc import Generator
from typing import NamedTuple

from ..text import clip
from .book import Book
from .contest import WAY_OUT, quote
from .records import FLAGGED, Change, ConflictClosed, ConflictOpened, NewId
from .sides import Entry, Side

_EXPLAINED_REASON_CHARS = 300


class Flag(NamedTuple):
    """`by` is the flagger's id, and `label` its name in the explanation. One that `insists` outweighs a dismissal."""

    claim_id: str
    against: str
    reason: str
    by: str
    label: str
    insists: bool = False


def opposed_sides(one: Entry, other: Entry) -> tuple[Side, Side] | None:
    """Their main points, or their causes if the points are the same. None if the claims do not differ."""
    return next(((a, b) for a, b in zip(one.sides, other.sides, strict=False) if a is not b), None)


def flag(book: Book, raised: Flag, new_id: NewId) -> Generator[Change, None, str]:
    pair = (book.entries[raised.claim_id], book.entries[raised.against])
    earlier, later = sorted(pair, key=lambda entry: entry.added_at)
    shared = {
        dispute: None
        for ours in earlier.sides
        for dispute in ours.active
        for theirs in later.sides
        if dispute.camps.get(theirs, dispute.camps[ours]) != dispute.camps[ours]
    }
    # A conflict of three or more sides says something else than that these two contradict each other.
    same_pair = [each for each in shared if each.closing is None and each.camp_count == 2]
    dismissed = [] if raised.insists else [each for each in shared if each.closing]
    if standing := [each for each in same_pair if each.is_blocking] or dismissed:
        return standing[-1].opening.conflict_id

    sides = opposed_sides(earlier, later)
    assert sides is not None
    ids = (earlier.claim.claim_id, later.claim.claim_id)
    explanation = (
        f"{quote(earlier.claim)}, but {quote(later.claim)}; {raised.label} flagged this: "
        f'"{clip(raised.reason, _EXPLAINED_REASON_CHARS)}". Dismiss the conflict if both can hold, or else {WAY_OUT}'
    )
    conflict_id = new_id()
    yield ConflictOpened(
        conflict_id,
        FLAGGED,
        "likely",
        ids,
        explanation,
        on_cause=ids if sides[0].is_cause else (),
        reason=raised.reason,
        flagged_by=raised.by,
    )
    for weaker in same_pair:
        yield ConflictClosed(weaker.opening.conflict_id, f"the flagged conflict {conflict_id} took its place")
    return conflict_id
