"""Appending to many logs in a few statements.

The thread gives up the interpreter at each step of a statement, and must then wait for the event loop to hand
it back. So the number of statements must not grow with the number of logs or entries.
"""

import itertools
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from thoughtbox_protocol.limits import KIB
from thoughtbox_server.log.ports import Append, StaleHead
from thoughtbox_server.log.sqlite.schema import sweep_expired

MAX_ROWS_PER_STATEMENT = 128
# Each number of rows is a statement of its own, which sqlite3 keeps for reuse along with its last values.
MAX_BYTES_PER_STATEMENT = 128 * KIB

_FIND_STALE = """
WITH asked (place, log_id, head) AS ({rows})
SELECT place FROM asked WHERE head != ifnull(
    (SELECT seq || ' ' || mark FROM events WHERE log_id = asked.log_id ORDER BY seq DESC LIMIT 1), '0 '
)
"""
_ADD_RECEIPTS = """
WITH new (place, log_id, key, expires_at, fingerprint, result) AS ({rows})
INSERT OR REPLACE INTO receipts
SELECT
    log_id,
    key,
    (SELECT ifnull(max(number), 0) FROM receipts WHERE log_id = new.log_id)
        + row_number() OVER (PARTITION BY log_id ORDER BY place),
    expires_at,
    fingerprint,
    result
FROM new
"""
_DROP_OLDEST_RECEIPTS = """
DELETE FROM receipts WHERE rowid IN (
    WITH touched (log_id, kept) AS ({rows})
    SELECT receipts.rowid FROM touched CROSS JOIN receipts USING (log_id)
    WHERE number <= (SELECT max(number) FROM receipts WHERE log_id = touched.log_id) - kept
)
"""


Row = tuple[Any, ...]


@dataclass
class Appender:
    key_lifetime_s: float
    max_keys: int

    def __call__(self, db: sqlite3.Connection, appends: list[Append]) -> list[Exception | None]:
        """Store each that follows its log's head, and refuse the rest. Of rivals for one log, the first wins."""
        heads = (
            (place, each.log_id, f"{each.after.seq} {each.after.mark}") for place, each in enumerate(appends)
        )
        stale = {place for (place,) in _execute(db, _FIND_STALE, heads)}
        winners: dict[str, Append] = {}
        for place, each in enumerate(appends):
            if place not in stale:
                winners.setdefault(each.log_id, each)
        entries = ((each.log_id, *entry) for each in winners.values() for entry in each.entries)
        # A statement that might have to be undone alone first copies its pages to a temporary file.
        _execute(db, "INSERT OR ROLLBACK INTO events {rows}", entries)
        if keyed := [each for each in winners.values() if each.receipts]:
            self._keep_receipts(db, keyed)
        return [None if winners.get(each.log_id) is each else StaleHead(each.log_id) for each in appends]

    def _keep_receipts(self, db: sqlite3.Connection, appends: list[Append]) -> None:
        now = time.time()
        receipts = [
            (place, each.log_id, key, now + self.key_lifetime_s, *receipt)
            for each in appends
            for place, (key, receipt) in enumerate(each.receipts.items())
        ]
        _execute(db, _ADD_RECEIPTS, receipts)
        _execute(db, _DROP_OLDEST_RECEIPTS, ((each.log_id, self.max_keys) for each in appends))
        sweep_expired(db, "receipts", now, len(receipts))


def _execute(db: sqlite3.Connection, statement: str, rows: Iterable[Row]) -> list[Any]:
    """Run a statement in which `{rows}` stands for a table of `rows`."""
    found = []
    for some in _in_groups(rows):
        row = f"({','.join('?' * len(some[0]))})"
        values = f"VALUES {','.join([row] * len(some))}"
        found += db.execute(statement.format(rows=values), list(itertools.chain(*some))).fetchall()
    return found


def _in_groups(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while some := list(itertools.islice(remaining, MAX_ROWS_PER_STATEMENT)):
        yield from _halved_to_fit(some)


def _halved_to_fit(rows: list[Row]) -> Iterator[list[Row]]:
    # Whatever can be large is the last value of its row.
    if len(rows) == 1 or sum(sys.getsizeof(row[-1]) for row in rows) <= MAX_BYTES_PER_STATEMENT:
        yield rows
    else:
        yield from _halved_to_fit(rows[: len(rows) // 2])
        yield from _halved_to_fit(rows[len(rows) // 2 :])
