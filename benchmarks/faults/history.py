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
    mark: str
    digest: bytes

    @classmethod
    def of(cls, event):
        # The SDK adds the workspace's id to each event, where the wire has it once in a frame.
        fields = {name: value for name, value in event.items() if name != "workspaceId"}
        return cls(
            event["seq"],
            event["mark"],
            hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).digest()[:12],
        )


@dataclass
class Watch:
    """One watcher's view of one workspace, from its first event. `error` is what ended the stream, if anything."""

    watcher: str
    workspace: str
    seen: list[Sighting] = field(default_factory=list)
    error: str | None = None
    rewinds: int = 0

    def rewind(self, history):
        """After `history_changed`, forget what ran ahead of the last acknowledged commit. Returns where to resume.

        If there is nothing to forget, or there are no failovers, that error is a breach and this returns None.
        """
        calls = (call for call in history.calls if call.is_acknowledged_write)
        acknowledged = {call.result["mark"] for call in calls if call.workspace == self.workspace}
        kept = len(self.seen)
        while kept and self.seen[kept - 1].mark not in acknowledged:
            kept -= 1
        if not history.has_failovers or kept == len(self.seen):
            return None
        del self.seen[kept:]
        self.rewinds += 1
        return {"since": self.seen[-1].seq, "mark": self.seen[-1].mark} if kept else {"since": 0}


@dataclass
class History:
    """`logs` holds each workspace's events as read back at the end. `disputes` pairs calls with opposite claims.

    With `has_failovers`, a push, read or refusal may show a write that was never acknowledged, and is then lost.
    """

    calls: list[Call] = field(default_factory=list)
    watches: list[Watch] = field(default_factory=list)
    disputes: list[tuple[Call, Call]] = field(default_factory=list)
    logs: dict[str, list[dict]] = field(default_factory=dict)
    has_failovers: bool = False
