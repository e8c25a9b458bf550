"""All the logs that this node has loaded, and the periodic work on them."""

import asyncio
import time

from thoughtbox_server.domain.position import START
from thoughtbox_server.engine.group_commit import GroupCommitter
from thoughtbox_server.engine.writer import BeforeCommit, LogWriter
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Cursors, Logs

IDLE_S = 300.0
MAX_IDLE_LOGS = 1000


class LogWriters:
    """Makes a log's writer on first use, and unloads one that nobody calls or subscribes to."""

    def __init__(self, logs: Logs, indexes: Indexes, presence: Presence) -> None:
        self.before_commit: BeforeCommit | None = None
        self._logs = logs
        self._indexes = indexes
        self._presence = presence
        self._group_committer = GroupCommitter(logs)
        self._writers: dict[str, LogWriter] = {}
        self._is_winding_down = False

    def __getitem__(self, log_id: str) -> LogWriter:
        """Use the writer before the next await: unless it is busy or has subscribers, it may be unloaded then."""
        if log_id not in self._writers:
            self._writers[log_id] = LogWriter(
                log_id, self._logs, self._indexes, self._presence, self._group_committer, self.before_commit
            )
            if self._is_winding_down:
                self._writers[log_id].give_up_long_reads()
        return self._writers[log_id]

    def __len__(self) -> int:
        return len(self._writers)

    def followed(self) -> list[LogWriter]:
        """The logs that have subscribers on this node."""
        return [log for log in self._writers.values() if log.feed.readers]

    def tidy(self) -> None:
        """Unload idle logs, and reload any whose state was discarded while it had subscribers."""
        for log in self.followed():
            # An append that failed may have been stored all the same, and subscribers need its events.
            if not log.is_loaded:
                log.refresh()
        idle = [log for log in self._writers.values() if not (log.worker or log.feed.readers)]
        idle.sort(key=lambda log: log.last_used, reverse=True)
        too_old = time.monotonic() - IDLE_S
        for rank, log in enumerate(idle):
            if rank >= MAX_IDLE_LOGS or log.last_used < too_old or log.feed.head == START:
                self._writers.pop(log.log_id).close()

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
