"""`check_claim`: a dry run of a claim against the rules and, if asked, the model."""

import itertools

from thoughtbox_protocol.operations.claims import CheckClaim, Rehearsal
from thoughtbox_reasoning.ledger.dry_run import DryRunClaims
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.long_poll import LongPoll
from thoughtbox_server.domain import claims
from thoughtbox_server.domain.claim_views import conflict_view
from thoughtbox_server.domain.paging import LIST_BYTES, leading_that_fit
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State
from thoughtbox_server.judging.advisor import Advisor


async def check_claim(context: Context, args: CheckClaim) -> Rehearsal | LongPoll:
    dry_run = await context.read(args)
    if not args.semantic:
        return dry_run
    if advisor := context.node.advisor:
        trial = await context.query(args, _trial)
        return LongPoll(lambda: _with_the_model(context, args, advisor, trial))
    context.warnings.append(
        "Only the rules checked this: the server was not started with --semantic or --judge."
    )
    dry_run.unchecked = True
    return dry_run


def _trial(state: State, call: Call, args: CheckClaim) -> DryRunClaims:
    return state.claims.ledger.dry_run_claims(args.claim, args.scope)


async def _with_the_model(
    context: Context, args: CheckClaim, advisor: Advisor, trial: DryRunClaims
) -> Rehearsal:
    opinion = await advisor.opinion_on(context.log_id, trial)
    suspicions, is_complete = opinion.suspicions, opinion.is_complete

    def answer(state: State, call: Call, args: CheckClaim) -> Rehearsal:
        # The rules are asked again, so that the whole answer reflects one state of the log.
        dry_run = claims.check_claim(state, call, args)
        advised = state.claims.ledger.dry_run_claims(args.claim, args.scope).conflicts(
            suspicions, opinion.model
        )
        conflicts = itertools.chain(dry_run.conflicts, (conflict_view(state, each) for each in advised))
        if not is_complete:
            call.warnings.append(
                "The model is busy or restarting, and did not check all of this. Try again soon."
            )
        dry_run.conflicts = leading_that_fit(conflicts, LIST_BYTES)
        dry_run.unchecked |= not is_complete
        return dry_run

    return await context.query(args, answer)
