"""The interfaces that a storage back end implements. `tests/server/storage` checks both against them.

Nothing is atomic across two stores: the directory is written first, and a log's append is the commit. Any
method may raise Unavailable, after which a write may or may not have happened.
"""

from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from msgspec import Struct, field

from thoughtbox_protocol.errors import HistoryChanged
from thoughtbox_protocol.fields import Record
from thoughtbox_server.domain.position import START, Position

# The rows of a backup, the same for every back end. Times are microseconds since 1970.

T = TypeVar("T")
# Raise it, and migrate, whenever an older release could no longer read what is stored.
FORMAT_VERSION = 2


class EntryRow(Record, tag="entry"):
    log_id: str
    seq: int
    mark: str
    body: bytes


class ReceiptRow(Record, tag="receipt"):
    log_id: str
    key: str
    expires_at_us: int
    fingerprint: bytes
    result: bytes


class DirectoryRow(Record, tag="shelf"):
    namespace: str = field(name="shelf")
    key: str
    value: bytes


class ExpiringRow(Record, tag="pin"):
    key: str
    expires_at_us: int
    value: bytes


class CursorRow(Record, tag="cursor"):
    kind: str
    name: str
    value: int


Row = EntryRow | ReceiptRow | DirectoryRow | ExpiringRow | CursorRow


class StoreError(Exception):
    """The store cannot be opened. The text is one line for the operator."""


class NotEmpty(Exception):
    """The store holds something already. Nothing was written."""


class StaleHead(Exception):
    """The log's head is not the one that an append expected, or the writer lost its lock. Nothing was written."""


def history_lost(seq: int) -> HistoryChanged:
    return HistoryChanged(
        f"The log no longer has the event that was at seq {seq}: "
        "the store has lost history, or this is not where you were.",
        "Read the workspace's state again, and subscribe from the seq of that result.",
    )


class Entry(NamedTuple):
    """A stored event. `body` is the JSON that subscribers receive."""

    seq: int
    mark: str
    body: bytes

    @property
    def position(self) -> Position:
        return Position(self.seq, self.mark)


class Receipt(NamedTuple):
    """The result of a write that had an idempotency key, and a digest of its arguments."""

    fingerprint: bytes
    result: bytes


class LogHead(Struct):
    """A log's head, and the receipts at that head for the idempotency keys that were asked about."""

    head: Position
    receipts: Mapping[str, Receipt]


class Append(Struct):
    """All or nothing is stored, durably, if the log's head is still `after`.

    There may be receipts and no entries. A receipt lasts until it is too old, or too many have followed it.
    """

    log_id: str
    after: Position
    entries: Sequence[Entry]
    receipts: Mapping[str, Receipt]


class Commit(NamedTuple):
    """The entries of one append, and the head that they followed."""

    after: Position
    entries: Sequence[Entry]

    @property
    def size_bytes(self) -> int:
        return sum(len(entry.body) for entry in self.entries)


class Listener(Protocol):
    def on_commit(self, commit: Commit) -> None:
        """Receive a durable commit. It may be a duplicate, or come after some that were missed."""

    def refresh(self) -> None:
        """Commits may have been missed."""


class Logs(Protocol):
    """One ordered, durable log for each workspace or lone session. A log never written to is empty.

    A store can lose its newest entries and be written to again. A read `within` a position raises
    HistoryChanged unless, at the instant of that read, the log still holds that position.
    """

    def lock(
        self, log_id: str, keys: Collection[str], *, writing: bool
    ) -> AbstractAsyncContextManager[LogHead]:
        """Yield a log's head, and its receipts for `keys`. With `writing`, first take the log's writer lock.

        Other nodes' writers wait, in order, until the block ends or appends. A writer loses the lock if it
        stalls, and may lose it if its own node asks again; its append is then refused.
        """

    def lock_available(
        self, keys: Mapping[str, Collection[str]]
    ) -> AbstractAsyncContextManager[dict[str, LogHead]]:
        """Like `lock` for writing, on several logs at once, but leaving out those that it would have to wait
        for, or to search for a receipt.

        A head may be cached from this node's last write, so it cannot be trusted until an append has
        succeeded.
        """

    async def append_each(self, appends: Sequence[Append]) -> list[Exception | None]:
        """Store each append independently. Returns each one's failure, such as StaleHead, or None."""

    async def append(
        self, log_id: str, after: Position, entries: Sequence[Entry], receipts: Mapping[str, Receipt]
    ) -> None:
        """One `Append`, whose failure is raised."""
        (failure,) = await self.append_each([Append(log_id, after, entries, receipts)])
        if failure:
            raise failure

    async def install(self, log_id: str, entries: Iterable[Entry]) -> None:
        """Store a whole log of any length, all or nothing, if it is still empty; else raise StaleHead.

        `entries` is read once, a little at a time, and perhaps on another thread. If it raises, so does this.
        """

    async def read(
        self, log_id: str, after: int, limit: int, max_bytes: int, *, within: Position = START
    ) -> list[Entry]:
        """The stored entries past seq `after`, in order: as many as fit both bounds, and one if there is any."""

    async def fetch(
        self, log_id: str, seqs: Sequence[int], max_bytes: int, *, within: Position = START
    ) -> list[Entry]:
        """The entries at `seqs`, in that order. Stops at one that is missing or won't fit; the first always
        fits.
        """

    async def delete(self, log_id: str) -> None:
        """Erase a log, its receipts and its snapshots. It is then as if never written to."""

    async def rewrite(self, log_id: str, head: Position, bodies: Mapping[int, bytes]) -> None:
        """Replace the bodies at these seqs and drop the snapshots, all or nothing, if the head is still `head`.

        Raises StaleHead if it is not. As far as the back end allows, the old bodies and receipts are then in no file.
        """

    def receipts(self, log_id: str) -> AsyncIterator[dict[str, Receipt]]:
        """All of a log's stored receipts, expired or not, by key, a page at a time."""

    async def replace_receipts(self, log_id: str, head: Position, receipts: Mapping[str, Receipt]) -> None:
        """Replace those that are still stored, keeping their expiry. Raises StaleHead unless the head is `head`."""

    async def keep_snapshot(self, log_id: str, reaches: Position, snapshot: bytes) -> None:
        """Store it, in place of any other at that seq, if the log holds that position. A backup leaves it out."""

    async def snapshots(self, log_id: str, seqs: Sequence[int]) -> list[bytes]:
        """The snapshots that reach `seqs`, in that order, up to the first that is missing."""

    async def drop_snapshots(self, log_id: str) -> None: ...

    async def heads(self, log_ids: Collection[str]) -> dict[str, Position]: ...

    def listen(self, log_id: str, listener: Listener) -> None:
        """Receive other nodes' commits to a log, on a best effort. A log has one listener on a node."""

    def stop_listening(self, log_id: str) -> None: ...


