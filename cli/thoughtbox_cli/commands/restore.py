"""`thoughtbox restore`."""

import argparse
import asyncio
import os
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

import platformdirs

from thoughtbox_cli import exit_codes
from thoughtbox_cli.data_files import DataFile
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.progress import Progress
from thoughtbox_cli.terminal import inline, print_json
from thoughtbox_protocol import Unavailable
from thoughtbox_server.storage.ports import NotEmpty, Row, StoreError, Stores
from thoughtbox_server.storage.sqlite import open_sqlite
from thoughtbox_server.transfer.backup_file import read_backup
from thoughtbox_server.transfer.framing import BACKUP, BadFile


def run(arguments: argparse.Namespace) -> None:
    file = DataFile.open(arguments.file)
    if file.format != BACKUP:
        raise Failure(
            f"{file.name} is not a backup. For an export or a session, use `thoughtbox import`.",
            code="unreadable",
        )
    try:
        store, opening = _store(arguments)
        with Progress("Restoring", "lines") as progress:
            asyncio.run(_load(opening, read_backup(progress.over(file.lines))))
    except BadFile as fault:
        raise file.failure(fault, "Nothing was restored.") from None
    except NotEmpty:
        raise Failure(
            f"{store} holds data already, and is left as it is. Name an empty one with --data or --redis.",
            code="not_empty",
        ) from None
    except StoreError as error:
        raise Failure(error) from None
    except Unavailable as error:
        raise Failure(
            f"{error.message} Run the restore again.", code=error.code, exit_code=exit_codes.UNREACHABLE
        ) from None
    if arguments.json:
        print_json({"store": store})
    else:
        print(inline(f"Restored {file.name} into {store}. Start `thoughtbox serve` on it."))


def _store(arguments: argparse.Namespace) -> tuple[str, AbstractAsyncContextManager[Stores]]:
    """The store that `serve` would open, except that --data wins over THOUGHTBOX_REDIS_URL."""
    if url := arguments.redis or (not arguments.data and os.environ.get("THOUGHTBOX_REDIS_URL")):
        from thoughtbox_server.storage.redis import open_redis
        from thoughtbox_server.storage.redis.address import Address

        return str(Address.parse(url)), open_redis(url, to_restore=True)
    named = arguments.data or os.environ.get("THOUGHTBOX_DATA_DIR")
    folder = Path(named or platformdirs.user_data_path("thoughtbox")).expanduser()
    return f"SQLite in {folder}", open_sqlite(folder, to_restore=True)


async def _load(opening: AbstractAsyncContextManager[Stores], rows: Iterable[Row]) -> None:
    async with opening as stores:
        await stores.backup_store.load(rows)
