"""Reading logs' summaries from the store, without loading a state or waiting in a writer's queue."""

import contextlib
import copy
from collections.abc import Collection

import msgspec

from thoughtbox_protocol.errors import HistoryChanged
from thoughtbox_protocol.events import ConflictDetected, ConflictResolved, ProblemCreated
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.state.snapshots import SNAPSHOT_EVENTS, Snapshot
from thoughtbox_server.domain.state.summary import SUMMARY_TYPES, Summary
from thoughtbox_server.engine.replay import PAGE_BYTES, pages
from thoughtbox_server.storage.damage import Damaged, event_of
from thoughtbox_server.storage.ports import Entry, Logs

MAX_CACHED = 10_000


class _Typed(msgspec.Struct):
    """An event with all but its type and time skipped, which is several times quicker to decode."""

    type: str
    at: str


_decode_type = msgspec.json.Decoder(_Typed).decode


class Summaries:
    """A summary is brought up to the log's head from the cached one, else from a snapshot, else from the start."""

    def __init__(self, logs: Logs) -> None:
        self._logs = logs
        self._cached: dict[str, Summary] = {}

    async def of(self, log_id: str) -> Summary:
        return (await self.of_each([log_id]))[log_id]

    async def of_each(self, log_ids: Collection[str]) -> dict[str, Summary]:
        """A log that does not exist has an empty summary. Callers must not change a summary."""
        heads = await self._logs.heads(log_ids)
        return {log_id: await self._at(log_id, head) for log_id, head in heads.items()}

    def forget(self, log_id: str) -> None:
        self._cached.pop(log_id, None)

    async def _at(self, log_id: str, head: Position) -> Summary:
        cached = self._cached.get(log_id)
        if cached and cached.position == head:
            return cached
        for start in (self._from_cache, self._from_snapshot, self._from_nothing):
            # The store may have lost the history that the cache or the snapshot was made from.
            with contextlib.suppress(HistoryChanged):
                if summary := await start(log_id, head):
                    await self._read_on(log_id, summary, head)
                    self._remember(log_id, summary)
                    return summary
        return Summary()  # deleted while it was being read

    async def _from_cache(self, log_id: str, head: Position) -> Summary | None:
        cached = self._cached.get(log_id)
        if cached is None or not 0 < head.seq - cached.position.seq <= SNAPSHOT_EVENTS:
            return None
        summary = copy.copy(cached)
        summary.member_ids = set(cached.member_ids)
        return summary

    async def _from_snapshot(self, log_id: str, head: Position) -> Summary | None:
        last = head.seq - head.seq % SNAPSHOT_EVENTS
        stored = await self._logs.snapshots(log_id, [last]) if last else []
        if not (snapshot := Snapshot.unpack(stored[0]) if stored else None):
            return None
        summary = Summary(
            snapshot.reaches,
            problem_count=snapshot.problem_count,
            open_conflict_count=snapshot.open_conflict_count,
        )
        seqs = snapshot.summary_seqs
        while seqs:
            entries = await self._logs.fetch(
                log_id, seqs[:MAX_PAGE_ITEMS], PAGE_BYTES, within=snapshot.reaches
            )
            for entry in entries:
                _apply(summary, entry)
            seqs = seqs[max(len(entries), 1) :]  # none means that the first is missing
        summary.updated_at = snapshot.updated_at
        return summary

    async def _from_nothing(self, log_id: str, head: Position) -> Summary:
        return Summary()

    async def _read_on(self, log_id: str, summary: Summary, head: Position) -> None:
        async for page in pages(self._logs, log_id, summary.position.seq, head.seq, within=summary.position):
            for entry in page:
                _apply(summary, entry)
            summary.position = page[-1].position

    def _remember(self, log_id: str, summary: Summary) -> None:
        self.forget(log_id)
        if summary.position != START:
            self._cached[log_id] = summary
        if len(self._cached) > MAX_CACHED:
            self.forget(next(iter(self._cached)))


def _apply(summary: Summary, entry: Entry) -> None:
    """A damaged event is stepped over, as in a replay. Loading the log reports it."""
    try:
        typed = _decode_type(entry.body)
        kind, summary.updated_at = typed.type, typed.at
        if kind in SUMMARY_TYPES:
            summary.apply(event_of(entry))
        elif kind == ProblemCreated.__struct_config__.tag:
            summary.problem_count += 1
        elif kind == ConflictDetected.__struct_config__.tag:
            summary.open_conflict_count += 1
        elif kind == ConflictResolved.__struct_config__.tag:
            summary.open_conflict_count -= 1
    except (ValueError, RecursionError, Damaged):
        pass