class Directory(Protocol):
    """A durable key-value store, divided into namespaces. No namespace or key contains a NUL."""

    async def get(self, namespace: str, key: str) -> bytes | None: ...

    async def put(self, namespace: str, key: str, value: bytes) -> None: ...

    async def claim(self, namespace: str, key: str, value: bytes) -> bytes:
        """Put `value` if the key is absent. Returns the stored value, whoever put it."""

    async def delete(self, namespace: str, key: str) -> None: ...

    async def scan(
        self, namespace: str, after: str | None, limit: int, *, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        """Keys and values past the key `after`, in the order of the keys' UTF-8, or its reverse."""

    async def put_if_absent_expiring(self, key: str, value: bytes, lifetime_s: float) -> bytes:
        """Like `claim`, but outside the namespaces, and the key expires after `lifetime_s`."""


class PresenceVersion(NamedTuple):
    """`known` is false if the store had forgotten the node. `version` changes when anyone comes or goes."""

    known: bool
    version: str


class Cursors(Protocol):
    """Counters that only go up, such as how far each agent has read; and who is connected."""

    async def advance(self, kind: str, values: Mapping[str, int]) -> None:
        """Move cursors of one kind forward. A value lower than the stored one changes nothing."""

    async def read(self, kind: str, names: Collection[str]) -> dict[str, int]:
        """The cursors that have a value."""

    async def announce(
        self, node_id: str, arrived: Collection[str], left: Collection[str], lifetime_s: float
    ) -> PresenceVersion:
        """Update who is connected to a node. All its agents are forgotten if it is silent for `lifetime_s`."""

    async def present(self, agent_ids: Collection[str]) -> set[str]:
        """Those connected to any node."""


class BackupStore(Protocol):
    """The three stores as a whole, for a backup. Presence is left out."""

    def dump(self) -> AsyncGenerator[Row, None]:
        """All that was stored before the call and has not expired, while writes go on. A row may come twice,
        unless it is an entry.

        Each log comes in order, as it stood at one instant, with that instant's receipts, oldest first. The
        cursors are no newer than the logs, and the directory is no older. May raise HistoryChanged.
        """

    async def load(self, rows: Iterable[Row]) -> None:
        """Fill stores that are empty, or raise NotEmpty. `rows` is read as `install` reads its entries.

        However it ends, no server opens a part of them, and a load that did not finish can be run again.
        """


@dataclass(frozen=True)
class Stores:
    logs: Logs
    directory: Directory
    cursors: Cursors
    backup_store: BackupStore


def within_bytes(entries: Iterable[Entry], max_bytes: int) -> list[Entry]:
    """The leading entries that fit. The first is always taken, so that a reader can make progress."""
    taken: list[Entry] = []
    for entry in entries:
        max_bytes -= len(entry.body)
        if taken and max_bytes < 0:
            break
        taken.append(entry)
    return taken


def in_pages(items: Iterable[T], size_of: Callable[[T], int], page_bytes: int) -> Iterator[list[T]]:
    """Each page ends with the item that fills it."""
    page: list[T] = []
    room = page_bytes
    for item in items:
        page.append(item)
        room -= size_of(item)
        if room <= 0:
            yield page
            page, room = [], page_bytes
    if page:
        yield page
