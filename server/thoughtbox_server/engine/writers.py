"""All the logs that this node has loaded, and the periodic work on them."""

import asyncio
import logging
import time
from collections.abc import Awaitable

from thoughtbox_server.domain.position import START
from thoughtbox_server.engine.batch import Batch
from thoughtbox_server.engine.group_commit import GroupCommitter
from thoughtbox_server.engine.writer import BeforeCommit, LogWriter
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Cursors, Logs

IDLE_S = 300.0
MAX_IDLE_LOGS = 1000
# A log that was used this recently is in use, and unloading it to save memory would only have it loaded again.
IN_USE_S = 5.0

logger = logging.getLogger(__name__)


class LogWriters:
    """Makes a log's writer on first use, and unloads it when it is idle or memory is short."""

    def __init__(self, logs: Logs, indexes: Indexes, presence: Presence) -> None:
        self.before_commit: list[BeforeCommit] = []
        self._logs = logs
        self._indexes = indexes
        self._presence = presence
        self._group_committer = GroupCommitter(logs)
        self._writers: dict[str, LogWriter] = {}
        self._is_winding_down = False
        self._is_over_limit = False

    def __getitem__(self, log_id: str) -> LogWriter:
        """Use the writer before the next await: unless it is busy or has subscribers, it may be unloaded then."""
        if log_id not in self._writers:
            self._writers[log_id] = LogWriter(
                log_id, self._logs, self._indexes, self._presence, self._group_committer, self._run_hooks
            )
            if self._is_winding_down:
                self._writers[log_id].give_up_long_reads()
        return self._writers[log_id]

    def _run_hooks(self, batch: Batch) -> Awaitable[None] | None:
        work = [each for hook in self.before_commit if (each := hook(batch))]
        return _all_of(work) if work else None

    def __len__(self) -> int:
        return len(self._writers)

    def is_loaded(self, log_id: str) -> bool:
        return log_id in self._writers and self._writers[log_id].is_loaded

    def followed(self) -> list[LogWriter]:
        """The logs that have subscribers on this node."""
        return [log for log in self._writers.values() if log.feed.readers]

    def tidy(self, max_memory_bytes: int) -> None:
        """Unload idle logs, and reload any whose state was discarded while it had subscribers."""
        for log in self.followed():
            # An append that failed may have been stored all the same, and subscribers need its events.
            if not log.is_loaded:
                log.refresh()
        idle = [log for log in self._writers.values() if not (log.worker or log.feed.readers)]
        idle.sort(key=lambda log: log.last_used, reverse=True)
        too_old = time.monotonic() - IDLE_S
        for rank, log in enumerate(idle):
            is_due = rank >= MAX_IDLE_LOGS or log.last_used < too_old
            if log.feed.head == START or (is_due and not self._has_connected_member(log)):
                self._writers.pop(log.log_id).close()
        if max_memory_bytes:
            self._shrink_to(max_memory_bytes)

    def _shrink_to(self, max_bytes: int) -> None:
        """Unload the least recently used logs, and those with a connected member last. One in use stays."""
        excess = sum(log.memory_bytes for log in self._writers.values()) - max_bytes
        if excess > 0:
            in_use_since = time.monotonic() - IN_USE_S
            idle = [
                log
                for log in self._writers.values()
                if not (log.worker or log.feed.readers) and log.last_used <= in_use_since
            ]
            for log in sorted(idle, key=lambda log: (self._has_connected_member(log), log.last_used)):
                if excess <= 0:
                    break
                excess -= log.memory_bytes
                self._writers.pop(log.log_id).close()
        if excess > 0 and not self._is_over_limit:
            logger.warning(
                "The workspaces in use take more than the %s bytes of --max-memory-bytes. "
                "Raise it, or spread the teams over more nodes.",
                f"{max_bytes:,}",
            )
        self._is_over_limit = excess > 0

    def _has_connected_member(self, log: LogWriter) -> bool:
        return any(map(self._presence.is_connected_here, log.member_ids))

    async def check_heads(self) -> None:
        """Compare heads with the store, to find what pub/sub did not report: a missed commit, or lost history."""
        if followed := {log.log_id: log for log in self.followed()}:
            for log_id, head in (await self._logs.heads(list(followed))).items():
                log = followed[log_id]
                if head != log.feed.head:
                    log.refresh()

    def wind_down(self, patience_s: float) -> None:
        """Give up on long loads now, and after `patience_s` answer whatever still waits with `unavailable`."""
        self._is_winding_down = True
        for log in self._writers.values():
            log.give_up_long_reads()
        asyncio.get_running_loop().call_later(patience_s, self._answer_waiting_calls)

    def _answer_waiting_calls(self) -> None:
        for log in self._writers.values():
            log.answer_waiting_calls()

    async def finish(self) -> None:
        """Wait for the calls that have been submitted."""
        for log in self._writers.values():
            log.close()
        while workers := {log.worker for log in self._writers.values() if log.worker}:
            await asyncio.gather(*workers)


async def _all_of(work: list[Awaitable[None]]) -> None:
    await asyncio.gather(*work)


class PresencePoller:
    """Tells each workspace's subscribers which of its members have come online or gone offline."""

    def __init__(self, writers: LogWriters, cursors: Cursors) -> None:
        self._writers = writers
        self._cursors = cursors
        self._version = ""

    async def take(self, version: str) -> None:
        """Ask the store only if presence has a new `version`, or about workspaces with new members."""
        due = [
            (log.feed, list(log.member_ids))
            for log in self._writers.followed()
            if version != self._version or len(log.member_ids) != len(log.feed.online)
        ]
        if everyone := {agent_id for _, members in due for agent_id in members}:
            present = await self._cursors.present(everyone)
            for feed, members in due:
                feed.update_presence({agent_id: agent_id in present for agent_id in members})
        self._version = version
