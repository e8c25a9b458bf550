"""Rebuilding a log's state from stored events and snapshots. Replay applies events; it never runs a rule.

Snapshots are a cache. If one is missing, damaged or from another history, its events are replayed instead.
"""

import asyncio
import contextlib
import itertools
import logging
from collections.abc import AsyncIterator, Callable, Sequence

from thoughtbox_protocol.errors import HistoryChanged, Unavailable
from thoughtbox_protocol.events import Event
from thoughtbox_protocol.limits import KIB, MAX_PAGE_ITEMS
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.snapshots import SNAPSHOT_EVENTS, Snapshot
from thoughtbox_server.storage.damage import MISFIT, MISSING, Damaged, event_of
from thoughtbox_server.storage.ports import Entry, Logs, history_lost

PAGE_BYTES = 1024 * KIB
MAX_SNAPSHOTS_PER_STEP = 32
MAX_STRUCTURAL_BYTES = 4096 * KIB
# More events than this are applied on a thread, where they delay no other log.
MAX_EVENTS_ON_LOOP = 100

logger = logging.getLogger(__name__)


async def pages(
    logs: Logs, log_id: str, after: int, head: int, *, within: Position = START
) -> AsyncIterator[list[Entry]]:
    """Yield the entries past `after`, up to and including `head`. Raises HistoryChanged if the log is
    rewritten meanwhile.
    """
    while after < head:
        page = await read_page(logs, log_id, after, head, head - after, within)
        yield page
        after, within = page[-1].seq, page[-1].position


async def read_page(
    logs: Logs, log_id: str, after: int, head: int, limit: int, within: Position
) -> list[Entry]:
    page = await logs.read(log_id, after, min(MAX_PAGE_ITEMS, head - after, limit), PAGE_BYTES, within=within)
    if page := [entry for entry in page if entry.seq <= head]:
        return page
    raise history_lost(head)


def replay(state: State, entry: Entry) -> None:
    """Apply a stored entry. Damage is noted and stepped over: the rest stays readable, and writes stop."""
    if entry.seq != state.position.seq + 1:
        note_damage(state, Damaged(state.position.seq + 1, MISSING))
    state.size_bytes += len(entry.body)
    try:
        state.apply(event_of(entry))
    except Damaged as damage:
        note_damage(state, damage)
    except Exception:
        note_damage(state, Damaged(entry.seq, MISFIT))
    state.position = entry.position


async def off_loop_if_many(event_count: int, apply: Callable[[], None]) -> None:
    """Only a log's own worker may call this, since nothing else uses the state while that waits."""
    if event_count > MAX_EVENTS_ON_LOOP:
        await asyncio.to_thread(apply)
    else:
        apply()


def note_damage(state: State, damage: Damaged) -> None:
    if state.damage is None:
        state.damage = damage
        logger.error("Log %s is read-only. %s", state.log_id, damage.message)


async def skip_ahead(logs: Logs, state: State, head: Position) -> bool:
    """Move the state toward `head` by snapshots, and return whether any could be used.

    A snapshot lists its structural events by seq, so those are fetched and applied.
    """
    snapshots = await _next_snapshots(logs, state, head)
    if not snapshots:
        return False
    seqs = [seq for each in snapshots for seq in each.structural_seqs]
    try:
        # A mark is random, so if the log holds the last position, it holds all that led up to it.
        entries = await logs.fetch(state.log_id, seqs, MAX_STRUCTURAL_BYTES, within=snapshots[-1].reaches)
    except HistoryChanged:
        return False
    start = state.position
    await off_loop_if_many(len(entries), lambda: _apply_snapshots(state, snapshots, entries))
    return state.position != start


def _apply_snapshots(state: State, snapshots: Sequence[Snapshot], entries: Sequence[Entry]) -> None:
    """`entries` are their structural events. It stops at the first snapshot that lacks one."""
    structural: list[Event] = []
    with contextlib.suppress(Damaged):
        structural.extend(map(event_of, entries))
    remaining = iter(structural)
    for snapshot in snapshots:
        its_own = list(itertools.islice(remaining, len(snapshot.structural_seqs)))
        if len(its_own) < len(snapshot.structural_seqs):
            break
        state.skip_to(snapshot)
        for event in its_own:
            try:
                state.apply_structure(event)
            except Exception:
                note_damage(state, Damaged(event.seq, MISFIT))


async def save_snapshots(logs: Logs, state: State) -> None:
    """Store the snapshots that the state has made. All its events must be durable."""
    made, state.unsaved = state.unsaved, []
    if not state.damage:
        with contextlib.suppress(Unavailable):
            await asyncio.gather(
                *(logs.keep_snapshot(state.log_id, each.reaches, each.pack()) for each in made)
            )


async def _next_snapshots(logs: Logs, state: State, head: Position) -> list[Snapshot]:
    """The unbroken run of stored snapshots that starts at the state's position."""
    position = state.position
    ends = range(position.seq + SNAPSHOT_EVENTS, head.seq + 1, SNAPSHOT_EVENTS)[:MAX_SNAPSHOTS_PER_STEP]
    if state.damage or position.seq % SNAPSHOT_EVENTS or not ends:
        return []
    chained, structural_count = [], 0
    for snapshot in map(Snapshot.unpack, await logs.snapshots(state.log_id, ends)):
        if snapshot is None or snapshot.after != position or structural_count >= MAX_PAGE_ITEMS:
            break
        chained.append(snapshot)
        position, structural_count = snapshot.reaches, structural_count + len(snapshot.structural_seqs)
    return chained
