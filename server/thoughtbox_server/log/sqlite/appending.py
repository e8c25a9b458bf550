"""Appending to many logs in one statement.

The thread gives up the interpreter several times in each statement, and must then wait for the event loop to hand
it back. So the checks, the inserts and the commit are all one INSERT, into a view whose triggers do the work.
"""

import itertools
import sqlite3
import time
from collections.abc import Mapping, Sequence

from thoughtbox_protocol.limits import KIB
from thoughtbox_server.log.ports import Append, Receipt, StaleHead
from thoughtbox_server.log.sqlite.schema import sweep_of
from thoughtbox_server.log.sqlite.statements import (
    MAX_ROWS_PER_STATEMENT,
    Row,
    execute_for,
    savepoint,
    transaction,
)

# Each number of rows is a statement of its own, which sqlite3 keeps for reuse along with its last values.
MAX_BYTES_PER_STATEMENT = 128 * KIB

_STALE = "stale head"
_APPEND = "INSERT INTO appends {rows}"
_COLUMNS = ("log_id", "head", "seq", "mark", "body", "key", "now", "fingerprint", "result")
_BODY, _RESULT = _COLUMNS.index("body"), _COLUMNS.index("result")
# No value is None or bytes: sqlite3 would look for an adapter for each, which costs more than storing the row.
_NO_HEAD, _NO_ENTRY, _NO_RECEIPT = "", (0, "", b""), ("", 0, "", "")

_CHECK_HEAD = f"""
SELECT RAISE(ABORT, '{_STALE}') WHERE new.head != '' AND new.head != ifnull(
    (SELECT seq || ' ' || mark FROM events WHERE log_id = new.log_id ORDER BY seq DESC LIMIT 1), '0 '
)
"""
# They are the connection's own, and no part of the file. A row has an entry or a receipt or both, and each
# append's first row has the head that it expects.
_CREATE = """
CREATE TEMP VIEW appends AS SELECT {columns};

CREATE TEMP TRIGGER add_entry INSTEAD OF INSERT ON appends WHEN new.seq > 0 BEGIN
    {check_head};
    INSERT INTO events VALUES (new.log_id, new.seq, new.mark, new.body);
END;

CREATE TEMP TRIGGER add_no_entry INSTEAD OF INSERT ON appends WHEN new.seq = 0 BEGIN
    {check_head};
END;

CREATE TEMP TRIGGER add_receipt INSTEAD OF INSERT ON appends WHEN new.key != '' BEGIN
    INSERT OR REPLACE INTO receipts VALUES (
        new.log_id,
        new.key,
        (SELECT ifnull(max(number), 0) + 1 FROM receipts WHERE log_id = new.log_id),
        new.now + {key_lifetime_s},
        new.fingerprint,
        new.result
    );
    DELETE FROM receipts WHERE log_id = new.log_id
        AND number <= (SELECT max(number) FROM receipts WHERE log_id = new.log_id) - {max_keys};
    {sweep};
END;
"""


def appends_view(key_lifetime_s: float, max_keys: int) -> str:
    """The script that a connection runs before it can `append_each`."""
    columns, sweep = ", ".join(f"NULL AS {each}" for each in _COLUMNS), sweep_of("receipts", now="new.now")
    return _CREATE.format(
        columns=columns, check_head=_CHECK_HEAD, key_lifetime_s=key_lifetime_s, max_keys=max_keys, sweep=sweep
    )


def append_each(db: sqlite3.Connection, appends: Sequence[Append]) -> list[Exception | None]:
    """Store each that follows its log's head, and refuse the rest."""
    if _store(db, appends):
        return [None] * len(appends)
    with transaction(db):
        return [None if _store(db, [each]) else StaleHead(each.log_id) for each in appends]


def _store(db: sqlite3.Connection, appends: Sequence[Append]) -> bool:
    """All of them, or none if one is stale."""
    rows = _rows_of(appends)
    try:
        if len(rows) <= MAX_ROWS_PER_STATEMENT and _size_of(rows) <= MAX_BYTES_PER_STATEMENT:
            execute_for(db, _APPEND, rows)
        else:
            with transaction(db), savepoint(db):
                _store_in_halves(db, rows)
    except sqlite3.IntegrityError as error:
        if str(error) != _STALE:
            raise
        return False
    return True


def _rows_of(appends: Sequence[Append]) -> list[Row]:
    rows: list[Row] = []
    now = time.time()
    for each in appends:
        head = f"{each.after.seq} {each.after.mark}"
        receipts = _receipt_columns(each.receipts, now) if each.receipts else [_NO_RECEIPT]
        for entry, receipt in itertools.zip_longest(each.entries, receipts):
            seq, mark, body = entry or _NO_ENTRY
            rows.append((each.log_id, head, seq, mark, bytearray(body), *(receipt or _NO_RECEIPT)))
            head = _NO_HEAD
    return rows


def _receipt_columns(receipts: Mapping[str, Receipt], now: float) -> list[Row]:
    return [(key, now, bytearray(each.fingerprint), bytearray(each.result)) for key, each in receipts.items()]


def _size_of(rows: list[Row]) -> int:
    return sum([len(row[_BODY]) + len(row[_RESULT]) for row in rows])


def _store_in_halves(db: sqlite3.Connection, rows: list[Row]) -> None:
    if len(rows) == 1 or _size_of(rows) <= MAX_BYTES_PER_STATEMENT:
        execute_for(db, _APPEND, rows)
    else:
        _store_in_halves(db, rows[: len(rows) // 2])
        _store_in_halves(db, rows[len(rows) // 2 :])
