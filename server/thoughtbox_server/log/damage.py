"""Naming damage to a stored log, so that nothing is skipped in silence."""

from collections.abc import Sequence

import msgspec

from thoughtbox_protocol.errors import Internal
from thoughtbox_protocol.events import Event, decode_event
from thoughtbox_server.log.ports import Entry

MISSING = "is missing"
UNREADABLE = "cannot be read"
MISFIT = "does not fit the events before it"


class Damaged(Internal):
    def __init__(self, seq: int, fault: str) -> None:
        super().__init__(
            f"The stored log is damaged: event {seq} {fault}.",
            "Call verify for the details, and restore the store from a backup.",
        )
        self.seq = seq


def event_of(entry: Entry) -> Event:
    try:
        return decode_event(entry.body)
    except (ValueError, RecursionError):
        raise Damaged(entry.seq, UNREADABLE) from None


def require_consecutive(entries: Sequence[Entry], after: int) -> list[Entry]:
    """The leading entries that follow seq `after` with no gap and are whole. There must be one."""
    whole: list[Entry] = []
    for seq, entry in enumerate(entries, after + 1):
        fault = MISSING if entry.seq != seq else None if _is_json(entry.body) else UNREADABLE
        if fault and not whole:
            raise Damaged(seq, fault)
        if fault:
            break
        whole.append(entry)
    return whole


def _is_json(body: bytes) -> bool:
    try:
        body.decode()
        msgspec.json.decode(body, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True
