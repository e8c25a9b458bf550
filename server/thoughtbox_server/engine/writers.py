"""The logs in memory. One that nobody calls or follows is unloaded.

Telling a workspace's subscribers which of its members have come or gone.
"""

import asyncio
import time

from thoughtbox_server.domain.position import START
from thoughtbox_server.engine.group_commit import GroupCommitter
from thoughtbox_server.engine.writer import BeforeCommit, LogWriter, Turns
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Cursors, Logs

IDLE_S = 300.0
MAX_IDLE_LOGS = 1000


class LogWriters:
    def __init__(self, logs: Logs, indexes: Indexes, presence: Presence) -> None:
        self.before_commit: BeforeCommit | None = None
        self._logs = logs
        self._indexes = indexes
        self._presence = presence
        self._rounds = GroupCommitter(logs)
        self._live: dict[str, LogWriter] = {}
        self._is_winding_down = False

    def __getitem__(self, log_id: str) -> LogWriter:
        """Use the log before the next await: unless it is busy or followed, it may be unloaded then."""
        if log_id not in self._live:
            turns = Turns(log_id, self._logs, self._indexes, self._presence, self.before_commit)
            self._live[log_id] = LogWriter(turns, self._logs, self._rounds)
            if self._is_winding_down:
                self._live[log_id].give_up_long_reads()
        return self._live[log_id]

    def __len__(self) -> int:
        return len(self._live)

    def followed(self) -> list[LogWriter]:
        return [log for log in self._live.values() if log.feed.readers]

    def tidy(self) -> None:
        for log in self.followed():
            # An append that failed may have been stored all the same, and subscribers are due its events.
            if not log.is_loaded:
                log.refresh()
        idle = [log for log in self._live.values() if not (log.worker or log.feed.readers)]
        idle.sort(key=lambda log: log.last_used, reverse=True)
        too_old = time.monotonic() - IDLE_S
        for rank, log in enumerate(idle):
            if rank >= MAX_IDLE_LOGS or log.last_used < too_old or log.feed.head == START:
                self._live.pop(log.feed.log_id).close()

    async def check_heads(self) -> None:
        """Find what no message told of: a lost last commit, or lost history."""
        if followed := {log.feed.log_id: log for log in self.followed()}:
            for log_id, head in (await self._logs.heads(list(followed))).items():
                log = followed[log_id]
                if head != log.feed.head:
                    log.refresh()

    def wind_down(self, patience_s: float) -> None:
        """Give up on long loads now, and after `patience_s` answer whatever still waits with `unavailable`."""
        self._is_winding_down = True
        for log in self._live.values():
            log.give_up_long_reads()
        asyncio.get_running_loop().call_later(patience_s, self._answer_waiting_calls)

    def _answer_waiting_calls(self) -> None:
        for log in self._live.values():
            log.answer_waiting_calls()

    async def finish(self) -> None:
        """Wait for the calls that have been submitted."""
        for log in self._live.values():
            log.close()
        while workers := {log.worker for log in self._live.values() if log.worker}:
            await asyncio.gather(*workers)


class PresencePoller:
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
