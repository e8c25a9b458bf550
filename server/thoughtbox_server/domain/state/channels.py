"""Where each channel's messages are in the log, and when they were posted."""

from array import array
from collections import deque

from thoughtbox_protocol.records import ChannelMessage
from thoughtbox_server.domain.state.columns import Columns
from thoughtbox_server.domain.timestamps import milliseconds

LATEST_FROM_PEOPLE = 3


class Channel:
    __slots__ = ("seqs", "times_ms")

    def __init__(self, columns: Columns, problem_id: str | None) -> None:
        self.seqs: array[int] = columns[f"q seqs of channel {problem_id!r}"]
        self.times_ms: array[int] = columns[f"q times of channel {problem_id!r}"]


class Channels:
    """The workspace's own channel is the one with no problem id."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self.latest_from_people: deque[int] = deque(maxlen=LATEST_FROM_PEOPLE)

    def __getitem__(self, problem_id: str | None) -> Channel:
        return Channel(self._columns, problem_id)

    def record(self, message: ChannelMessage, seq: int) -> None:
        channel, posted_ms = self[message.problem_id], milliseconds(message.timestamp)
        channel.seqs.append(seq)
        channel.times_ms.append(posted_ms)
