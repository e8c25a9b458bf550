"""The default back end: one SQLite file, served by one process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from thoughtbox_protocol.limits import KEY_LIFETIME_S, MAX_KEYS_PER_LOG
from thoughtbox_server.log.ports import Stores
from thoughtbox_server.log.sqlite.appending import appends_view
from thoughtbox_server.log.sqlite.copies import SqliteCopies
from thoughtbox_server.log.sqlite.cursors import SqliteCursors
from thoughtbox_server.log.sqlite.database import Database
from thoughtbox_server.log.sqlite.directory import SqliteDirectory
from thoughtbox_server.log.sqlite.folder import hold_folder
from thoughtbox_server.log.sqlite.logs import SqliteLogs


@asynccontextmanager
async def open_sqlite(
    folder: Path, *, key_lifetime_s: float = KEY_LIFETIME_S, max_keys: int = MAX_KEYS_PER_LOG
) -> AsyncIterator[Stores]:
    with hold_folder(folder) as file:
        database = Database(file, appends_view(key_lifetime_s, max_keys))
        try:
            logs = SqliteLogs(database)
            yield Stores(logs, SqliteDirectory(database), SqliteCursors(database), SqliteCopies(database))
        finally:
            await database.close()
