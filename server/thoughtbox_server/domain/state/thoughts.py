"""A session's thoughts without their text, which stays in the log: their chains, numbers, hashes and authors.

The data is kept in columns. A thought's `row` is its index among all the session's thoughts.
"""

import bisect
import math
from array import array
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from thoughtbox_protocol.operations.sessions import DecisionPoint
from thoughtbox_protocol.records import Problem, Thought
from thoughtbox_reasoning import GENESIS_HASH
from thoughtbox_server.domain.state.columns import Columns, Mapped

DIGEST_BYTES = 32
PREFIX_BYTES = 4

MAIN = "main"
MIN_HASH_DIGITS = 2 * PREFIX_BYTES
LATEST_PER_AGENT = 3


class Step(Struct, gc=False):
    """A thought without its text. `index` counts from 0 along its chain; `number` is the thought number."""

    seq: int
    chain: str
    index: int
    number: int
    hash: str
    principal: str | None


def digest_of(content_hash: str) -> bytes:
    digest = bytes.fromhex(content_hash)
    if len(digest) != DIGEST_BYTES:
        raise ValueError(f"a content hash has {2 * DIGEST_BYTES} digits")
    return digest


class Steps:
    """The table of all thoughts, by row. A row names its chain and author by index into `chains` and `authors`."""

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
        index, author = bisect.bisect_left(rows, row), self.authors[self._author_numbers[row]]
        return Step(self.seqs[row], name, index, self.numbers[row], self.hash_of(row), author)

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
        """Find the first step whose hash begins with `digits`.

        Returns None if no hash does, or if two different ones do.
        """
        if digits in self._found:
            return self[self._found[digits]]
        found: dict[str, int] = {}
        for row in self._rows_with(bytes.fromhex(digits[: 2 * PREFIX_BYTES])):
            if (whole := self.hash_of(row)).startswith(digits):
                found.setdefault(whole, row)
        if len(found) != 1:
            return None
        # Cached, because consensus markers look up their full hash on every read.
        self._found.update(found)
        return self[found.popitem()[1]]

    def _rows_with(self, prefix: bytes) -> Iterator[int]:
        # This scans four bytes for each thought. An index would cost writes and restarts more than it saved.
        prefixes, at = self._prefixes.tobytes(), -1
        while (at := prefixes.find(prefix, at + 1)) >= 0:
            if at % PREFIX_BYTES == 0:
                yield at // PREFIX_BYTES


class ByNumber(Mapping[int, Step]):
    """One chain's steps, by thought number. Callers may choose numbers, so they can arrive out of order."""

    def __init__(self, steps: Steps, rows: "array[int]", out_of_order: "array[int]") -> None:
        self._steps = steps
        self._rows = rows
        self._out_of_order = out_of_order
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
        index = bisect.bisect_left(rows, number, key=steps.numbers.__getitem__)
        if index < len(rows) and steps.numbers[rows[index]] == number and steps.seqs[rows[index]] < seq:
            return steps[rows[index]]
        return None

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and number <= self.highest and super().__contains__(number)

    @property
    def numbers(self) -> Sequence[int]:
        """The thought numbers in ascending order."""
        return Mapped(self._steps.numbers.__getitem__, self._in_order())

    @property
    def highest(self) -> int:
        return self._steps.numbers[self._in_order()[-1]] if self._rows else 0

    def append(self, row: int) -> None:
        if self._steps.numbers[row] < self.highest:
            self._out_of_order.append(row)
        self._rows.append(row)

    def _in_order(self) -> "array[int]":
        if not self._out_of_order:
            return self._rows
        number_of, known = self._steps.numbers.__getitem__, self._sorted
        for row in sorted(self._rows[len(known) :], key=number_of):
            if known and number_of(row) < number_of(known[-1]):
                bisect.insort(known, row, key=number_of)
            else:
                known.append(row)
        return known


class Chain:
    """The main chain or a branch. `fork` is the step that it grows from, if any."""

    def __init__(self, name: str, fork: Step | None = None, creator: str | None = None) -> None:
        self.name = name
        self.fork = fork
        self.creator = creator
        self.problem_id: str | None = None
        self.has_begun = False
        # A rule may build a chain and then refuse the write, so it has private columns until it is registered.
        unshared = Columns()
        self._bind(Steps(unshared), unshared)

    def register(self, steps: Steps, columns: Columns) -> None:
        """Attach the chain to the state's columns."""
        self._bind(steps, columns)
        steps.chains.append((self.name, self._rows))

    def _bind(self, steps: Steps, columns: Columns) -> None:
        self.number = len(steps.chains)
        self._all = steps
        self._rows = columns[f"I rows of chain {self.number}"]
        self.steps: Sequence[Step] = Mapped(steps.__getitem__, self._rows)
        self.by_number = ByNumber(steps, self._rows, columns[f"I strays of chain {self.number}"])

    @property
    def sorted_numbers(self) -> Sequence[int]:
        return self.by_number.numbers

    @property
    def fork_number(self) -> int:
        return self.fork.number if self.fork else 0

    @property
    def parent_branch(self) -> str | None:
        return self.fork.chain if self.fork and self.fork.chain != MAIN else None

    @property
    def head(self) -> Step | None:
        """The step that the next thought on this chain follows."""
        return self.steps[-1] if self._rows else self.fork

    @property
    def head_hash(self) -> str:
        if self._rows:
            return self._all.hash_of(self._rows[-1])
        return self.fork.hash if self.fork else GENESIS_HASH

    @property
    def next_number(self) -> int:
        return (self.by_number.highest or self.fork_number) + 1


