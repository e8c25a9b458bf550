"""The calls that share one turn, and so one append and one fsync."""

import os
from collections.abc import Mapping
from typing import TypeVar

from thoughtbox_protocol.errors import TooLarge
from thoughtbox_protocol.events import Event, ThoughtAdded, encode_event
from thoughtbox_protocol.limits import KIB, MAX_FRAME_BYTES
from thoughtbox_server.log.ports import Entry, Receipt
from thoughtbox_server.lookups import Lookup, lookups_for
from thoughtbox_server.rules import Attendance, Call, Decision
from thoughtbox_server.state import State

T = TypeVar("T")

MAX_EVENT_BYTES = MAX_FRAME_BYTES - KIB


def new_mark() -> str:
    return os.urandom(4).hex()


class Batch:
    """Events are applied as they are decided, so `state` runs ahead of the store until the append."""

    def __init__(
        self, state: State, receipts: Mapping[str, Receipt], attendance: Attendance, mark: str
    ) -> None:
        self.state = state
        self.attendance = attendance
        self.after = state.position
        self.events: list[Event] = []
        self.entries: list[Entry] = []
        self.receipts: dict[str, Receipt] = {}
        self.lookups: list[Lookup] = []
        self.outcomes: list[object] = []
        self.size_bytes = 0
        self._stored_receipts = receipts
        self._mark = mark

    def receipt(self, key: str) -> Receipt | None:
        return self.receipts.get(key) or self._stored_receipts.get(key)

    def carry_out(self, decision: Decision[T], call: Call) -> T:
        if self.state.damage:
            raise self.state.damage.with_traceback(None)
        while True:
            try:
                event = next(decision)
            except StopIteration as finished:
                result: T = finished.value
                return result
            self._emit(event, call)

    def _emit(self, event: Event, call: Call) -> None:
        actor = call.actor
        event.seq, event.mark, event.at = self.state.position.seq + 1, self._mark, call.now
        event.agent_id, event.agent_name, event.admin = actor.agent_id, actor.name, actor.is_admin
        event.on_behalf_of = actor.on_behalf_of
        body = encode_event(event)
        if len(body) > MAX_EVENT_BYTES:
            raise TooLarge(
                f"This would be an event of {len(body):,} bytes; the limit is {MAX_EVENT_BYTES:,}.",
                "Shorten the text, or split it over several calls.",
            )
        self.entries.append(Entry(event.seq, event.mark, body))
        self.events.append(event)
        self.size_bytes += len(body)
        self.state.size_bytes += len(body)
        if not isinstance(event, ThoughtAdded):
            self.lookups.extend(lookups_for(self.state.log_id, event))
        self.state.apply(event)
