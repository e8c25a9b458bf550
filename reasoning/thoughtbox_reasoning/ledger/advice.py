"""The ledger's interface to model judges: the texts that they read, and the conflicts made of their answers."""

from collections.abc import Iterable, Iterator
from itertools import islice

from ..bylines import quoted
from ..prose.reading import MAX_PROSE_CHARS
from .conflict_search import HOW_TO_RESOLVE, quote, share_conflict
from .entries import ClaimEntry, ClaimGroup
from .records import ADVISORY, Claim, ClaimText, ConflictOpened, NewId, SuspectedConflict
from .state import LedgerState

MAX_OPPONENTS = 16


def claim_text_of(group: ClaimGroup) -> ClaimText:
    """Describe a group to a judge. A group with no live claim gets no text, so that the judge forgets it."""
    if not group.members:
        return ClaimText(group.first_id)
    conflicts = (conflict for each in group.oldest.groups for conflict in each.active)
    opponents = (other.first_id for conflict in conflicts for other in conflict.side_of)
    return claim_text(group.first_id, group.oldest.claim, islice(opponents, MAX_OPPONENTS))


def claim_text(key: str, claim: Claim, opponents: Iterable[str]) -> ClaimText:
    """Describe a claim to a judge. Refutations, derivations and very long claims get no text."""
    cause = claim.reason if claim.causal else None
    if claim.kind not in ("claim", "premise") or len(claim.text) + len(cause or "") > MAX_PROSE_CHARS:
        return ClaimText(key, claim_id=claim.claim_id)
    return ClaimText(
        key, claim.text, cause, claim.source.scope, claim.source.ref, tuple(opponents), claim.claim_id
    )


def live_group(state: LedgerState, key: str) -> ClaimGroup | None:
    """The group of a claim's main point, or None if the claim is unknown or the group has no live claim."""
    entry = state.entries.get(key)
    return entry.groups[0] if entry and entry.groups[0].members else None


def advise(
    state: LedgerState, suspicions: Iterable[SuspectedConflict], model: str, new_id: NewId
) -> Iterator[ConflictOpened]:
    """Open a conflict for each suspected pair that still needs one.

    While the model was working, a claim may have fallen, or another node may have opened the same conflict.
    """
    for suspicion in suspicions:
        rivals, group = live_group(state, suspicion.rival), live_group(state, suspicion.challenger)
        if rivals and group and not share_conflict(group.oldest, rivals):
            yield suspected(rivals.oldest, group.oldest, suspicion, model, new_id())


def suspected(
    rival: ClaimEntry, entry: ClaimEntry, suspicion: SuspectedConflict, model: str, conflict_id: str
) -> ConflictOpened:
    """Build the advisory conflict for a pair, with the model's score or reason in its explanation."""
    score = None if suspicion.score is None else round(suspicion.score, 3)
    grounds = quoted(suspicion.reason or "") if score is None else f"score {score:.2f}"
    explanation = (
        f"{quote(rival.claim)}, but {quote(entry.claim)}; the model {model} "
        f"reads these as a contradiction ({grounds}). "
        f"Dismiss the conflict if both can hold, or else {HOW_TO_RESOLVE}"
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
