"""The claims that no longer stand, so that whatever prints a thought can mark them."""

from thoughtbox_reasoning.render import FALLEN_STATUSES, FallenClaim, FallenClaims
from thoughtbox_server.domain.cache import until_next_event
from thoughtbox_server.domain.state import State


@until_next_event
def fallen_claims(state: State) -> FallenClaims:
    ledger, found = state.claims.ledger, dict[tuple[str, int], list[FallenClaim]]()
    for status in FALLEN_STATUSES:
        for _, claim in ledger.numbered_claims(status):
            if (step := claim.source.step) is not None:
                fallen = FallenClaim(claim.claim_id, status, ledger.assertion(claim))
                found.setdefault((claim.source.chain, step), []).append(fallen)
    return found
