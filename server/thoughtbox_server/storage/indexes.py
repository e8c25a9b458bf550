"""Secondary indexes in the directory, which find a log without reading it.

An index entry is written before its event, so it may point at something that was never committed.
"""

import asyncio
import itertools
import uuid
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import NamedTuple

import msgspec

from thoughtbox_protocol import events
from thoughtbox_protocol.limits import DEFAULT_PAGE_ITEMS, KEY_LIFETIME_S
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.domain.rules import Topic
from thoughtbox_server.domain.state import State
from thoughtbox_server.storage.ports import Directory, DirectoryRow

_DELETED = "deleted"
_REDACTIONS, _LAST_REDACTION = "redactions", "last_redaction"
_LEASES = "leases"
_WORKSPACES = "workspaces"
_ACTIVE_SESSIONS = "active"
_UNCONFIRMED, _CONFIRMED = b"", b"confirmed"


class IndexEntry(NamedTuple):
    namespace: str
    key: str
    value: bytes


class Listed(NamedTuple):
    """A log in a list that is ordered by `created_at`. It exists only if the log agrees on that time."""

    created_at: str
    log_id: str

    @property
    def cursor(self) -> str:
        return f"{self.created_at} {self.log_id}"


class Active(msgspec.Struct, omit_defaults=True):
    """An active session is chosen before its first thought is written, so its log may still be empty."""

    log_id: str
    topic: Topic | None = None


class Footprint(NamedTuple):
    """The index entries that mention a workspace, which must go when it is deleted."""

    log_id: str
    entries: list[tuple[str, str]]
    agents: list[str]

    @classmethod
    def of(cls, state: State) -> "Footprint":
        assert state.workspace is not None
        assert state.session is not None
        agents = list({**state.members.ids, **state.members.left_at_seq})
        entries = [
            (_WORKSPACES, Listed(state.workspace.created_at, state.log_id).cursor),
            (f"sessions/{state.session.owner_id}", Listed(state.created_at, state.log_id).cursor),
            *((f"memberships/{agent_id}", state.log_id) for agent_id in agents),
        ]
        return cls(state.log_id, entries, agents)


class Lease(NamedTuple):
    """An owner's claim of a problem. It stays listed until a sweep finds that the owner holds it no longer."""

    log_id: str
    problem_id: str
    owner_id: str
    claimed_at: str

    @property
    def key(self) -> str:
        return f"{self.log_id} {self.problem_id} {self.claimed_at}"


def index_entries_for(log_id: str, event: events.Event) -> Iterator[IndexEntry]:
    """The index entries to write before an event is appended."""
    match event:
        case events.SessionStarted(data=start):
            yield IndexEntry(
                f"sessions/{start.owner_id}", Listed(event.at, log_id).cursor, msgspec.json.encode(start)
            )
        case events.WorkspaceCreated(data=workspace):
            yield IndexEntry(_WORKSPACES, Listed(event.at, log_id).cursor, b"")
            yield IndexEntry(f"memberships/{workspace.agents[0].agent_id}", log_id, _UNCONFIRMED)
        case events.AgentJoined(data=member) | events.AgentLeft(data=member):
            yield IndexEntry(f"memberships/{member.agent_id}", log_id, _UNCONFIRMED)
        case events.RedactionStarted():
            yield IndexEntry(_REDACTIONS, f"{log_id} {event.seq}", b"")
        case events.RedactionFinished():
            yield IndexEntry(_LAST_REDACTION, log_id, str(event.seq).encode())
        case events.ProblemClaimed(data=problem) if problem.branch_id:
            yield IndexEntry(f"branches/{problem.assigned_to}", problem.branch_id, log_id.encode())
            lease = Lease(log_id, problem.id, problem.assigned_to or "", event.at)
            yield IndexEntry(_LEASES, lease.key, msgspec.json.encode(lease))


def unconfirmed(row: DirectoryRow) -> DirectoryRow:
    """The row, with a membership marked as not yet checked against its log."""
    return (
        DirectoryRow(row.namespace, row.key, _UNCONFIRMED)
        if row.namespace.startswith("memberships/")
        else row
    )


