"""Where each channel's messages are in the log, and when they were posted."""

from array import array
from collections import deque

from thoughtbox_protocol.records import ChannelMessage
from thoughtbox_server.domain.state.columns import Columns
from thoughtbox_server.domain.timestamps import milliseconds

LATEST_FROM_PEOPLE = 3


class Channel:
    """The seq and the time of each message in one channel. The text stays in the log."""

    __slots__ = ("seqs", "times_ms")

    def __init__(self, columns: Columns, problem_id: str | None) -> None:
        self.seqs: array[int] = columns[f"q seqs of channel {problem_id!r}"]
        self.times_ms: array[int] = columns[f"q times of channel {problem_id!r}"]


class Channels:
    """All channels, by problem id. The workspace's own channel has the id None."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self.latest_from_people: deque[int] = deque(maxlen=LATEST_FROM_PEOPLE)

    def __getitem__(self, problem_id: str | None) -> Channel:
        return Channel(self._columns, problem_id)

    def record(self, message: ChannelMessage, seq: int) -> None:
        channel, posted_ms = self[message.problem_id], milliseconds(message.timestamp)
        channel.seqs.append(seq)
        channel.times_ms.append(posted_ms)
