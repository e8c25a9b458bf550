"""One connection's subscription to one log."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from thoughtbox_protocol.codecs import Codec
from thoughtbox_protocol.errors import NotMember
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.damage import require_consecutive
from thoughtbox_server.storage.ports import Logs, history_lost
from thoughtbox_server.streams.feed import FRAME_EVENT_BYTES, Feed, Frame, frame_of

MAX_PRESENCE_PER_FRAME = 500


async def locate(logs: Logs, log_id: str, seq: int, mark: str | None) -> Position:
    """The position of the event at `seq`, which must still be the one that carried `mark`."""
    if seq == START.seq:
        return START
    found = await logs.fetch(log_id, [seq], max_bytes=0)
    if not found or mark not in (None, found[0].mark):
        raise history_lost(seq)
    return found[0].position


class Grant(NamedTuple):
    """The principal whose access a subscription uses, and the seq at which that access was checked."""

    principal: str
    checked_at_seq: int


class Subscription:
    """A position in a log. Its frames come from the feed's buffer, or from the store if it is further behind."""

    __slots__ = ("_codec", "_logs", "_on_wake", "_presence", "feed", "grant", "position")

    def __init__(
        self,
        feed: Feed,
        logs: Logs,
        codec: Codec,
        position: Position,
        grant: Grant,
        on_wake: Callable[["Subscription"], None],
    ) -> None:
        self.feed = feed
        self.position = position
        self.grant = grant
        self._logs = logs
        self._codec = codec
        self._on_wake = on_wake
        self._presence: dict[str, bool] = {}

    @property
    def last_seq(self) -> int | None:
        """The seq at which the subscription ends because its member left the workspace, or None."""
        left_at = self.feed.left_at_seq.get(self.grant.principal, 0)
        return left_at if self.grant.checked_at_seq < left_at <= self.feed.head.seq else None

    def wake(self) -> None:
        self._on_wake(self)

    def on_presence(self, changes: Mapping[str, bool]) -> None:
        self._presence.update(changes)
        self.wake()

    def write_from_memory(self, write: Callable[[bytes], bool]) -> bool:
        """Try to reach the head with one buffered frame. Returns whether the subscription is now up to date."""
        if self._presence or self.grant.principal in self.feed.left_at_seq:
            return False
        frame = self.feed.frame_after(self.position, self._codec)
        if frame and write(frame.data):
            self.position = frame.reaches
        return self.position == self.feed.head

    async def next_frame(self) -> bytes | None:
        """What comes next, or None when there is nothing yet."""
        if last_seq := self.last_seq:
            if self.position.seq >= last_seq:
                raise NotMember(
                    "You are no longer a member of this workspace.", "If you left, join it again."
                )
            return self._advance(await self._frame_from_store())
        if self._presence:
            return self._presence_frame()
        if self.position == self.feed.head:
            return None
        return self._advance(
            self.feed.frame_after(self.position, self._codec) or await self._frame_from_store()
        )

    def _advance(self, frame: Frame | None) -> bytes | None:
        if frame is None:
            return None
        self.position = frame.reaches
        return frame.data

    def _presence_frame(self) -> bytes:
        changes = [self._presence.popitem() for _ in range(min(len(self._presence), MAX_PRESENCE_PER_FRAME))]
        presence = [{"agentId": each, "status": "online" if is_on else "offline"} for each, is_on in changes]
        return self._codec.encode({"workspaceId": self.feed.log_id, "presence": presence})

    async def _frame_from_store(self) -> Frame | None:
        log_id, codec = self.feed.log_id, self._codec
        entries = await self._logs.read(
            log_id, self.position.seq, MAX_PAGE_ITEMS, FRAME_EVENT_BYTES, within=self.position
        )
        # Past the feed's head are commits that this node has yet to apply. It wakes its readers when it has.
        entries = [entry for entry in entries if entry.seq <= (self.last_seq or self.feed.head.seq)]
        if not entries:
            return None
        entries = require_consecutive(entries, self.position.seq)
        return frame_of(log_id, entries, codec, lambda entry: codec.from_json(entry.body))
