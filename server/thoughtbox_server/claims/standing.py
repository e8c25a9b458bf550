"""What the rest of the server asks about claims."""

from collections.abc import Iterable, Iterator
from itertools import islice

from thoughtbox_protocol.claims import Conflict, InvolvedClaim
from thoughtbox_server.claims.views import conflict_view, involved_view
from thoughtbox_server.state import State
from thoughtbox_server.state.thoughts import Step, thought_ref


def merge_objections(state: State, branch_names: Iterable[str]) -> Iterator[str]:
    """A sentence for each claim on these branches that should keep them from being merged."""
    book = state.claims.ledger
    for name in dict.fromkeys(branch_names):
        for conflict in book.blocking_conflicts_on(name):
            yield (
                f"A claim on the branch is in the open conflict {conflict.conflict_id}. Settle it with "
                "resolve_conflict: keep the claim that holds, or name the outdated one."
            )
        for claim in book.undermined_on(name):
            fallen = next(iter(book.fallen_grounds(claim.claim_id)), "a claim")
            yield (
                f"The claim {claim.claim_id} on the branch is undermined, because {fallen} fell. Its author "
                "can restate it; or, if what fell was true until things changed, that claim's author or the "
                "coordinator can call retract_claim on it with outdated: true."
            )


def is_contested(state: State, step: Step) -> bool:
    return state.claims.ledger.is_contested(thought_ref(state.log_id, step.chain, step.number))


def open_conflicts_of(state: State, principal: str, limit: int) -> list[Conflict]:
    """The newest that the member, or a delegate of it, is a party to, newest first."""
    return list(map(conflict_view, islice(state.claims.ledger.open_conflicts_of(principal), limit)))


def undermined_claims_of(state: State, principal: str, limit: int) -> list[InvolvedClaim]:
    return list(map(involved_view, islice(state.claims.ledger.undermined_of(principal), limit)))


def newest_live_claims(state: State, limit: int) -> list[InvolvedClaim]:
    return list(map(involved_view, islice(state.claims.ledger.newest_live(), limit)))
