"""Append-only arrays, for the parts of the state that grow with every event.

They take a few bytes for each event, give the garbage collector nothing to scan, and load from a snapshot by a
plain copy.
"""

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar, overload

T = TypeVar("T")


class Columns:
    """Named arrays, created on first use. A name's first letter is its array's type code.

    Snapshots store the names, so changing one needs a new snapshot VERSION.
    """

    def __init__(self) -> None:
        self._arrays: dict[str, array[int]] = {}
        self._snapshotted: dict[str, int] = {}

    def __getitem__(self, name: str) -> "array[int]":
        if name not in self._arrays:
            self._arrays[name], self._snapshotted[name] = array(name[0]), 0
        return self._arrays[name]

    def take_growth(self) -> dict[str, memoryview]:
        """Return the bytes appended to each column since the last snapshot."""
        growth = {}
        for name, column in self._arrays.items():
            if len(column) > self._snapshotted[name]:
                growth[name] = memoryview(column[self._snapshotted[name] :].tobytes())
                self._snapshotted[name] = len(column)
        return growth

    def grow(self, growth: Mapping[str, memoryview]) -> None:
        """Append the bytes that a snapshot holds."""
        for name, added in growth.items():
            column = self[name]
            column.frombytes(added)
            self._snapshotted[name] = len(column)


class Mapped(Sequence[T]):
    """A lazy view of `source`, with `make` applied to each item that is read."""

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
