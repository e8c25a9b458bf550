"""A connection's outgoing messages: replies first, then its subscriptions, round-robin."""

import asyncio
import logging
from typing import Protocol

from thoughtbox_protocol.codecs import Codec
from thoughtbox_protocol.errors import ThoughtboxError, TooLarge, Unavailable
from thoughtbox_protocol.limits import KIB
from thoughtbox_server.domain.position import Position
from thoughtbox_server.storage.ports import Logs
from thoughtbox_server.streams.feed import Feed
from thoughtbox_server.streams.subscription import Grant, Subscription

MAX_UNSENT_BYTES = 16 * 1024 * KIB
MAX_STREAMS = 1000
STORE_RETRY_S = 0.5

logger = logging.getLogger(__name__)


class Sink(Protocol):
    """The socket that an outbox writes to."""

    def write_now(self, frame: bytes, /) -> bool:
        """Write without waiting and return True, or return False if that cannot be done."""

    async def send(self, frame: bytes) -> None:
        """Raises ConnectionError once the reader has gone."""

    async def abort(self) -> None:
        """Close the connection after the outbox has failed. Left open, it would look alive and deliver nothing."""


class Outbox:
    """Frames go straight to `write_now` when they can. A task runs only while something is waiting to be sent."""

    def __init__(self, logs: Logs, codec: Codec, sink: Sink) -> None:
        self._sink = sink
        self._logs = logs
        self._codec = codec
        self._frames: list[bytes] = []
        self._unsent_bytes = 0
        self._streams: dict[str, Subscription] = {}
        self._due: dict[Subscription, None] = {}
        self._delivering: asyncio.Task[None] | None = None
        self._has_room: asyncio.Event | None = None
        self._closed = False

    def put(self, frame: bytes) -> None:
        if self._closed or (not self._delivering and self._sink.write_now(frame)):
            return
        self._frames.append(frame)
        self._unsent_bytes += len(frame)
        self._start_delivering()

    @property
    def is_full(self) -> bool:
        """Backpressure: while this is true, the connection reads no more requests."""
        return self._unsent_bytes > MAX_UNSENT_BYTES and not self._closed

    async def wait_for_room(self) -> None:
        while self.is_full:
            self._has_room = asyncio.Event()
            await self._has_room.wait()

    def follows(self, log_id: str) -> bool:
        return log_id in self._streams and self._streams[log_id].last_seq is None

    def check_room_for(self, log_id: str) -> None:
        if len(self._streams) >= MAX_STREAMS and not self.follows(log_id):
            raise TooLarge(
                f"A connection follows at most {MAX_STREAMS:,} workspaces.",
                "Call unsubscribe for one, or pass subscribe: false.",
            )

    def follow(self, feed: Feed, position: Position, grant: Grant) -> None:
        if self._closed:
            return
        self.unfollow(feed.log_id)
        stream = self._streams[feed.log_id] = Subscription(
            feed, self._logs, self._codec, position, grant, self._on_wake
        )
        feed.readers.add(stream)
        # Not written from here: the reply to the call that began the stream goes first.
        self._mark_due(stream)

    def unfollow(self, log_id: str) -> None:
        if stream := self._streams.pop(log_id, None):
            self._due.pop(stream, None)
            stream.feed.readers.discard(stream)

    def end_streams_of(self, principal: str, reason: ThoughtboxError) -> None:
        for stream in [each for each in self._streams.values() if each.grant.principal == principal]:
            self._end_stream(stream, reason)

    async def end(self) -> None:
        """Send the replies that wait, and nothing else. A stream can be resumed, but a reply cannot."""
        self._take_no_more()
        if self._delivering:
            await self._delivering

    def close(self) -> None:
        self._take_no_more()
        if self._delivering:
            self._delivering.cancel()

    def _take_no_more(self) -> None:
        self._closed = True
        if self._has_room:
            self._has_room.set()
        for log_id in list(self._streams):
            self.unfollow(log_id)

    def _start_delivering(self) -> None:
        self._delivering = self._delivering or asyncio.create_task(self._deliver())

    async def _deliver(self) -> None:
        try:
            while self._frames or self._due:
                await (self._send_replies() if self._frames else self._serve_next_stream())
        except ConnectionError:
            self._take_no_more()
        except Exception:
            logger.exception("A connection's writer failed")
            self._take_no_more()
            await self._sink.abort()
        self._delivering = None

    async def _send_replies(self) -> None:
        frames, self._frames = self._frames[::-1], []
        while frames:
            self._unsent_bytes -= len(frames[-1])
            if self._has_room and not self.is_full:
                self._has_room.set()
            await self._sink.send(frames.pop())

    def _on_wake(self, stream: Subscription) -> None:
        # While the delivery task is running, a direct write could overtake it.
        if self._delivering or not stream.write_from_memory(self._sink.write_now):
            self._mark_due(stream)

    def _mark_due(self, stream: Subscription) -> None:
        self._due[stream] = None
        self._start_delivering()

    def _is_open(self, stream: Subscription) -> bool:
        return self._streams.get(stream.feed.log_id) is stream

    async def _serve_next_stream(self) -> None:
        stream = next(iter(self._due))
        del self._due[stream]
        try:
            frame = await stream.next_frame()
        except Unavailable:
            asyncio.get_running_loop().call_later(STORE_RETRY_S, self._retry, stream)
        except ThoughtboxError as error:
            if self._is_open(stream):
                self._end_stream(stream, error)
        else:
            # The stream may have been ended, or started again, while the store was read.
            if frame is not None and self._is_open(stream):
                self._mark_due(stream)
                await self._sink.send(frame)

    def _end_stream(self, stream: Subscription, reason: ThoughtboxError) -> None:
        self.unfollow(stream.feed.log_id)
        self.put(self._codec.encode({"workspaceId": stream.feed.log_id, "error": reason.to_wire()}))

    def _retry(self, stream: Subscription) -> None:
        if self._is_open(stream):
            stream.wake()
