"""What a model is told of the ledger, and which of its suspicions become conflicts."""

from collections.abc import Iterable, Iterator
from itertools import islice

from ..prose.reading import MAX_PROSE_CHARS
from . import contest
from .book import Book
from .records import ADVISORY, Claim, ClaimText, ConflictOpened, NewId, SuspectedConflict
from .sides import Entry, Side

MAX_MET = 16


def claim_text_of(side: Side) -> ClaimText:
    if not side.members:
        return ClaimText(side.first_id)
    disputes = (dispute for each in side.spokesman.sides for dispute in each.active)
    met = (other.first_id for dispute in disputes for other in dispute.camps)
    return in_words(side.first_id, side.spokesman.claim, islice(met, MAX_MET))


def in_words(key: str, claim: Claim, met: Iterable[str]) -> ClaimText:
    cause = claim.reason if claim.causal else None
    if claim.kind not in ("claim", "premise") or len(claim.text) + len(cause or "") > MAX_PROSE_CHARS:
        return ClaimText(key, claim_id=claim.claim_id)
    return ClaimText(key, claim.text, cause, claim.source.scope, claim.source.ref, tuple(met), claim.claim_id)


def live_side(book: Book, key: str) -> Side | None:
    entry = book.entries.get(key)
    return entry.sides[0] if entry and entry.sides[0].members else None


def advise(
    book: Book, suspicions: Iterable[SuspectedConflict], model: str, new_id: NewId
) -> Iterator[ConflictOpened]:
    """While the model thought, a side may have fallen, or another node may have opened the same conflict."""
    for suspicion in suspicions:
        rivals, side = live_side(book, suspicion.rival), live_side(book, suspicion.challenger)
        if rivals and side and not contest.have_met(side.spokesman, rivals):
            yield suspected(rivals.spokesman, side.spokesman, suspicion, model, new_id())


def suspected(
    rival: Entry, entry: Entry, suspicion: SuspectedConflict, model: str, conflict_id: str
) -> ConflictOpened:
    score = None if suspicion.score is None else round(suspicion.score, 3)
    grounds = f'"{suspicion.reason}"' if score is None else f"score {score:.2f}"
    explanation = (
        f"{contest.quote(rival.claim)}, but {contest.quote(entry.claim)}; the model {model} reads these as a "
        f"contradiction ({grounds}). Dismiss the conflict if both can hold, or else {contest.WAY_OUT}"
    )
    claim_ids = (rival.claim.claim_id, entry.claim.claim_id)
    return ConflictOpened(
        conflict_id,
        "semantic",
        ADVISORY,
        claim_ids,
        explanation,
        score=score,
        model=model,
        reason=suspicion.reason,
    )
