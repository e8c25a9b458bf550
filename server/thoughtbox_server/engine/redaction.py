"""Rewriting a log to finish a redaction, also one that a killed node left unfinished."""

import asyncio
import contextlib
import functools
from collections.abc import Callable, Sequence

import msgspec

from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.actor import SYSTEM
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.redaction import Eraser, Fields, finish_redaction
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.engine.batch import Batch, Command, random_id
from thoughtbox_server.engine.replay import pages
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Entry, Logs, StaleHead


class Redactor:
    """`redaction_started` stops the log's writes. This rewrites the store and appends `redaction_finished`, on which
    every node loads the log again. Each step can be repeated, by any node.
    """

    def __init__(self, logs: Logs, indexes: Indexes, writers: LogWriters) -> None:
        self._logs = logs
        self._indexes = indexes
        self._writers = writers
        self._running: dict[str, asyncio.Task[bool]] = {}

    async def finish(self, log_id: str) -> bool:
        """Finish the log's redaction, if it has one under way. Returns False if that found no text to erase."""
        # A run that is under way may have looked at the log before this redaction started.
        while running := self._running.get(log_id):
            await asyncio.wait([running])
        task = self._running[log_id] = asyncio.create_task(self._finish(log_id))
        task.add_done_callback(lambda _: self._running.pop(log_id))
        # The workspace takes no writes until this is done, so it goes on if its caller leaves.
        return await asyncio.shield(task)

    async def finish_all(self) -> None:
        for log_id, started_seq in await self._indexes.redactions():
            head = (await self._logs.heads([log_id]))[log_id]
            # The index entry is written before the event, which may be still to come.
            if head.seq >= started_seq or head == START:
                await self.finish(log_id)
                if not await self._writers[log_id].inspect(lambda state: state.redacting):
                    await self._indexes.drop_redaction(log_id, started_seq)

    async def _finish(self, log_id: str) -> bool:
        started, head = await self._writers[log_id].inspect(lambda state: (state.redacting, state.position))
        if started is None:
            return True
        (target,) = await self._logs.fetch(log_id, [started.data.seq], 0, within=head)
        eraser = Eraser(started.data, msgspec.json.decode(target.body))
        # The head moves only if another node has finished first.
        with contextlib.suppress(StaleHead):
            await self._rewrite(log_id, head, eraser)
            await self._writers[log_id].submit(
                Command(functools.partial(_append_end, started.seq), writes=True)
            )
        return eraser.has_found_text

    async def _rewrite(self, log_id: str, head: Position, eraser: Eraser) -> None:
        bodies: dict[int, bytes] = {}
        async for page in pages(self._logs, log_id, after=0, head=head.seq, within=head):
            bodies |= await asyncio.to_thread(_erased_bodies, eraser, page)
        # Results go first: once the events are rewritten, a second attempt no longer knows the texts to look for.
        async for receipts in self._logs.receipts(log_id):
            erased = {
                key: (each, _erased(eraser.erase_result, each.result)) for key, each in receipts.items()
            }
            changed = {key: each._replace(result=result) for key, (each, result) in erased.items() if result}
            if changed:
                await self._logs.replace_receipts(log_id, head, changed)
        await self._logs.rewrite(log_id, head, bodies)


def _erased_bodies(eraser: Eraser, page: Sequence[Entry]) -> dict[int, bytes]:
    return {entry.seq: body for entry in page if (body := _erased(eraser.erase_event, entry.body))}


def _erased(erase: Callable[[Fields], None], stored: bytes) -> bytes | None:
    """The JSON with its texts erased, or None if it has none of them."""
    fields = msgspec.json.decode(stored)
    before = msgspec.json.encode(fields)
    erase(fields)
    after = msgspec.json.encode(fields)
    return None if after == before else after


def _append_end(started_seq: int, batch: Batch) -> None:
    call = Call(SYSTEM, now_ms(), random_id, 0)
    batch.carry_out(finish_redaction(batch.state, started_seq), call, ends_redaction=True)