class Thoughts:
    """A session's chains, and the counts that analyses report.

    `chains` includes a problem's branch as soon as the problem is claimed. `branches` has only the branches that
    hold a thought.
    """

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._steps = Steps(columns)
        self._authors: dict[str | None, tuple[int, array[int]]] = {}
        self.chains: dict[str, Chain] = {}
        self.main = self._register(Chain(MAIN))
        self.branches: list[Chain] = []
        self.revisions: list[tuple[int, int]] = []
        self.decision_points: list[DecisionPoint] = []
        self.total_chars = 0
        self.is_complete = False

    @property
    def in_order(self) -> Sequence[Step]:
        return Mapped(self._steps.__getitem__, range(len(self._steps)))

    def latest_of(self, principal: str | None) -> list[Step]:
        _, rows = self._authors.get(principal, (0, ()))
        return [self._steps[row] for row in rows[-LATEST_PER_AGENT:]]

    def by_hash(self, digits: str) -> Step | None:
        return self._steps.by_hash(digits)

    def is_routine(self, thought: Thought, principal: str | None) -> bool:
        """Whether `apply_structure` would change nothing."""
        chain = self.chains.get(thought.branch_id or MAIN)
        return bool(chain and chain.has_begun and principal in self._authors and not thought.revises_thought)

    def apply_structure(self, thought: Thought, seq: int, principal: str | None) -> None:
        """Record what a thought adds besides its row: a new branch, a new author or a revision."""
        digest_of(thought.content_hash)  # so that a damaged thought fails before it has begun a branch
        number, branch = thought.thought_number, thought.branch_id
        chain = self._chain(
            branch or MAIN, thought.branch_from_branch, thought.branch_from_thought, seq, principal
        )
        if principal not in self._authors:
            author = len(self._authors)
            self._authors[principal] = author, self._columns[f"I rows of author {author}"]
            self._steps.authors.append(principal)
        # The figures of an analysis are kept current, so that it need not read the session.
        if branch and not chain.has_begun:
            self.branches.append(chain)
            self.decision_points.append(
                DecisionPoint(
                    thought_number=number, branch_id=branch, type="branch", reference=chain.fork_number
                )
            )
        chain.has_begun = True
        if revised := thought.revises_thought:
            self.revisions.append((number, revised))
            self.decision_points.append(
                DecisionPoint(thought_number=number, branch_id=branch, type="revision", reference=revised)
            )

    def record(self, thought: Thought, seq: int, principal: str | None) -> None:
        """Append a thought's row to the columns."""
        chain, row = self.chains[thought.branch_id or MAIN], len(self._steps)
        author, authors_rows = self._authors[principal]
        self._steps.append(seq, thought.thought_number, thought.content_hash, chain.number, author)
        chain.by_number.append(row)
        authors_rows.append(row)
        self.total_chars += len(thought.thought)
        self.is_complete = not thought.next_thought_needed

    def give_branch(self, problem: Problem, seq: int) -> None:
        """Reserve a branch for a problem that has just been claimed."""
        assert problem.branch_id is not None
        chain = self._chain(problem.branch_id, None, problem.branch_from_thought, seq, problem.assigned_to)
        chain.problem_id = problem.id

    def lineage(self, chain: Chain) -> list[tuple[Chain, int]]:
        """Return the chain's ancestors and then itself, each with how many of its steps are in the chain's history."""
        segments = [(chain, len(chain.steps))]
        while fork := chain.fork:
            chain = self.chains[fork.chain]
            segments.append((chain, fork.index + 1))
        return segments[::-1]

    def _chain(
        self, name: str, parent: str | None, fork_number: int | None, seq: int, creator: str | None
    ) -> Chain:
        if name not in self.chains:
            # After a snapshot the columns hold later thoughts too, which a replay would not have seen yet.
            fork = self.chains.get(parent or MAIN, self.main).by_number.before(seq, fork_number or 0)
            self._register(Chain(name, fork, creator))
        return self.chains[name]

    def _register(self, chain: Chain) -> Chain:
        chain.register(self._steps, self._columns)
        self.chains[chain.name] = chain
        return chain


def thought_ref(session_id: str, chain: str | None, number: int) -> str:
    """Format a thought's reference: SESSION#7 on the main chain, or SESSION/BRANCH#7."""
    return f"{session_id}#{number}" if chain in (None, MAIN) else f"{session_id}/{chain}#{number}"
