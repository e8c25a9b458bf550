"""Statements over many rows at once."""

import functools
import itertools
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

MAX_ROWS_PER_STATEMENT = 100

Row = tuple[Any, ...]


def execute_for(db: sqlite3.Connection, statement: str, rows: Sequence[Row]) -> list[Any]:
    """Run a statement in which `{rows}` stands for a table of `rows`: once, unless they are too many."""
    found: list[Any] = []
    for start in range(0, len(rows), MAX_ROWS_PER_STATEMENT):
        some = rows[start : start + MAX_ROWS_PER_STATEMENT]
        found += db.execute(_with_table(statement, len(some), len(some[0])), list(itertools.chain(*some)))
    return found


@functools.cache
def _with_table(statement: str, rows: int, columns: int) -> str:
    row = f"({','.join('?' * columns)})"
    return statement.replace("{rows}", f"VALUES {','.join([row] * rows)}")


@contextmanager
def all_or_nothing(db: sqlite3.Connection) -> Iterator[None]:
    """A transaction, or a part of the one that is open."""
    if not db.in_transaction:
        with db:
            db.execute("BEGIN IMMEDIATE")
            yield
        return
    db.execute("SAVEPOINT part")
    try:
        yield
    except sqlite3.IntegrityError:
        # Any other error goes on to undo the whole transaction.
        db.execute("ROLLBACK TO part")
        db.execute("RELEASE part")
        raise
    db.execute("RELEASE part")
