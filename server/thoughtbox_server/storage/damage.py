"""Detecting and reporting damage to a stored log, so that no event is skipped in silence."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from thoughtbox_protocol.errors import Internal
from thoughtbox_protocol.events import Event, RedactionStarted, ThoughtAdded, decode_event
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_protocol.operations.thoughts import Break, Verification
from thoughtbox_reasoning import ChainVerifier
from thoughtbox_reasoning.text import REDACTED
from thoughtbox_server.storage.ports import Entry

MISSING = "is missing"
UNREADABLE = "cannot be read"
MISFIT = "does not fit the events before it"

_REASONS = {
    "content": "The thought does not match its hash.",
    "parent": "The thought before this one is not the one that it was built on.",
    "merge": "The thought that this one merged is not there.",
}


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
    """The leading entries that are readable and follow seq `after` with no gap. Raises Damaged if the first
    is not.
    """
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


class LogVerifier:
    """Checks a log's numbering and hash chains. Feed it every entry, in order."""

    def __init__(self) -> None:
        self._chains = ChainVerifier(complete=True)
        self._seq = 0
        # Blanked thoughts, by seq. Each is a break unless a redaction, which comes later in the log, names it.
        self._blanked: dict[int, Break] = {}
        self._redacted: list[int] = []
        self._first_broken: Break | None = None

    def feed(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            breaks = list(self._breaks_at(entry))
            self._first_broken = self._first_broken or next(iter(breaks), None)
            self._seq = entry.seq

    @property
    def first_broken(self) -> Break | None:
        """The first break that no later event can explain."""
        return self._first_broken

    def result(self) -> Verification:
        breaks = filter(None, (self._first_broken, *self._blanked.values()))
        broken = min(breaks, key=lambda each: each.seq, default=None)
        return Verification(
            valid=broken is None,
            checked=self._chains.checked,
            first_broken=broken,
            redacted=tuple(sorted(self._redacted)[:MAX_PAGE_ITEMS]),
        )

    def _breaks_at(self, entry: Entry) -> Iterator[Break]:
        if entry.seq != self._seq + 1:
            yield Break(seq=self._seq + 1, reason=f"The event {MISSING}.")
        try:
            event = event_of(entry)
        except Damaged:
            yield Break(seq=entry.seq, reason=f"The event {UNREADABLE}.")
            return
        if isinstance(event, RedactionStarted):
            named = (event.data.seq, event.data.merge_seq)
            self._redacted += (seq for seq in named if seq and self._blanked.pop(seq, None))
        for found in self._chains.feed(event.data) if isinstance(event, ThoughtAdded) else ():
            broken = Break(
                seq=entry.seq,
                reason=_REASONS[found.kind],
                branch_id=found.branch_id,
                thought_number=found.thought_number,
                expected=found.expected,
                actual=found.actual,
            )
            if found.kind == "content" and event.data.thought == REDACTED:
                self._blanked[entry.seq] = broken
            else:
                yield broken
