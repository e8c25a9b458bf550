"""Where everything is in Redis. The keys that one script touches share the hash tag in braces."""

import functools
from typing import NamedTuple

FORMAT = "thoughtbox:format"
# Set while a restore runs, and after one that died. No node serves a database that has it.
RESTORING = "thoughtbox:restoring"
# A hash of nodes. Each node's set of agents is at this key, a colon and its id.
PRESENCE = "thoughtbox:{presence}:nodes"
PRESENCE_VERSION = "thoughtbox:{presence}:version"
# Nobody listens. A message here gives WAIT a place in the replication stream to wait for.
REPLICATION_CHANNEL = "thoughtbox:replication"


class LogKeys(NamedTuple):
    """One log's keys, in the order in which lua/log.lua unpacks them.

    The field names are part of the stored keys. `line` is the queue of tickets that wait for the lock.
    """

    events: str
    receipts: str
    receipt_expiries: str
    writer: str
    line: str
    leases: str
    snapshots: str


@functools.lru_cache(maxsize=1024)
def of_log(log_id: str) -> LogKeys:
    return LogKeys._make(f"thoughtbox:{{log:{log_id}}}:{part}" for part in LogKeys._fields)


def of_staged_log(log_id: str, ticket: str) -> str:
    return f"thoughtbox:{{log:{log_id}}}:staged:{ticket}"


def of_namespace(namespace: str) -> tuple[str, str]:
    """A hash of its values, and a sorted set of its keys."""
    return f"thoughtbox:{{shelf:{namespace}}}:values", f"thoughtbox:{{shelf:{namespace}}}:keys"


def of_expiring(key: str) -> str:
    return f"thoughtbox:pin:{key}"


def of_cursors(kind: str) -> str:
    return f"thoughtbox:cursors:{kind}"


def commits_channel(db: int, log_id: str) -> str:
    """Channels belong to the whole server, so the name holds the database."""
    return f"thoughtbox:{db}:commits:{log_id}"


def lock_channel(node_id: str) -> str:
    return f"thoughtbox:turns:{node_id}"


OF_ALL_DATA = (*of_log("*")[:3], *of_namespace("*"), of_expiring("*"), of_cursors("*"))
