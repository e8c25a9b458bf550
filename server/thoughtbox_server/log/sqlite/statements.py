"""Statements over many rows at once, and the transactions around them."""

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
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """A new one, unless one is open."""
    if db.in_transaction:
        yield
    else:
        with db:
            db.execute("BEGIN IMMEDIATE")
            yield


@contextmanager
def savepoint(db: sqlite3.Connection) -> Iterator[None]:
    """A part of a transaction, which an IntegrityError undoes alone. Any other error goes on to undo the whole."""
    db.execute("SAVEPOINT part")
    try:
        yield
    except sqlite3.IntegrityError:
        db.execute("ROLLBACK TO part")
        db.execute("RELEASE part")
        raise
    db.execute("RELEASE part")
