"""Noticing that a write holds a token or an invite, which the log would keep and every member could read."""

import re
from typing import Any

import msgspec

from thoughtbox_protocol.operation import Operation

WARNING = (
    "This write holds what looks like a Thoughtbox token or invite, and whoever can read the write can use it. "
    "End it with revoke_token {token}, or reset_invite for an invite. Then erase the text with "
    "redact {workspaceId, seq, reason}."
)

_PREFIX = b"tbx_"
_TOKEN = re.compile(_PREFIX + rb"[\w-]{43}")
# A secret belongs in these arguments, and none of them enters the log.
_CREDENTIALS = frozenset({"agent_token", "token", "invite", "key"})


def holds_token(args: Operation[Any]) -> bool:
    """Judged by shape alone, so that no write waits for the store."""
    if _PREFIX not in msgspec.json.encode(args):
        return False
    written = [getattr(args, name) for name in args.__struct_fields__ if name not in _CREDENTIALS]
    return _TOKEN.search(msgspec.json.encode(written)) is not None
