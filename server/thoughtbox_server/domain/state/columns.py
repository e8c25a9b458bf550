"""What grows with a log's length, kept in arrays that are only appended to.

That takes a few bytes for each event, gives the garbage collector nothing to scan, and loads at the speed of a copy.
"""

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar, overload

T = TypeVar("T")


class Columns:
    """Each has a name, whose first letter is the type code of its array."""

    def __init__(self) -> None:
        self._arrays: dict[str, array[int]] = {}
        self._snapshotted: dict[str, int] = {}

    def __getitem__(self, name: str) -> "array[int]":
        if name not in self._arrays:
            self._arrays[name], self._snapshotted[name] = array(name[0]), 0
        return self._arrays[name]

    def take_growth(self) -> dict[str, memoryview]:
        """What each has gained since this was last called."""
        growth = {}
        for name, column in self._arrays.items():
            if len(column) > self._snapshotted[name]:
                growth[name] = memoryview(column[self._snapshotted[name] :].tobytes())
                self._snapshotted[name] = len(column)
        return growth

    def grow(self, growth: Mapping[str, memoryview]) -> None:
        for name, added in growth.items():
            column = self[name]
            column.frombytes(added)
            self._snapshotted[name] = len(column)


class Mapped(Sequence[T]):
    """A sequence whose items are made from another's when asked for."""

    def __init__(self, make: Callable[[int], T], source: Sequence[int]) -> None:
        self._make = make
        self._source = source

    def __len__(self) -> int:
        return len(self._source)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return list(map(self._make, self._source[index]))
        return self._make(self._source[index])
