"""Importing a workspace, and backing up the server."""

from thoughtbox_protocol.errors import InvalidArgs
from thoughtbox_protocol.limits import KIB
from thoughtbox_protocol.operations.data import BackupPart, Imported, ImportWorkspace, ReadBackup
from thoughtbox_server.api.context import Context
from thoughtbox_server.storage.ports import BackupStore
from thoughtbox_server.transfer.backup_file import write_backup
from thoughtbox_server.transfer.framing import BadFile
from thoughtbox_server.transfer.parts import Transfers
from thoughtbox_server.transfer.upload import Upload

# Within a frame even if every character takes a six-byte escape.
PART_CHARS = 160 * KIB


class _Download:
    def __init__(self, backup_store: BackupStore) -> None:
        self.is_done = False
        self._lines = write_backup(backup_store)
        self._unsent = ""

    async def read(self) -> str:
        pieces, size = [self._unsent], len(self._unsent)
        while size <= PART_CHARS and (line := await anext(self._lines, None)):
            pieces.append(line)
            size += len(line)
        text = "".join(pieces)
        self._unsent, self.is_done = text[PART_CHARS:], size <= PART_CHARS
        return text[:PART_CHARS]

    async def close(self) -> None:
        await self._lines.aclose()


_uploads = Transfers[Upload]("import")
_downloads = Transfers[_Download]("backup")


async def import_workspace(context: Context, args: ImportWorkspace) -> Imported:
    node = context.node

    def begin() -> Upload:
        return Upload(node.stores.logs, node.indexes, node.agents, node.settings.max_workspace_bytes)

    async with _uploads.part(context.caller, args.part, begin) as upload:
        try:
            await upload.take(args.text)
            return await upload.store(trust_ids=args.trust_ids) if args.last else Imported()
        except BadFile as fault:
            raise InvalidArgs(str(fault), "Nothing was imported.", argument="text", **fault.place) from None


async def read_backup(context: Context, args: ReadBackup) -> BackupPart:
    backup_store = context.node.stores.backup_store
    async with _downloads.part(context.caller, args.part, lambda: _Download(backup_store)) as download:
        return BackupPart(text=await download.read(), last=download.is_done)
