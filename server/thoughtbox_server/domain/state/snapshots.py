"""Snapshots, which let a state be loaded without replaying every event. They are a cache, and hold no text.

Each covers one segment of a log. It holds what the segment appended to the columns, and the seqs of its
structural events, which are read and applied again on loading. So a snapshot costs the same to write however long
the log is, and the claim ledger is never stored.
"""

import sys
import zlib

import msgspec

from thoughtbox_server.domain.position import Position

SNAPSHOT_EVENTS = 1000
# Raise the number whenever the columns or fields, or which events are structural, change. Older ones are then rebuilt.
VERSION = f"4 {sys.byteorder} ".encode()

_CHECKSUM_BYTES = 4


class Snapshot(msgspec.Struct, array_like=True):
    """Covers the events from just `after` one position up to the one that it `reaches`."""

    after: Position
    reaches: Position
    structural_seqs: list[int]
    growth: dict[str, memoryview]
    updated_at: str
    size_bytes: int
    total_chars: int
    is_complete: bool
    # From the start of the log, so that one snapshot is enough for a `Summary`.
    summary_seqs: list[int]
    problem_count: int
    open_conflict_count: int

    def pack(self) -> bytes:
        packed = msgspec.msgpack.encode(self)
        return VERSION + _checksum(packed) + packed

    @classmethod
    def unpack(cls, stored: bytes) -> "Snapshot | None":
        """Decode a stored snapshot. Returns None if it is damaged or of another version."""
        packed = memoryview(stored)[len(VERSION) + _CHECKSUM_BYTES :]
        return _decoder.decode(packed) if stored.startswith(VERSION + _checksum(packed)) else None


_decoder = msgspec.msgpack.Decoder(Snapshot)


def _checksum(packed: bytes | memoryview) -> bytes:
    return zlib.crc32(packed).to_bytes(_CHECKSUM_BYTES)
