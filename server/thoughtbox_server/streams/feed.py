"""One log's newest events on this node, encoded once for all its readers."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from thoughtbox_protocol.codecs import Codec
from thoughtbox_protocol.limits import KIB
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.ports import Entry, within_bytes

# Well under the frame limit, so that a reply never waits long behind a backlog.
FRAME_EVENT_BYTES = 256 * KIB
MAX_RECENT_BYTES = 1024 * KIB
MAX_CACHED_FRAMES = 16


class Frame(NamedTuple):
    """An encoded message of events, and the position of the last one."""

    data: bytes
    reaches: Position


class FeedReader(Protocol):
    """A subscription or long poll that is woken when the feed changes."""

    def wake(self) -> None: ...

    def on_presence(self, changes: Mapping[str, bool]) -> None: ...


def frame_of(log_id: str, entries: Sequence[Entry], codec: Codec, encode: Callable[[Entry], bytes]) -> Frame:
    return Frame(codec.join_events(log_id, [encode(each) for each in entries]), entries[-1].position)


class Feed:
    """Fans a log's commits out to its readers. It buffers recent entries, and caches their encodings."""

    def __init__(self, log_id: str) -> None:
        self.log_id = log_id
        self.readers: set[FeedReader] = set()
        self.head = START
        self.online: Mapping[str, bool] = {}
        # The state's own record, which runs ahead of the head while a commit is under way.
        self.left_at_seq: Mapping[str, int] = {}
        self._before_recent = START
        self._recent: deque[Entry] = deque()
        self._recent_bytes = 0
        self._encoded: dict[int, dict[Codec, bytes]] = {}
        self._frames: dict[tuple[Position, Codec], Frame] = {}

    def publish(self, entries: Sequence[Entry]) -> None:
        """Announce durable entries that follow the head."""
        if not self.readers:
            self.restart_at(entries[-1].position)
            return
        self.head = entries[-1].position
        self._recent += entries
        self._recent_bytes += sum(len(entry.body) for entry in entries)
        self._keep_at_most(MAX_RECENT_BYTES)
        # Soon rather than now, so that a writer's reply does not wait behind a write to every reader.
        asyncio.get_running_loop().call_soon(self._wake_readers)

    def restart_at(self, head: Position) -> None:
        """Empty the buffer and move to `head`. Readers at any other position check it against the store."""
        self._keep_at_most(0)
        self.head = self._before_recent = head
        self._wake_readers()

    def update_presence(self, online: Mapping[str, bool]) -> None:
        # A member that has just joined was announced as online by its event.
        changes = {each: is_on for each, is_on in online.items() if is_on != self.online.get(each, True)}
        changes, self.online = changes if self.online else dict(online), online
        for reader in self.readers if changes else ():
            reader.on_presence(changes)

    def frame_after(self, position: Position, codec: Codec) -> Frame | None:
        """The next frame for a reader behind the head, or None if it must come from the store."""
        if frame := self._frames.get((position, codec)):
            return frame
        skipped = position.seq - self._before_recent.seq
        if not 0 <= skipped < len(self._recent):
            return None
        if position != (self._recent[skipped - 1].position if skipped else self._before_recent):
            return None
        # Most readers are near the head, and a deque is walked from one of its ends.
        newest_first = list(itertools.islice(reversed(self._recent), len(self._recent) - skipped))
        entries = within_bytes(reversed(newest_first), FRAME_EVENT_BYTES)
        frame = frame_of(self.log_id, entries, codec, lambda entry: self._encode(entry, codec))
        if len(self._frames) < MAX_CACHED_FRAMES:
            self._frames[position, codec] = frame
        return frame

    def _encode(self, entry: Entry, codec: Codec) -> bytes:
        by_codec = self._encoded.setdefault(entry.seq, {})
        if codec not in by_codec:
            by_codec[codec] = codec.from_json(entry.body)
        return by_codec[codec]

    def _keep_at_most(self, size_bytes: int) -> None:
        self._frames.clear()
        while self._recent_bytes > size_bytes:
            oldest = self._recent.popleft()
            self._recent_bytes -= len(oldest.body)
            self._encoded.pop(oldest.seq, None)
            self._before_recent = oldest.position

    def _wake_readers(self) -> None:
        for reader in self.readers:
            reader.wake()
