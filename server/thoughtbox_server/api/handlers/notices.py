"""`wait` and `catch_up`, which deliver notices from all of a caller's workspaces.

A notice counts as read only once it is acknowledged, so a lost reply loses no notice. An ack holds, for each
workspace and rank in a reply, the seq of the last notice: `<workspace>:<seq>:urgent,<workspace>:<seq>`.
"""

import asyncio
import contextlib
import functools
import heapq
import itertools
import re
import time
from collections.abc import Sequence

from thoughtbox_protocol.errors import InvalidArgs, NotFound
from thoughtbox_protocol.events import Event
from thoughtbox_protocol.limits import MAX_LIST_ITEMS
from thoughtbox_protocol.operation import Result
from thoughtbox_protocol.operations.team import NOTHING_READ, Briefing, CatchUp, Notices, Wait
from thoughtbox_server.api.access import Expect, Target
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.long_poll import LongPoll, Watch
from thoughtbox_server.api.targets import workspaces_of
from thoughtbox_server.domain.briefing import ITEMS_PER_LIST, bare_briefing, with_notices
from thoughtbox_server.domain.notices import Draft, write_page
from thoughtbox_server.domain.rules import Call, Fetch
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.inbox import Rank
from thoughtbox_server.domain.unread import ReadTo, Unread, first_unread

# Joining a new workspace adds no event to the logs that a long poll watches, so membership is polled.
MEMBERSHIP_CHECK_S = 2.0

_NOTICE_CURSORS = "notices"
# What marks a rank in an ack and in a cursor's name. The last rank has the form from before there were ranks.
_SUFFIXES = {rank: "" if rank is max(Rank) else f":{rank.name.lower()}" for rank in Rank}
_RANKS = {suffix: rank for rank, suffix in _SUFFIXES.items()}
_ACK_PART = re.compile(rf"([0-9a-f-]{{36}}):([0-9]{{1,15}})({'|'.join(_RANKS)})")

# For each workspace, how far the caller has read.
NoticeCursors = dict[str, ReadTo]


class _Events(Result, kw_only=True):
    events: Sequence[Event]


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
    briefing.workspaces = list(cursors)
    return with_notices(briefing, await unread(context, cursors, ITEMS_PER_LIST))


async def acknowledge(context: Context, ack: str) -> None:
    """Advance the caller's read cursors to the positions in `ack`."""
    if ack == NOTHING_READ:
        return
    parts = [_ACK_PART.fullmatch(part) for part in ack.split(",", MAX_LIST_ITEMS)]
    acked = {(part[1], _RANKS[part[3]]): int(part[2]) for part in parts if part}
    if len(acked) != len(parts):
        raise InvalidArgs(
            "That is not an ack.", "Pass the ack of the last wait's result as it came.", argument="ack"
        )
    cursors = {}
    workspaces = await workspaces_of(context.node, context.actor)
    for (log_id, rank), seq in acked.items():
        if log_id in workspaces:
            # A cursor never moves back, so one set past the head would silence notices yet to come.
            head = await context.node.writers[log_id].inspect(lambda state: state.position.seq)
            cursors[_cursor_name(context, log_id, rank)] = min(seq, head)
    if cursors:
        await context.node.stores.cursors.advance(_NOTICE_CURSORS, cursors)


async def read_cursors(context: Context) -> NoticeCursors:
    workspaces = await workspaces_of(context.node, context.actor)
    names = {(log_id, rank): _cursor_name(context, log_id, rank) for log_id in workspaces for rank in Rank}
    stored = await context.node.stores.cursors.read(_NOTICE_CURSORS, names.values())
    return {log_id: {rank: stored.get(names[log_id, rank], 0) for rank in Rank} for log_id in workspaces}


async def unread(context: Context, cursors: NoticeCursors, limit: int) -> Notices:
    """The first unread notices, by rank and then oldest first. They stay unread."""
    limit = min(limit, MAX_LIST_ITEMS)
    logs = {log_id: context.in_workspace(log_id) for log_id in cursors}
    queues = [await _drafts_in(here, cursors, limit + 1) for here in logs.values()]
    # A merge keeps each workspace's own order, which its cursors rely on, even where nodes' clocks disagree.
    drafts = list(heapq.merge(*queues, key=lambda each: (each.rank, each.ref.at)))
    if not drafts:
        return Notices(notices=[], ack=NOTHING_READ)
    notices = await asyncio.to_thread(write_page, await _with_events(logs, drafts[:limit]), limit)
    last = {(each.workspace_id, each.rank): each.ref.seq for each in drafts[: len(notices)]}
    ack = ",".join(f"{log_id}:{seq}{_SUFFIXES[rank]}" for (log_id, rank), seq in last.items())
    return Notices(notices=notices, ack=ack, more=len(notices) < len(drafts))


async def _drafts_in(context: Context, cursors: NoticeCursors, limit: int) -> list[Draft]:
    """Also moves the cursors, in the store and in `cursors`, past the overtaken notices at the front."""
    log_id = context.log_id
    query = functools.partial(_first_unread, cursors[log_id], limit)
    try:
        drafts, passed = await context.query(Wait(), query)
    except NotFound:
        return []  # deleted since the wait began
    if passed:
        cursors[log_id] = {**cursors[log_id], **passed}
        moved = {_cursor_name(context, log_id, rank): seq for rank, seq in passed.items()}
        await context.node.stores.cursors.advance(_NOTICE_CURSORS, moved)
    return drafts


async def _with_events(logs: dict[str, Context], drafts: list[Draft]) -> list[tuple[Draft, Event]]:
    """Pair drafts with their events, up to the first whose event did not fit in one read of its log."""
    found: dict[tuple[str, int], Event] = {}
    for log_id in {each.workspace_id for each in drafts}:
        seqs = [each.ref.seq for each in drafts if each.workspace_id == log_id]
        page = await logs[log_id].complete(Fetch(seqs, lambda events: _Events(events=events)))
        found |= {(log_id, event.seq): event for event in page.events}
    fetched = itertools.takewhile(lambda each: (each.workspace_id, each.ref.seq) in found, drafts)
    return [(each, found[each.workspace_id, each.ref.seq]) for each in fetched]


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


def _first_unread(read_to: ReadTo, limit: int, state: State, call: Call, args: Wait) -> Unread:
    return first_unread(state, call.actor, read_to, limit)


def _mark_sent(context: Context, found: Notices) -> Notices:
    if found.notices:
        context.caller.unacknowledged[context.actor.author] = found.ack
    return found


def _cursor_name(context: Context, log_id: str, rank: Rank) -> str:
    return f"{log_id}{_SUFFIXES[rank]} {context.actor.author}"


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
