"""Knowing, without asking the store, that an idempotency key is new."""

from collections import defaultdict
from collections.abc import Iterable


class KeyFilter:
    """The keys of one log's receipts, as hashes of 8 bytes each: a tenth of what a set would take.

    It may claim a key that the store lacks, such as an expired one, but never denies one that was added.
    """

    def __init__(self, keys: Iterable[str] = ()) -> None:
        self.count = 0
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)
        self.add(keys)

    def add(self, keys: Iterable[str]) -> None:
        for key in keys:
            hashed = hash(key).to_bytes(8, signed=True)
            self._buckets[hashed[-1]] += hashed
            self.count += 1

    def may_have_any(self, keys: Iterable[str]) -> bool:
        for key in keys:
            hashed = hash(key).to_bytes(8, signed=True)
            if hashed in self._buckets[hashed[-1]]:
                return True
        return False
