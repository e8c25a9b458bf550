"""Loading a state from snapshots. One that is missing, damaged or of another history costs only its own replay."""

import asyncio
import contextlib
import itertools

from thoughtbox_protocol.errors import HistoryChanged, Unavailable
from thoughtbox_protocol.events import Event
from thoughtbox_protocol.limits import KIB, MAX_PAGE_ITEMS
from thoughtbox_server.live.replay import note_damage
from thoughtbox_server.log.damage import MISFIT, Damaged, event_of
from thoughtbox_server.log.ports import Logs, Position
from thoughtbox_server.state import State
from thoughtbox_server.state.snapshots import SNAPSHOT_EVENTS, Snapshot

MAX_SNAPSHOTS_PER_STEP = 32
MAX_LANDMARK_BYTES = 4096 * KIB


async def skip_ahead(logs: Logs, state: State, head: Position) -> bool:
    """Move toward `head` by some snapshots, and return whether there was one to use."""
    snapshots = await _following(logs, state, head)
    if not snapshots:
        return False
    seqs = [seq for each in snapshots for seq in each.landmarks]
    try:
        # A mark is random, so if the last position stands, all that led up to it does.
        entries = await logs.fetch(state.log_id, seqs, MAX_LANDMARK_BYTES, within=snapshots[-1].reaches)
    except HistoryChanged:
        return False
    landmarks: list[Event] = []
    with contextlib.suppress(Damaged):
        landmarks.extend(map(event_of, entries))
    start, remaining = state.position, iter(landmarks)
    for snapshot in snapshots:
        its_own = list(itertools.islice(remaining, len(snapshot.landmarks)))
        if len(its_own) < len(snapshot.landmarks):
            break
        state.skip_to(snapshot)
        for event in its_own:
            try:
                state.shape(event)
            except Exception:
                note_damage(state, Damaged(event.seq, MISFIT))
    return state.position != start


async def save_snapshots(logs: Logs, state: State) -> None:
    """Store those that the state has made. All its events must be durable."""
    made, state.unsaved = state.unsaved, []
    if not state.damage:
        with contextlib.suppress(Unavailable):
            await asyncio.gather(
                *(logs.keep_snapshot(state.log_id, each.reaches, each.pack()) for each in made)
            )


async def _following(logs: Logs, state: State, head: Position) -> list[Snapshot]:
    position = state.position
    ends = range(position.seq + SNAPSHOT_EVENTS, head.seq + 1, SNAPSHOT_EVENTS)[:MAX_SNAPSHOTS_PER_STEP]
    if state.damage or position.seq % SNAPSHOT_EVENTS or not ends:
        return []
    chained, landmark_count = [], 0
    for snapshot in map(Snapshot.unpack, await logs.snapshots(state.log_id, ends)):
        if snapshot is None or snapshot.after != position or landmark_count >= MAX_PAGE_ITEMS:
            break
        chained.append(snapshot)
        position, landmark_count = snapshot.reaches, landmark_count + len(snapshot.landmarks)
    return chained
