"""Waiting for a problem to become ready."""

import contextlib

from thoughtbox_protocol.operations.problems import Claimed, ClaimProblem
from thoughtbox_server.dispatch.context import Context
from thoughtbox_server.dispatch.routes import LongPoll, handler
from thoughtbox_server.handlers.prior_work import with_prior_work
from thoughtbox_server.handlers.watch import Watch
from thoughtbox_server.hub.claiming import NothingReady

# A lease runs out without any event.
LEASE_CHECK_S = 0.5


@handler
async def claim_problem(context: Context, args: ClaimProblem) -> Claimed | LongPoll:
    with contextlib.suppress(NothingReady):
        return await with_prior_work(context, args, await context.write(args))
    return (
        LongPoll(lambda: _claim_when_ready(context, args)) if args.timeout else await _nothing(context, args)
    )


async def _claim_when_ready(context: Context, args: ClaimProblem) -> Claimed:
    with contextlib.closing(Watch(context.node.live_logs, args.timeout)) as watch:
        watch.add(context.log_id)
        while watch.has_time:
            with contextlib.suppress(NothingReady):
                return await with_prior_work(context, args, await context.write(args))
            await watch.sleep(LEASE_CHECK_S)
    return await _nothing(context, args)


async def _nothing(context: Context, args: ClaimProblem) -> Claimed:
    await context.check_access(args)
    return Claimed(problem=None, overlaps=[])
