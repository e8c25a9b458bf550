"""What a model is told of the ledger, and which of its suspicions become conflicts."""

from collections.abc import Iterable, Iterator
from itertools import islice

from ..prose.reading import MAX_PROSE_CHARS
from . import conflict_search
from .entries import ClaimEntry, ClaimGroup
from .records import ADVISORY, Claim, ClaimText, ConflictOpened, NewId, SuspectedConflict
from .state import LedgerState

MAX_OPPONENTS = 16


def claim_text_of(group: ClaimGroup) -> ClaimText:
    if not group.members:
        return ClaimText(group.first_id)
    conflicts = (conflict for each in group.oldest.groups for conflict in each.active)
    opponents = (other.first_id for conflict in conflicts for other in conflict.side_of)
    return claim_text(group.first_id, group.oldest.claim, islice(opponents, MAX_OPPONENTS))


def claim_text(key: str, claim: Claim, opponents: Iterable[str]) -> ClaimText:
    cause = claim.reason if claim.causal else None
    if claim.kind not in ("claim", "premise") or len(claim.text) + len(cause or "") > MAX_PROSE_CHARS:
        return ClaimText(key, claim_id=claim.claim_id)
    return ClaimText(
        key, claim.text, cause, claim.source.scope, claim.source.ref, tuple(opponents), claim.claim_id
    )


def live_group(state: LedgerState, key: str) -> ClaimGroup | None:
    entry = state.entries.get(key)
    return entry.groups[0] if entry and entry.groups[0].members else None


def advise(
    state: LedgerState, suspicions: Iterable[SuspectedConflict], model: str, new_id: NewId
) -> Iterator[ConflictOpened]:
    """While the model thought, a group may have fallen, or another node may have opened the same conflict."""
    for suspicion in suspicions:
        rivals, group = live_group(state, suspicion.rival), live_group(state, suspicion.challenger)
        if rivals and group and not conflict_search.share_conflict(group.oldest, rivals):
            yield suspected(rivals.oldest, group.oldest, suspicion, model, new_id())


def suspected(
    rival: ClaimEntry, entry: ClaimEntry, suspicion: SuspectedConflict, model: str, conflict_id: str
) -> ConflictOpened:
    score = None if suspicion.score is None else round(suspicion.score, 3)
    grounds = f'"{suspicion.reason}"' if score is None else f"score {score:.2f}"
    explanation = (
        f"{conflict_search.quote(rival.claim)}, but {conflict_search.quote(entry.claim)}; the model {model} reads these as a "
        f"contradiction ({grounds}). Dismiss the conflict if both can hold, or else {conflict_search.HOW_TO_RESOLVE}"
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
