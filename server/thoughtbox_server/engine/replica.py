"""This node's in-memory copy of one log's state.

Each entry is checked to follow the one before, and is applied before it is published. So whatever the store
loses or rewrites, the copy never mixes two histories.
"""

import functools
import logging
import math
from collections import deque
from collections.abc import Sequence

from thoughtbox_protocol.errors import HistoryChanged
from thoughtbox_protocol.limits import KIB
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.snapshots import SNAPSHOT_EVENTS
from thoughtbox_server.engine.batch import shutting_down
from thoughtbox_server.engine.replay import off_loop_if_many, read_page, replay, save_snapshots, skip_ahead
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Commit, Entry, Logs, StaleHead
from thoughtbox_server.streams.feed import Feed

MAX_PENDING_BYTES = 8 * 1024 * KIB
# A longer commit, such as a long chain's retraction, would block the event loop. It is read back in pages instead.
MAX_COMMIT_EVENTS = 500

logger = logging.getLogger(__name__)


class Replica:
    """A state, and the commits from other nodes that have yet to be applied to it.

    `is_stale` means that commits may have been missed, so the store must be asked. Once `is_stopping` is set,
    a load that needs more than one page fails.
    """

    def __init__(self, feed: Feed, logs: Logs, indexes: Indexes) -> None:
        self.state: State | None = None
        self.is_stale = False
        self.is_stopping = False
        self._partly_loaded: State | None = None
        # The head when the state began to load. A redaction that finished later may have left erased text in it.
        self._load_began_at = 0
        self._feed = feed
        self._logs = logs
        self._indexes = indexes
        self._pending: deque[Commit] = deque()
        self._pending_bytes = 0

    @property
    def has_pending(self) -> bool:
        return self.is_stale or bool(self._pending)

    @property
    def memory_bytes(self) -> int:
        state = self.state or self._partly_loaded
        return self._pending_bytes + (state.memory_bytes if state else 0)

    def forget(self) -> None:
        """Discard the state. The next `catch_up` loads it again."""
        self.state = None

    def forget_if_redacted(self) -> None:
        """Discard the state and the feed's recent events, if the store has been rewritten since they were read."""
        if self.state and self.state.last_redaction_seq > self._load_began_at:
            self._feed.restart_at(self.state.position)
            self.forget()

    def events_behind(self, head: Position) -> int:
        return head.seq - (self.state.position.seq if self.state else 0)

    def on_commit(self, commit: Commit) -> None:
        """Queue another node's commit. It cannot be applied now, since a batch may be using the state."""
        self._pending.append(commit)
        self._pending_bytes += commit.size_bytes
        while self._pending_bytes > MAX_PENDING_BYTES:
            self._pop_pending()
            self.is_stale = True

    def apply_pending(self, up_to: float = math.inf) -> None:
        """Apply the queued commits that follow the state's position. A gap makes the replica stale."""
        while self._pending and self._pending[0].after.seq < up_to:
            commit, state = self._pop_pending(), self.state
            if state is None:
                self.is_stale |= bool(self._feed.readers)
            elif commit.after == state.position and len(commit.entries) <= MAX_COMMIT_EVENTS:
                _replay_all(state, commit.entries)
                self._publish(state, commit.entries)
                self.forget_if_redacted()
            elif commit.after.seq >= state.position.seq:
                self.is_stale = True

    async def catch_up(self, head: Position) -> State:
        """Bring the state to exactly `head`, or raise StaleHead if the store no longer leads there."""
        self.apply_pending(up_to=head.seq)
        if (state := self.state) and await self._replay_to(state, head):
            self.forget_if_redacted()
            if self.state:
                return state
        elif state:
            if head == START and await self._indexes.was_deleted(state.log_id):
                logger.info("Workspace %s was deleted.", state.log_id)
            else:
                logger.warning(
                    "The store has lost history of log %s, which this node had to seq %d. Loading it again.",
                    state.log_id,
                    state.position.seq,
                )
            self.forget()
        if not self._partly_loaded:
            self._load_began_at = head.seq
        # Kept if the store fails midway: a long load that began anew each time might never end.
        state = self._partly_loaded = self._partly_loaded or State(self._feed.log_id)
        is_whole = await self._replay_to(state, head)
        self._partly_loaded = None
        if not is_whole or state.last_redaction_seq > self._load_began_at:
            raise StaleHead(state.log_id)
        self.state = state
        self._feed.left_at_seq = state.members.left_at_seq
        self._feed.restart_at(head)
        return state

    async def _replay_to(self, state: State, head: Position) -> bool:
        """Read from the store up to `head`. Returns False if the state turns out to be of another history."""
        while (start := state.position).seq < head.seq:
            # A state that is in use has subscribers, who need every event, so it cannot use snapshots.
            if state is self.state or not await skip_ahead(self._logs, state, head):
                to_next_snapshot = SNAPSHOT_EVENTS - start.seq % SNAPSHOT_EVENTS
                try:
                    page = await read_page(
                        self._logs, state.log_id, start.seq, head.seq, to_next_snapshot, start
                    )
                except HistoryChanged:
                    return False
                await off_loop_if_many(len(page), functools.partial(_replay_all, state, page))
                self._publish(state, page)
                if state.unsaved:
                    await save_snapshots(self._logs, state)
            if self.is_stopping and state.position.seq < head.seq:
                raise shutting_down()
        return state.position == head

    def _publish(self, state: State, entries: Sequence[Entry]) -> None:
        if state is not self.state:
            return
        if state.damage:
            self._feed.restart_at(state.position)
        else:
            self._feed.publish(entries)

    def _pop_pending(self) -> Commit:
        commit = self._pending.popleft()
        self._pending_bytes -= commit.size_bytes
        return commit


def _replay_all(state: State, entries: Sequence[Entry]) -> None:
    for entry in entries:
        replay(state, entry)