class Indexes:
    """Reads and writes the indexes of workspaces, memberships, sessions and branches."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    async def record(self, indexes: Iterable[IndexEntry]) -> None:
        await asyncio.gather(*(self._directory.put(*each) for each in indexes))

    async def record_unless_taken(self, indexes: Iterable[IndexEntry]) -> None:
        """Write only absent entries, so that an old event cannot redirect a branch that an agent is using now."""
        remaining = iter(indexes)
        while some := list(itertools.islice(remaining, DEFAULT_PAGE_ITEMS)):
            await asyncio.gather(*(self._directory.claim(*each) for each in some))

    async def erase(self, footprint: Footprint) -> None:
        for agent_id in footprint.agents:
            await self.deactivate(agent_id, footprint.log_id)
            namespace = f"branches/{agent_id}"
            async for branch_id, log_id in self._scan_all(namespace):
                if log_id.decode() == footprint.log_id:
                    await self._directory.delete(namespace, branch_id)
        for lease in await self.leases():
            if lease.log_id == footprint.log_id:
                await self.drop_lease(lease)
        for entry in (*footprint.entries, (_LAST_REDACTION, footprint.log_id)):
            await self._directory.delete(*entry)
        await self._directory.put(_DELETED, hash_secret(footprint.log_id), b"")

    async def was_deleted(self, log_id: str) -> bool:
        """Tells a log that was deleted on purpose from one that the store lost. Only its id's hash is kept."""
        return await self._directory.get(_DELETED, hash_secret(log_id)) is not None

    async def leases(self) -> list[Lease]:
        return [msgspec.json.decode(value, type=Lease) async for _, value in self._scan_all(_LEASES)]

    async def drop_lease(self, lease: Lease) -> None:
        await self._directory.delete(_LEASES, lease.key)

    async def redactions(self) -> list[tuple[str, int]]:
        """The log and the first event's seq of each redaction that may be unfinished."""
        keys = [key.split(" ") async for key, _ in self._scan_all(_REDACTIONS)]
        return [(log_id, int(seq)) for log_id, seq in keys]

    async def drop_redaction(self, log_id: str, started_seq: int) -> None:
        await self._directory.delete(_REDACTIONS, f"{log_id} {started_seq}")

    async def last_redaction_seq(self, log_id: str) -> int:
        return int(await self._directory.get(_LAST_REDACTION, log_id) or 0)

    async def store_id(self) -> str:
        stored = await self._directory.get("store", "id")
        return (stored or await self._directory.claim("store", "id", str(uuid.uuid4()).encode())).decode()

    async def workspaces(self, cursor: str | None, limit: int) -> list[Listed]:
        return [Listed(*key.split(" ")) for key, _ in await self._directory.scan(_WORKSPACES, cursor, limit)]

    async def memberships(self, principal: str) -> dict[str, bool]:
        """The workspaces that an agent set out to join, each with whether its log is known to agree."""
        return {
            log_id: value == _CONFIRMED async for log_id, value in self._scan_all(f"memberships/{principal}")
        }

    async def confirm_membership(self, principal: str, log_id: str) -> None:
        await self._directory.put(f"memberships/{principal}", log_id, _CONFIRMED)

    async def unconfirm_membership(self, principal: str, log_id: str) -> None:
        await self._directory.put(f"memberships/{principal}", log_id, _UNCONFIRMED)

    async def workspace_of_branch(self, principal: str, branch_id: str) -> str | None:
        stored = await self._directory.get(f"branches/{principal}", branch_id)
        return None if stored is None else stored.decode()

    async def sessions(
        self, principal: str, cursor: str | None
    ) -> AsyncIterator[tuple[Listed, events.SessionStart]]:
        """The sessions that a caller began, latest first."""
        async for key, start in self._scan_all(f"sessions/{principal}", cursor, reverse=True):
            yield Listed(*key.split(" ")), msgspec.json.decode(start, type=events.SessionStart)

    async def active_session(self, principal: str) -> Active | None:
        stored = await self._directory.get(_ACTIVE_SESSIONS, principal)
        return None if stored is None else msgspec.json.decode(stored, type=Active)

    async def activate_unless_active(self, principal: str, active: Active) -> Active:
        stored = await self._directory.claim(_ACTIVE_SESSIONS, principal, msgspec.json.encode(active))
        return msgspec.json.decode(stored, type=Active)

    async def activate(self, principal: str, active: Active) -> None:
        await self._directory.put(_ACTIVE_SESSIONS, principal, msgspec.json.encode(active))

    async def deactivate(self, principal: str, log_id: str) -> None:
        if (active := await self.active_session(principal)) and active.log_id == log_id:
            await self._directory.delete(_ACTIVE_SESSIONS, principal)

    async def put_if_absent_expiring(self, key: str, log_id: str) -> str:
        """Tie an idempotency key to a log. Returns the log of the first write with that key, which has its
        receipt.
        """
        return (await self._directory.put_if_absent_expiring(key, log_id.encode(), KEY_LIFETIME_S)).decode()

    async def _scan_all(
        self, namespace: str, after: str | None = None, *, reverse: bool = False
    ) -> AsyncIterator[tuple[str, bytes]]:
        while True:
            page = await self._directory.scan(namespace, after, DEFAULT_PAGE_ITEMS, reverse=reverse)
            for each in page:
                yield each
            if len(page) < DEFAULT_PAGE_ITEMS:
                return
            after = page[-1][0]
