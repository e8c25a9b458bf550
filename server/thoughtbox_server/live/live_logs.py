"""The logs in memory. One that nobody calls or follows is unloaded."""

import asyncio
import time

from thoughtbox_server.live.live_log import LiveLog
from thoughtbox_server.live.rounds import Rounds
from thoughtbox_server.live.turns import BeforeCommit, Turns
from thoughtbox_server.log.ports import START, Logs
from thoughtbox_server.lookups import Lookups
from thoughtbox_server.presence import Presence

IDLE_S = 300.0
MAX_IDLE_LOGS = 1000


class LiveLogs:
    def __init__(self, logs: Logs, lookups: Lookups, presence: Presence) -> None:
        self.before_commit: BeforeCommit | None = None
        self._logs = logs
        self._lookups = lookups
        self._presence = presence
        self._rounds = Rounds(logs)
        self._live: dict[str, LiveLog] = {}
        self._is_winding_down = False

    def __getitem__(self, log_id: str) -> LiveLog:
        """Use the log before the next await: unless it is busy or followed, it may be unloaded then."""
        if log_id not in self._live:
            turns = Turns(log_id, self._logs, self._lookups, self._presence, self.before_commit)
            self._live[log_id] = LiveLog(turns, self._logs, self._rounds)
            if self._is_winding_down:
                self._live[log_id].give_up_long_reads()
        return self._live[log_id]

    def __len__(self) -> int:
        return len(self._live)

    def followed(self) -> list[LiveLog]:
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
