"""The default back end: one SQLite file, in a data folder that one server process locks."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import filelock

from thoughtbox_protocol.limits import KEY_LIFETIME_S, MAX_KEYS_PER_LOG
from thoughtbox_server.storage.ports import StoreError, Stores
from thoughtbox_server.storage.sqlite.backup import SqliteBackupStore
from thoughtbox_server.storage.sqlite.database import SqliteDatabase
from thoughtbox_server.storage.sqlite.directory import SqliteCursors, SqliteDirectory
from thoughtbox_server.storage.sqlite.logs import SqliteLogs

DATABASE_FILE = "thoughtbox.db"


@contextmanager
def hold_folder(folder: Path) -> Iterator[Path]:
    """Lock the data folder, and yield the database's path. The system frees the lock however the process ends."""
    lock = filelock.FileLock(folder / "server.lock", blocking=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise StoreError(
            f"another server is using the data folder {folder}. Stop it, or choose another with --data."
        ) from None
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise StoreError(
            f"cannot write to the data folder {folder}: {reason}. Choose another with --data."
        ) from None
    try:
        yield folder / DATABASE_FILE
    finally:
        lock.release()


@asynccontextmanager
async def open_sqlite(
    folder: Path,
    *,
    to_restore: bool = False,
    key_lifetime_s: float = KEY_LIFETIME_S,
    max_keys: int = MAX_KEYS_PER_LOG,
) -> AsyncIterator[Stores]:
    with hold_folder(folder) as file:
        database = SqliteDatabase(file)
        try:
            backup_store = SqliteBackupStore(database)
            if not to_restore and await backup_store.has_unfinished_load():
                raise StoreError(
                    f"cannot use the data folder {folder}: a restore into it has not finished. "
                    "Run `thoughtbox restore` again, or choose another with --data."
                )
            logs = SqliteLogs(database, key_lifetime_s, max_keys)
            yield Stores(logs, SqliteDirectory(database), SqliteCursors(database), backup_store)
        finally:
            await database.close()
