"""Positions in a log."""

from typing import NamedTuple


class Position(NamedTuple):
    """An event's sequence number, and the mark of the commit that wrote it.

    Marks are random. A log that lost events and was written again reaches the same seq with another mark, so a
    reader can tell.
    """

    seq: int
    mark: str


START = Position(0, "")
