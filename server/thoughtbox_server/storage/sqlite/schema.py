"""The tables, and the check that a file holds them."""

import sqlite3
from pathlib import Path

from thoughtbox_server.storage.ports import FORMAT_VERSION, StoreError

_APPLICATION_ID = int.from_bytes(b"Tbox")

# No index starts with the key. Keys are random, so each write would rewrite a page of its own. A `KeyFilter`
# tells a new key from a retry, and only a retry scans its log's part of this index.
_CREATE_RECEIPTS = """
CREATE TABLE receipts (
    log_id TEXT NOT NULL,
    key TEXT NOT NULL,
    number INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    fingerprint BLOB NOT NULL,
    result BLOB NOT NULL
);

CREATE INDEX receipts_in_order ON receipts (log_id, number, key);
"""

_CREATE = f"""
BEGIN IMMEDIATE;

CREATE TABLE events (
    log_id TEXT NOT NULL,
    seq INTEGER NOT NULL,
    mark TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (log_id, seq)
);

{_CREATE_RECEIPTS}

CREATE TABLE directory (
    shelf TEXT NOT NULL,
    key TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (shelf, key)
) WITHOUT ROWID;

CREATE TABLE pins (
    key TEXT PRIMARY KEY,
    expires_at REAL NOT NULL,
    value BLOB NOT NULL
);

CREATE TABLE cursors (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (kind, name)
) WITHOUT ROWID;

PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

# Format 1 had the same receipts under other indexes. All else in format 2 is an addition.
_UPGRADE = f"""
BEGIN IMMEDIATE;
ALTER TABLE receipts RENAME TO old_receipts;
{_CREATE_RECEIPTS}
INSERT INTO receipts SELECT * FROM old_receipts ORDER BY rowid;
DROP TABLE old_receipts;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

# Only a cache, so it is no part of the format: a store may lack it, and it may be dropped.
_CREATE_SNAPSHOTS = """
CREATE TABLE IF NOT EXISTS snapshots (
    log_id TEXT NOT NULL,
    seq INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (log_id, seq)
)
"""


def prepare(connection: sqlite3.Connection, file: Path) -> None:
    """Create the tables, or upgrade older ones. A file that isn't ours, or is too new, is left untouched."""
    (application_id,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    is_empty = connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None
    if not is_empty and application_id != _APPLICATION_ID:
        raise StoreError(f"{file} is not a Thoughtbox store. Choose another folder with --data.")
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{file} has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade Thoughtbox."
        )
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    # Without this, macOS lets the drive keep a commit in its cache.
    connection.execute("PRAGMA fullfsync = ON")
    connection.execute("PRAGMA secure_delete = ON")
    # Otherwise a statement that may have to be undone copies its pages, text and all, to the system's temp folder.
    connection.execute("PRAGMA temp_store = MEMORY")
    # Each busy log rewrites a page of the index in every commit. At the default of 1,000, writes pause often.
    connection.execute("PRAGMA wal_autocheckpoint = 4000")
    if is_empty:
        connection.executescript(_CREATE)
    elif version < FORMAT_VERSION:
        connection.executescript(_UPGRADE)
    connection.execute(_CREATE_SNAPSHOTS)
    # A killed server may have left a commit written but not synced. Sync it before anyone reads it.
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def sweep(db: sqlite3.Connection, table: str, added: int, now: float) -> None:
    """Delete up to two expired rows for each one added. Rows expire in the order added, so this needs no index."""
    oldest = f"SELECT rowid AS place FROM {table} ORDER BY rowid LIMIT ?"
    db.execute(
        f"DELETE FROM {table} WHERE rowid <= (SELECT max(place) FROM ({oldest})) AND expires_at <= ?",
        (2 * added, now),
    )
