"""The two encodings of a frame, named by their WebSocket subprotocols."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

import msgpack
import msgspec

from thoughtbox_protocol.errors import InvalidRequest


class Codec(Protocol):
    subprotocol: str
    binary: bool

    def encode(self, value: object) -> bytes: ...

    def decode(self, data: bytes | str) -> Any:
        """Raises InvalidRequest if `data` is not in this encoding."""

    def from_json(self, data: bytes) -> bytes:
        """Re-encode a value that is held as JSON, as stored events are."""

    def join_events(self, workspace_id: str, events: Sequence[bytes]) -> bytes:
        """Build one frame from events that are encoded already."""


class _Json:
    subprotocol = "thoughtbox.v1.json"
    binary = False

    def encode(self, value: object) -> bytes:
        return msgspec.json.encode(value)

    def decode(self, data: bytes | str) -> Any:
        try:
            return msgspec.json.decode(data)
        except (ValueError, RecursionError):
            return self._decode_leniently(data)

    @staticmethod
    def _decode_leniently(data: bytes | str) -> Any:
        # The standard reader lets NaN and lone surrogates through, so that the request keeps its id
        # and the refusal can name the value. It also reads UTF-16 and a BOM, as in a saved request body.
        try:
            return json.loads(data)
        except (ValueError, RecursionError) as error:
            reason = "it nests too deeply" if isinstance(error, RecursionError) else error
            raise InvalidRequest(
                f"The frame is not readable JSON: {reason}.",
                'Send one object per frame, such as {"id": 1, "operation": "cipher"}.',
            ) from None

    def from_json(self, data: bytes) -> bytes:
        return data

    def join_events(self, workspace_id: str, events: Sequence[bytes]) -> bytes:
        return b'{"workspaceId":%b,"events":[%b]}' % (self.encode(workspace_id), b",".join(events))


class _Msgpack:
    subprotocol = "thoughtbox.v1.msgpack"
    binary = True

    def encode(self, value: object) -> bytes:
        data: bytes = msgpack.packb(value, default=msgspec.to_builtins)
        return data

    def decode(self, data: bytes | str) -> Any:
        try:
            return msgpack.unpackb(data)
        except (ValueError, TypeError, OverflowError):
            raise InvalidRequest(
                "The frame is not readable msgpack.",
                f"Send one map with string keys per binary frame, or connect with {_Json.subprotocol}.",
            ) from None

    def from_json(self, data: bytes) -> bytes:
        return self.encode(msgspec.json.decode(data))

    def join_events(self, workspace_id: str, events: Sequence[bytes]) -> bytes:
        packer = msgpack.Packer()
        envelope = map(packer.pack, ("workspaceId", workspace_id, "events"))
        return b"".join(
            (packer.pack_map_header(2), *envelope, packer.pack_array_header(len(events)), *events)
        )


JSON: Codec = _Json()
MSGPACK: Codec = _Msgpack()
CODECS = {codec.subprotocol: codec for codec in (MSGPACK, JSON)}


def size_of(value: object) -> int:
    """Return a value's size in bytes as JSON, which is how every limit on a page or a result is measured."""
    return len(msgspec.json.encode(value))
