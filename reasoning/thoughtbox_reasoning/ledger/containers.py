"""Two containers that let a query cost no more than the size of its answer."""

import bisect
from collections.abc import Hashable, Iterable, Iterator, Reversible
from typing import Generic, TypeVar

T = TypeVar("T")


class MultiMap(Generic[T]):
    """Maps each tag to a set of items, in insertion order."""

    def __init__(self) -> None:
        self._items: dict[Hashable, dict[T, None]] = {}

    def __getitem__(self, tag: Hashable) -> Reversible[T]:
        return self._items.get(tag, ())

    def put(self, item: T, tags: Iterable[Hashable]) -> None:
        for tag in tags:
            self._items.setdefault(tag, {})[item] = None

    def drop(self, item: T, tags: Iterable[Hashable]) -> None:
        for tag in tags:
            self._items.get(tag, {}).pop(item, None)
            if not self._items.get(tag, True):
                del self._items[tag]


class StatusList(Generic[T]):
    """An append-only list whose items can also be listed by their current status."""

    def __init__(self) -> None:
        self.items: list[T] = []
        self._positions: dict[str, list[int]] = {}

    def append(self, item: T, status: str) -> None:
        self._positions.setdefault(status, []).append(len(self.items))
        self.items.append(item)

    def move(self, position: int, before: str, after: str) -> None:
        del self._positions[before][bisect.bisect_left(self._positions[before], position)]
        bisect.insort(self._positions.setdefault(after, []), position)

    def onwards(self, status: str | None, start: int) -> Iterator[T]:
        places = range(len(self.items)) if status is None else self._positions.get(status, [])
        return (self.items[places[at]] for at in range(bisect.bisect_left(places, start), len(places)))

    def newest(self, status: str) -> Iterator[T]:
        return (self.items[position] for position in reversed(self._positions.get(status, [])))
