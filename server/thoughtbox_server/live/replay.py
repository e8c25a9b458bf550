"""Bringing a state up to the head of its log. Replay applies what was decided; it never decides again."""

import logging
from collections.abc import AsyncIterator

from thoughtbox_protocol.limits import KIB, MAX_PAGE_ITEMS
from thoughtbox_server.log.damage import MISFIT, MISSING, Damaged, event_of
from thoughtbox_server.log.ports import START, Entry, Logs, Position, history_lost
from thoughtbox_server.state import State

PAGE_BYTES = 1024 * KIB

logger = logging.getLogger(__name__)


async def pages(
    logs: Logs, log_id: str, after: int, head: int, *, within: Position = START
) -> AsyncIterator[list[Entry]]:
    """The entries past `after`, up to and including `head`, all of one history. Else raises HistoryChanged."""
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


def note_damage(state: State, damage: Damaged) -> None:
    if state.damage is None:
        state.damage = damage
        logger.error("Log %s is read-only. %s", state.log_id, damage.message)
