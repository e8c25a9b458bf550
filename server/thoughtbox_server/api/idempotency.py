"""Idempotency keys. A write's result is stored as a receipt under its key, and a retry gets that result back."""

import hashlib
from typing import Any

import msgspec

from thoughtbox_protocol.errors import InvalidRequest
from thoughtbox_protocol.operation import Operation, Result, Write
from thoughtbox_server.domain.actor import Actor
from thoughtbox_server.storage.ports import Receipt

# These arguments do not affect what is written, so a retry may change them.
_NOT_THE_WRITE = ("key", "agentId", "agentToken", "invite", "subscribe", "related", "gitBranch", "gitCommit")


def key_of(args: Operation[Any], actor: Actor) -> str | None:
    """The key under which the write's receipt is stored. It includes the author, so two callers' keys never
    collide.
    """
    if not isinstance(args, Write) or args.key is None:
        return None
    return _digest([actor.author, args.key]).hex()


def receipt_for(args: Operation[Any], result: Result) -> Receipt:
    return Receipt(_fingerprint(args), msgspec.json.encode(result))


def first_result(args: Operation[Any], receipt: Receipt) -> Result:
    """The result of the first attempt. Raises InvalidRequest if the key was used for a different write."""
    if receipt.fingerprint != _fingerprint(args):
        raise InvalidRequest(
            "This key was used before, for a write with other arguments.",
            "Repeat that write exactly, or use a new key.",
        )
    return msgspec.json.decode(receipt.result, type=args.declaration.result)


def _fingerprint(args: Operation[Any]) -> bytes:
    # Defaults are left out and names sorted, so that a later release's new arguments change nothing.
    fields = msgspec.to_builtins(args, order="sorted")
    return _digest(
        [args.declaration.name, {name: fields[name] for name in fields if name not in _NOT_THE_WRITE}]
    )


def _digest(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value), digest_size=16).digest()
