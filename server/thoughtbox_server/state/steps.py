"""A small record of each thought, whose text stays in the log. A thought's `row` is its place among them all."""

import bisect
import math
from array import array
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from thoughtbox_server.state.columns import Columns, Mapped

DIGEST_BYTES = 32
PREFIX_BYTES = 4


class Step(Struct, gc=False):
    """`place` is its index on its chain."""

    seq: int
    chain: str
    place: int
    number: int
    hash: str
    principal: str | None


def digest_of(content_hash: str) -> bytes:
    digest = bytes.fromhex(content_hash)
    if len(digest) != DIGEST_BYTES:
        raise ValueError(f"a content hash has {2 * DIGEST_BYTES} digits")
    return digest


class Steps:
    """Chains and authors are known by number, in the order of their `chains` and `authors`."""

    def __init__(self, columns: Columns) -> None:
        self.chains: list[tuple[str, Sequence[int]]] = []
        self.authors: list[str | None] = []
        self.numbers = columns["q thought numbers"]
        self.seqs = columns["q thought seqs"]
        self._chain_numbers = columns["I thought chains"]
        self._author_numbers = columns["I thought authors"]
        self._digests = columns["B thought digests"]
        self._prefixes = columns["B thought prefixes"]
        self._found: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.seqs)

    def __getitem__(self, row: int) -> Step:
        name, rows = self.chains[self._chain_numbers[row]]
        place, author = bisect.bisect_left(rows, row), self.authors[self._author_numbers[row]]
        return Step(self.seqs[row], name, place, self.numbers[row], self.hash_of(row), author)

    def append(self, seq: int, number: int, content_hash: str, chain: int, author: int) -> None:
        digest = digest_of(content_hash)
        self.numbers.append(number)
        self.seqs.append(seq)
        self._chain_numbers.append(chain)
        self._author_numbers.append(author)
        self._digests.frombytes(digest)
        self._prefixes.frombytes(digest[:PREFIX_BYTES])

    def hash_of(self, row: int) -> str:
        return self._digests[row * DIGEST_BYTES : (row + 1) * DIGEST_BYTES].tobytes().hex()

    def by_hash(self, digits: str) -> Step | None:
        """The first step whose hash begins with `digits`, unless two different hashes do."""
        if digits in self._found:
            return self[self._found[digits]]
        found: dict[str, int] = {}
        for row in self._rows_with(bytes.fromhex(digits[: 2 * PREFIX_BYTES])):
            if (whole := self.hash_of(row)).startswith(digits):
                found.setdefault(whole, row)
        if len(found) != 1:
            return None
        # Markers hold whole hashes, and ask again at each read.
        self._found.update(found)
        return self[found.popitem()[1]]

    def _rows_with(self, prefix: bytes) -> Iterator[int]:
        # A scan, of four bytes a thought. An index would cost every write, and every restart, more than it saved.
        prefixes, at = self._prefixes.tobytes(), -1
        while (at := prefixes.find(prefix, at + 1)) >= 0:
            if at % PREFIX_BYTES == 0:
                yield at // PREFIX_BYTES


class ByNumber(Mapping[int, Step]):
    """One chain's steps. A caller may choose its numbers, so they need not rise."""

    def __init__(self, steps: Steps, rows: "array[int]", strays: "array[int]") -> None:
        self._steps = steps
        self._rows = rows
        self._strays = strays
        # Needed only once a number has come out of order, and brought up to date when it is read.
        self._sorted = array("I")

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[int]:
        return iter(self.numbers)

    def __getitem__(self, number: int) -> Step:
        if (step := self.before(math.inf, number)) is None:
            raise KeyError(number)
        return step

    def before(self, seq: float, number: int) -> Step | None:
        """The step with that number, if it was written before `seq`."""
        rows, steps = self._in_order(), self._steps
        place = bisect.bisect_left(rows, number, key=steps.numbers.__getitem__)
        if place < len(rows) and steps.numbers[rows[place]] == number and steps.seqs[rows[place]] < seq:
            return steps[rows[place]]
        return None

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and number <= self.highest and super().__contains__(number)

    @property
    def numbers(self) -> Sequence[int]:
        """From the lowest up."""
        return Mapped(self._steps.numbers.__getitem__, self._in_order())

    @property
    def highest(self) -> int:
        return self._steps.numbers[self._in_order()[-1]] if self._rows else 0

    def append(self, row: int) -> None:
        if self._steps.numbers[row] < self.highest:
            self._strays.append(row)
        self._rows.append(row)

    def _in_order(self) -> "array[int]":
        if not self._strays:
            return self._rows
        number_of, known = self._steps.numbers.__getitem__, self._sorted
        for row in sorted(self._rows[len(known) :], key=number_of):
            if known and number_of(row) < number_of(known[-1]):
                bisect.insort(known, row, key=number_of)
            else:
                known.append(row)
        return known
