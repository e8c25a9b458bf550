"""A snapshot stands in for a stretch of a log when a state is loaded. It is a cache, and holds no text.

It has what the stretch added to the columns, and names the stretch's landmarks, which are read and applied again.
So writing one costs the same however long the log is, and the conflict engine's state is never stored.
"""

import sys
import zlib

import msgspec

from thoughtbox_server.domain.position import Position

SNAPSHOT_EVENTS = 1000
# Raise the number whenever the columns, or what counts as a landmark, change. Other snapshots are then made anew.
VERSION = f"1 {sys.byteorder} ".encode()

_CHECKSUM_BYTES = 4


class Snapshot(msgspec.Struct, array_like=True):
    after: Position
    reaches: Position
    structural_seqs: list[int]
    growth: dict[str, memoryview]
    updated_at: str
    size_bytes: int
    total_chars: int
    is_complete: bool

    def pack(self) -> bytes:
        packed = msgspec.msgpack.encode(self)
        return VERSION + _checksum(packed) + packed

    @classmethod
    def unpack(cls, stored: bytes) -> "Snapshot | None":
        """None if it is of another version, or damaged."""
        packed = memoryview(stored)[len(VERSION) + _CHECKSUM_BYTES :]
        return _decoder.decode(packed) if stored.startswith(VERSION + _checksum(packed)) else None


_decoder = msgspec.msgpack.Decoder(Snapshot)


def _checksum(packed: bytes | memoryview) -> bytes:
    return zlib.crc32(packed).to_bytes(_CHECKSUM_BYTES)
