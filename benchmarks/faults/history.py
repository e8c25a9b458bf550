"""What a run's clients asked, were told and saw. It is all plain data, as on the wire."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(slots=True)
class Call:
    """`sent` and `answered` are ticks of one counter that all clients share."""

    client: str
    operation: str
    args: dict
    sent: int
    answered: int
    result: dict | None = None
    error: dict | None = None
    has_key: bool = True

    @property
    def workspace(self):
        return self.args["workspaceId"]

    @property
    def is_acknowledged_write(self):
        return self.result is not None and self.operation != "read_events"


class Sighting(NamedTuple):
    """An event, small enough that every watcher can keep all that it saw."""

    seq: int
    digest: bytes

    @classmethod
    def of(cls, event):
        # The SDK adds the workspace's id to each event, where the wire has it once in a frame.
        fields = {name: value for name, value in event.items() if name != "workspaceId"}
        return cls(event["seq"], hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).digest()[:12])


@dataclass
class Watch:
    """One watcher's view of one workspace, from its first event. `error` is what ended the stream, if anything."""

    watcher: str
    workspace: str
    seen: list[Sighting] = field(default_factory=list)
    error: str | None = None


@dataclass
class History:
    """`logs` holds each workspace's events as read back at the end. `disputes` pairs calls with opposite claims."""

    calls: list[Call] = field(default_factory=list)
    watches: list[Watch] = field(default_factory=list)
    disputes: list[tuple[Call, Call]] = field(default_factory=list)
    logs: dict[str, list[dict]] = field(default_factory=dict)
