"""A collection of records by id and in creation order, indexed so that a filtered page costs only what it returns."""

import bisect
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

import msgspec

from thoughtbox_protocol.errors import NotFound
from thoughtbox_protocol.plain import quote

T = TypeVar("T")

# What a record and its tags take in memory, beyond its encoded size.
RECORD_BYTES = 1500


class Catalog(Generic[T]):
    """Records that can be filtered by tag. A record keeps its index when it is replaced.

    An unknown id raises NotFound, which names the `noun` and the operation that the records are `listed_by`.
    """

    def __init__(self, noun: str, listed_by: str) -> None:
        self.memory_bytes = 0
        self._noun = noun
        self._listed_by = listed_by
        self._records: list[T] = []
        self._tags: list[frozenset[Hashable]] = []
        self._indexes: dict[str, int] = {}
        self._indexes_by_tag: dict[Hashable, list[int]] = {}

    def __len__(self) -> int:
        return len(self._records)

    def __contains__(self, record_id: object) -> bool:
        return record_id in self._indexes

    def __getitem__(self, record_id: str) -> T:
        if record_id not in self._indexes:
            raise NotFound(
                f"This workspace has no {self._noun} {quote(record_id)}.",
                f"Call {self._listed_by} {{workspaceId}} for the ids.",
            )
        return self._records[self._indexes[record_id]]

    def put(self, record_id: str, record: T, tags: Iterable[Hashable] = ()) -> None:
        index = self._indexes.setdefault(record_id, len(self._records))
        if index == len(self._records):
            self._records.append(record)
            self._tags.append(frozenset())
        else:
            self.memory_bytes -= _memory_of(self._records[index])
        self.memory_bytes += _memory_of(record)
        before, after = self._tags[index], frozenset(tags)
        self._records[index], self._tags[index] = record, after
        for tag in before - after:
            indexes = self._indexes_by_tag[tag]
            del indexes[bisect.bisect_left(indexes, index)]
        for tag in after - before:
            bisect.insort(self._indexes_by_tag.setdefault(tag, []), index)

    def has_tag(self, record_id: str, tag: Hashable) -> bool:
        return record_id in self._indexes and tag in self._tags[self._indexes[record_id]]

    def count(self, *tags: Hashable) -> int:
        return sum(len(self._indexes_by_tag.get(tag, ())) for tag in tags)

    def numbered(self, tag: Hashable = None, start: int = 0) -> Iterator[tuple[int, T]]:
        """Yield (index, record) from the index `start` on, for the records with `tag`, or for all."""
        indexes = range(len(self._records)) if tag is None else self._indexes_by_tag.get(tag, [])
        for at in range(bisect.bisect_left(indexes, start), len(indexes)):
            yield indexes[at], self._records[indexes[at]]

    def newest(self, count: int) -> list[T]:
        return self._records[: -count - 1 : -1]

    def tagged(self, tag: Hashable = None) -> Iterator[T]:
        return (record for _, record in self.numbered(tag))


def _memory_of(record: object) -> int:
    return RECORD_BYTES + len(msgspec.msgpack.encode(record))
