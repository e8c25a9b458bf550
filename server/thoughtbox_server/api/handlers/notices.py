"""`wait` and `catch_up`, which deliver notices from all of a caller's workspaces.

A notice counts as read only once it is acknowledged, so a lost reply loses no notice.
"""

import contextlib
import functools
import re
import time

from thoughtbox_protocol.errors import InvalidArgs, NotFound
from thoughtbox_protocol.limits import MAX_LIST_ITEMS
from thoughtbox_protocol.operations.team import NOTHING_READ, Briefing, CatchUp, Notice, Notices, Wait
from thoughtbox_server.api.access import Expect, Target
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.long_poll import LongPoll, Watch
from thoughtbox_server.api.targets import workspaces_of
from thoughtbox_server.domain.briefing import ITEMS_PER_LIST, bare_briefing, shorten
from thoughtbox_server.domain.notices import unread_notices
from thoughtbox_server.domain.rules import Call, Fetch
from thoughtbox_server.domain.state import State

# Joining a new workspace adds no event to the logs that a long poll watches, so membership is polled.
MEMBERSHIP_CHECK_S = 2.0

_NOTICE_CURSORS = "notices"
_ACK_PART = re.compile(r"([0-9a-f-]{36}):([0-9]{1,15})")

# For each workspace, the seq of the last notice read.
NoticeCursors = dict[str, int]


async def wait(context: Context, args: Wait) -> Notices | LongPoll:
    sent_before = context.caller.unacknowledged.pop(context.actor.author, NOTHING_READ)
    await acknowledge(context, args.ack or sent_before)
    found = await unread(context, await read_cursors(context), args.limit)
    if found.notices or not args.timeout:
        return _mark_sent(context, found)
    return LongPoll(lambda: _wait_for_some(context, args))


async def catch_up(context: Context, args: CatchUp) -> Briefing:
    cursors = await read_cursors(context)
    if context.target is None and cursors:
        context.target = Target(await _likeliest_workspace(context, list(cursors)), Expect.WORKSPACE)
    briefing = await context.read(args) if context.target else bare_briefing(context.actor)
    found = await unread(context, cursors, ITEMS_PER_LIST)
    briefing.workspaces, briefing.notices = list(cursors), found.notices
    briefing.shortened = ("notices",) if found.more else ()
    return shorten(briefing)


async def acknowledge(context: Context, ack: str) -> None:
    """Advance the caller's read cursors to the positions in `ack`."""
    if ack == NOTHING_READ:
        return
    parts = [_ACK_PART.fullmatch(part) for part in ack.split(",", MAX_LIST_ITEMS)]
    acked = {part[1]: int(part[2]) for part in parts if part}
    if len(acked) != len(parts):
        raise InvalidArgs(
            "That is not an ack.", "Pass the ack of the last wait's result as it came.", argument="ack"
        )
    cursors = {}
    for log_id in acked.keys() & await workspaces_of(context.node, context.actor):
        # A cursor never moves back, so one set past the head would silence notices yet to come.
        head = await context.node.writers[log_id].inspect(lambda state: state.position.seq)
        cursors[_cursor_name(context, log_id)] = min(acked[log_id], head)
    if cursors:
        await context.node.stores.cursors.advance(_NOTICE_CURSORS, cursors)


async def read_cursors(context: Context) -> NoticeCursors:
    names = {
        log_id: _cursor_name(context, log_id) for log_id in await workspaces_of(context.node, context.actor)
    }
    stored = await context.node.stores.cursors.read(_NOTICE_CURSORS, names.values())
    return {log_id: stored.get(name, 0) for log_id, name in names.items()}


async def unread(context: Context, cursors: NoticeCursors, limit: int) -> Notices:
    """The oldest unread notices, which stay unread."""
    limit = min(limit, MAX_LIST_ITEMS)
    notices: list[Notice] = []
    more = False
    for log_id, seq in cursors.items():
        here = context.in_workspace(log_id)
        try:
            fetch = await here.query(Wait(), functools.partial(_unread_in, seq, limit - len(notices)))
        except NotFound:
            continue  # deleted since the wait began
        page = await here.complete(fetch)
        notices += page.notices
        more |= page.more
    last = {notice.workspace_id: notice.seq for notice in notices}
    ack = ",".join(f"{log_id}:{seq}" for log_id, seq in last.items())
    return Notices(notices=notices, ack=ack or NOTHING_READ, more=more)


async def _wait_for_some(context: Context, args: Wait) -> Notices:
    with contextlib.closing(Watch(context.node.writers, args.timeout)) as watch:
        cursors: NoticeCursors = {}
        checked_at = float("-inf")
        while True:
            if time.monotonic() - checked_at >= MEMBERSHIP_CHECK_S:
                cursors, checked_at = await read_cursors(context), time.monotonic()
                for log_id in cursors:
                    watch.add(log_id)
            found = await unread(context, cursors, args.limit)
            if found.notices or not watch.has_time:
                return _mark_sent(context, found)
            await watch.sleep(MEMBERSHIP_CHECK_S)


def _unread_in(seq: int, limit: int, state: State, call: Call, args: Wait) -> Fetch[Notices]:
    is_member = call.actor.principal in state.members
    return unread_notices(state, call.actor.author, seq if is_member else state.position.seq, limit)


def _mark_sent(context: Context, found: Notices) -> Notices:
    if found.notices:
        context.caller.unacknowledged[context.actor.author] = found.ack
    return found


def _cursor_name(context: Context, log_id: str) -> str:
    return f"{log_id} {context.actor.author}"


async def _likeliest_workspace(context: Context, workspaces: list[str]) -> str:
    """The active one; failing that, one where the agent has work, and then the one last written to."""
    principal = context.actor.principal
    active = await context.node.indexes.active_session(principal)
    if active and active.log_id in workspaces:
        return active.log_id
    ranks = {
        log_id: await context.node.writers[log_id].inspect(
            lambda state: (any(state.problems.in_progress(principal)), state.updated_at)
        )
        for log_id in workspaces
    }
    return max(ranks, key=ranks.__getitem__)
