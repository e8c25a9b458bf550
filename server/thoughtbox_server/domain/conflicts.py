"""Rules for retracting a claim, and for flagging and resolving conflicts."""

from collections.abc import Iterable, Sequence

from thoughtbox_protocol.claims import ConflictVerdict, ListedClaim
from thoughtbox_protocol.errors import Forbidden, InvalidArgs, NotFound, PreconditionFailed
from thoughtbox_protocol.operations.claims import (
    FlagConflict,
    Flagged,
    FlaggedPair,
    Preview,
    PreviewResolution,
    ResolveConflict,
    Resolved,
    RetractClaim,
    Retracted,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_reasoning import Conflict, ledger
from thoughtbox_reasoning.bylines import PERSON
from thoughtbox_reasoning.ledger import SuspectedConflict
from thoughtbox_server.domain.claim_checks import HOW_TO_SETTLE, Ruling, as_events, emit_changes
from thoughtbox_server.domain.claim_views import conflict_view, listed_view
from thoughtbox_server.domain.claims import find_claim
from thoughtbox_server.domain.paging import LIST_BYTES, PAGE_BYTES, leading_that_fit
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State


def retract_claim(state: State, call: Call, args: RetractClaim) -> Decision[Retracted]:
    claim_ledger, claim = state.claims.ledger, find_claim(state, args.claim_id)
    if claim.source.principal != call.actor.principal and not call.coordinates(state):
        raise Forbidden(
            "Only its author or the coordinator may retract a claim.",
            "Ask one of them, with post_message; or dispute it, in a thought with REFUTE: and its words.",
        )
    status = claim_ledger.status(claim.claim_id)
    if not args.outdated and status not in ("live", "undermined"):
        raise PreconditionFailed(
            f"That claim is {status} already.",
            "Nothing more is needed. If it was true until things changed, pass outdated: true.",
        )
    withdraw = claim_ledger.outdate if args.outdated else claim_ledger.retract
    consequences = yield from emit_changes(state, call, withdraw(claim.claim_id, args.reason, call.new_id))
    return Retracted(claim=listed_view(claim_ledger, claim), **consequences)


def flag_conflict(state: State, call: Call, args: FlagConflict) -> Decision[Flagged]:
    claim_ledger, actor = state.claims.ledger, call.actor
    for pair in args.pairs:
        _check_pair(state, pair)
    label = PERSON if actor.is_admin else state.members.label(actor.principal)
    conflicts = []
    for pair in args.pairs:
        flag = ledger.Flag(pair.claim_id, pair.against, pair.reason, actor.author, label, actor.is_admin)
        conflict_id = yield from as_events(
            state, call, claim_ledger.flag(flag, call.new_id), Ruling("replaced")
        )
        conflicts.append(conflict_view(state, claim_ledger.describe(conflict_id)))
    if dismissed := [each.conflict_id for each in conflicts if each.status == "dismissed"]:
        call.warnings.append(
            f"{len(dismissed)} of these pairs had been dismissed, as in the conflict {dismissed[0]}, and stay so. "
            "Post your evidence with post_message; only a person can flag such a pair again."
        )
    listed = leading_that_fit(conflicts, PAGE_BYTES)
    if len(listed) < len(conflicts):
        call.warnings.append("Every pair was flagged; list_conflicts has the conflicts not listed here.")
    is_party = any(
        claim_ledger.is_party(each.conflict_id, actor.principal)
        for each in conflicts
        if each.status == "open"
    )
    return Flagged(conflicts=listed, hint=f"The authors are alerted. {HOW_TO_SETTLE}" if is_party else None)


def resolve_conflict(state: State, call: Call, args: ResolveConflict) -> Decision[Resolved]:
    ruling = _ruling(args)
    claim_ledger, conflict = state.claims.ledger, _open_conflict(state, args.conflict_id)
    if not (call.coordinates(state) or claim_ledger.is_party(conflict.conflict_id, call.actor.principal)):
        raise Forbidden("You have no live claim in that conflict.", _ask_the_coordinator(state))
    if args.dismiss:
        if conflict.certainty == "certain" and not call.coordinates(state):
            raise Forbidden(
                "Only the coordinator may dismiss a certain conflict.", _ask_the_coordinator(state)
            )
        changes = claim_ledger.dismiss(conflict.conflict_id, args.reason)
    else:
        losers = _losers(state, call, conflict.conflict_id, ruling)
        changes = claim_ledger.resolve(
            conflict.conflict_id, losers, args.reason, call.new_id, outdated=bool(args.outdated)
        )
    consequences = yield from emit_changes(state, call, changes, ruling)
    conflict = claim_ledger.describe(conflict.conflict_id)
    if conflict.status == "open":
        call.warnings.append("The conflict stays open, because other claims in it still disagree.")
    return Resolved(conflict=conflict_view(state, conflict), **consequences)


def preview_resolution(state: State, call: Call, args: PreviewResolution) -> Preview:
    ruling, claim_ledger = _ruling(args), state.claims.ledger
    losers = _losers(state, call, _open_conflict(state, args.conflict_id).conflict_id, ruling)
    # What rests on an outdated claim still stands.
    undermined = [] if args.outdated else list(claim_ledger.undermined_by(losers))

    def listed(claims: Iterable[ledger.Claim]) -> list[ListedClaim]:
        return leading_that_fit((listed_view(claim_ledger, each) for each in claims), LIST_BYTES)

    return Preview(
        withdrawn=listed(map(claim_ledger.claim, losers)),
        undermined=listed(undermined),
        undermined_count=len(undermined),
    )


def advise(state: State, call: Call, suspicions: Sequence[SuspectedConflict], model: str) -> Decision[None]:
    """Record the contradictions that a model suspects as conflicts."""
    yield from emit_changes(state, call, state.claims.ledger.advise(suspicions, model, call.new_id))


def _check_pair(state: State, pair: FlaggedPair) -> None:
    claim_ledger = state.claims.ledger
    for claim_id in (pair.claim_id, pair.against):
        if (status := claim_ledger.status(find_claim(state, claim_id).claim_id)) != "live":
            raise PreconditionFailed(
                f"The claim {claim_id} is {status}, and only live claims can conflict.",
                "Nothing was flagged. Leave that pair out.",
            )
    if claim_ledger.say_the_same(pair.claim_id, pair.against):
        fault = (
            "is paired with itself" if pair.claim_id == pair.against else f"says the same as {pair.against}"
        )
        raise InvalidArgs(
            f"The claim {pair.claim_id} {fault}.",
            "Nothing was flagged. Pass two claims that cannot both be true, as claimId and against.",
            argument="pairs",
        )


def _ruling(args: ResolveConflict | PreviewResolution) -> Ruling:
    verdicts: dict[ConflictVerdict, str | None] = {
        "keep": args.keep,
        "wrong": args.wrong,
        "outdated": args.outdated,
    }
    given = [
        Ruling(verdict, args.conflict_id, claim_id) for verdict, claim_id in verdicts.items() if claim_id
    ]
    can_dismiss = isinstance(args, ResolveConflict)
    if isinstance(args, ResolveConflict) and args.dismiss:
        given.append(Ruling("dismiss", args.conflict_id))
    if len(given) != 1:
        raise InvalidArgs(
            f"{args.declaration.name} needs exactly one of keep, wrong, outdated{' and dismiss' * can_dismiss}.",
            "Pass keep: the claimId that holds, wrong: one that does not, or outdated: one that was true until "
            f"things changed{'; or dismiss: true' * can_dismiss}.",
            argument="keep",
        )
    return given[0]


def _losers(state: State, call: Call, conflict_id: str, ruling: Ruling) -> list[str]:
    """Return the ids of the claims to withdraw. Anyone but the coordinator may withdraw only its own."""
    claim_ledger, named = state.claims.ledger, find_claim(state, ruling.claim_id or "").claim_id
    if not claim_ledger.is_in(conflict_id, named):
        raise InvalidArgs(
            f"The claim {quote(named)} is on no side of that conflict.",
            "Call list_conflicts {workspaceId} for its claims.",
            argument=ruling.verdict,
        )
    only_of = None if call.coordinates(state) else call.actor.principal
    if losers := claim_ledger.losers(conflict_id, named, kept=ruling.verdict == "keep", only_of=only_of):
        return losers
    raise Forbidden(
        "A party may only concede: keep another's claim, or call its own wrong or outdated.",
        _ask_the_coordinator(state),
    )


def _open_conflict(state: State, conflict_id: str) -> Conflict:
    if not state.claims.ledger.has_conflict(conflict_id):
        raise NotFound(
            f"This workspace has no conflict {quote(conflict_id)}.",
            "Call list_conflicts {workspaceId} for the ids.",
        )
    conflict = state.claims.ledger.describe(conflict_id)
    if conflict.status != "open":
        raise PreconditionFailed(
            f"That conflict is {conflict.status} already.",
            "If a claim that lost it was true at the time, call retract_claim with outdated: true.",
        )
    return conflict


def _ask_the_coordinator(state: State) -> str:
    return f"Post your evidence, and ask {state.members.label(state.members.coordinator_id)} to resolve it."
