"""Redacting an event: its rule needs the stored event, and the store is rewritten before the reply."""

from thoughtbox_protocol.errors import NotFound
from thoughtbox_protocol.events import Event
from thoughtbox_protocol.operations.data import Redact, Redacted
from thoughtbox_server.api.context import Context
from thoughtbox_server.domain.redaction import merge_of


async def redact(context: Context, args: Redact) -> Redacted:
    await context.check_access(args)
    if args.seq > context.position.seq:
        raise NotFound(
            f"There is no event {args.seq}; the last is {context.position.seq}.",
            "Pass the seq of the write's result, or find it with search.",
        )
    stored: list[Event] = await context.fetch([args.seq])
    if merged := await context.query(args, lambda state, call, args: merge_of(state, stored[0])):
        stored += await context.fetch([merged[1]])
    result = await context.write(args, stored_events=stored)
    if not await context.node.redactor.finish(context.log_id):
        context.warnings.append(
            "That event only repeats earlier text, so nothing was erased. Redact the event that first has it."
        )
    context.node.search_indexes.drop(context.log_id)
    return result
