"""Records by id and in the order made, indexed so that a filtered page costs only what it returns."""

import bisect
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from thoughtbox_protocol.errors import NotFound
from thoughtbox_protocol.plain import quote

T = TypeVar("T")


class Catalog(Generic[T]):
    def __init__(self, noun: str, listed_by: str) -> None:
        self._noun = noun
        self._listed_by = listed_by
        self._records: list[T] = []
        self._tags: list[frozenset[Hashable]] = []
        self._places: dict[str, int] = {}
        self._places_by_tag: dict[Hashable, list[int]] = {}

    def __len__(self) -> int:
        return len(self._records)

    def __contains__(self, record_id: object) -> bool:
        return record_id in self._places

    def __getitem__(self, record_id: str) -> T:
        if record_id not in self._places:
            raise NotFound(
                f"This workspace has no {self._noun} {quote(record_id)}.",
                f"Call {self._listed_by} {{workspaceId}} for the ids.",
            )
        return self._records[self._places[record_id]]

    def put(self, record_id: str, record: T, tags: Iterable[Hashable] = ()) -> None:
        place = self._places.setdefault(record_id, len(self._records))
        if place == len(self._records):
            self._records.append(record)
            self._tags.append(frozenset())
        before, after = self._tags[place], frozenset(tags)
        self._records[place], self._tags[place] = record, after
        for tag in before - after:
            places = self._places_by_tag[tag]
            del places[bisect.bisect_left(places, place)]
        for tag in after - before:
            bisect.insort(self._places_by_tag.setdefault(tag, []), place)

    def has_tag(self, record_id: str, tag: Hashable) -> bool:
        return record_id in self._places and tag in self._tags[self._places[record_id]]

    def count(self, *tags: Hashable) -> int:
        return sum(len(self._places_by_tag.get(tag, ())) for tag in tags)

    def numbered(self, tag: Hashable = None, start: int = 0) -> Iterator[tuple[int, T]]:
        """The records with a tag, or all of them, each with its place, from the place `start` on."""
        places = range(len(self._records)) if tag is None else self._places_by_tag.get(tag, [])
        for index in range(bisect.bisect_left(places, start), len(places)):
            yield places[index], self._records[places[index]]

    def newest(self, count: int) -> list[T]:
        return self._records[: -count - 1 : -1]

    def tagged(self, tag: Hashable = None) -> Iterator[T]:
        return (record for _, record in self.numbered(tag))
