"""An in-memory vector index of one workspace's live sentences."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from . import MAX_REMEMBERED
from .veto import Sentence


class StoredSentence(NamedTuple):
    """A sentence in the index. `number` is its position in the ledger's group changes."""

    key: str
    number: int
    sentence: Sentence


class Memory:
    """Sentences and their embeddings, by key. When it is full, the oldest is evicted."""

    def __init__(self, capacity: int = MAX_REMEMBERED) -> None:
        self._capacity = capacity
        self._rows: dict[str, int] = {}
        self._items: list[StoredSentence] = []
        self._vectors: Any = None

    def __len__(self) -> int:
        return len(self._items)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def recall(self, key: str) -> tuple[Sentence, Any]:
        row = self._rows[key]
        return self._items[row].sentence, self._vectors[row].copy()

    def add(self, item: StoredSentence, vector: Any) -> None:
        self.remove(item.key)
        if len(self) == self._capacity:
            self.remove(next(iter(self._rows)))
        row = len(self)
        if self._vectors is None or row == len(self._vectors):
            grown = np.empty((min(2 * row + 1, self._capacity), len(vector)), np.float32)
            grown[:row] = self._vectors if row else 0
            self._vectors = grown
        self._rows[item.key], self._vectors[row] = row, vector
        self._items.append(item)

    def remove(self, key: str) -> None:
        if (row := self._rows.pop(key, None)) is None:
            return
        last = self._items.pop()
        if last.key != key:
            self._rows[last.key], self._items[row], self._vectors[row] = row, last, self._vectors[len(self)]

    def near(self, vector: Any, min_cosine: float) -> Iterator[StoredSentence]:
        """The nearest first."""
        if self._items:
            # Not `@`, whose threads would spin on every core.
            cosines = np.einsum("ij,j->i", self._vectors[: len(self)], vector)
            rows = np.flatnonzero(cosines >= min_cosine)
            yield from (self._items[row] for row in rows[np.argsort(-cosines[rows], kind="stable")])
