"""Positions in a log."""

from typing import NamedTuple


class Position(NamedTuple):
    """A index in a log. The mark is random for each commit, so a rewritten history cannot imitate it."""

    seq: int
    mark: str


START = Position(0, "")
