"""Following a log, and reading it by page."""

import msgspec

from thoughtbox_protocol.errors import NotFound, NotMember
from thoughtbox_protocol.operation import Result
from thoughtbox_protocol.operations.streams import EventPage, ReadEvents, Subscribe, Unsubscribe
from thoughtbox_server.api.context import Context
from thoughtbox_server.domain.paging import PAGE_BYTES, Window
from thoughtbox_server.storage.damage import require_consecutive
from thoughtbox_server.streams.subscription import locate


async def subscribe(context: Context, args: Subscribe) -> Result:
    try:
        await context.check_access(args)
    except (NotFound, NotMember):
        # The workspace, or the caller's joining it, may be part of what the store has lost.
        if args.since and args.mark:
            await locate(context.node.stores.logs, context.log_id, args.since, args.mark)
        raise
    context.require_outbox().check_room_for(context.log_id)
    if args.since is None:
        context.follow(context.position)
    else:
        context.follow(await locate(context.node.stores.logs, context.log_id, args.since, args.mark))
    return Result()


async def unsubscribe(context: Context, args: Unsubscribe) -> Result:
    context.require_outbox().unfollow(args.workspace_id)
    return Result()


async def read_events(context: Context, args: ReadEvents) -> EventPage:
    await context.check_access(args)
    logs, head, window = context.node.stores.logs, context.position.seq, Window.of(args, args.since)
    if window.start > head:
        await locate(logs, context.log_id, window.start, mark=None)
    if window.start >= head:
        return EventPage(events=[])
    stored = await logs.read(
        context.log_id,
        window.start,
        min(window.limit, head - window.start),
        PAGE_BYTES,
        within=context.position,
    )
    entries = require_consecutive(stored, window.start)
    return EventPage(
        events=[msgspec.json.decode(entry.body) for entry in entries],
        next_cursor=window.next_cursor(len(entries), head),
    )
