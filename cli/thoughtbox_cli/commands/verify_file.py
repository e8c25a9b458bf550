"""`thoughtbox verify FILE`, with no server."""

from collections.abc import Iterable

from thoughtbox_cli.data_files import DataFile
from thoughtbox_cli.paging import Fields
from thoughtbox_cli.progress import Progress
from thoughtbox_cli.terminal import counted, tell
from thoughtbox_server.transfer.backup_file import read_backup
from thoughtbox_server.transfer.export_file import ExportReader
from thoughtbox_server.transfer.framing import BACKUP, EXPORT, BadFile, Unreadable
from thoughtbox_server.transfer.session_file import SessionFile


def verify_file(path: str) -> tuple[Fields, str]:
    """A result like the server's, and what to say if it is valid."""
    file, reader = DataFile.open(path), ExportReader()
    try:
        with Progress("Verifying", "lines") as progress:
            verdict = _check(file, reader, progress)
    except Unreadable as fault:
        raise file.failure(fault) from None
    except BadFile as fault:
        broken = fault.place | {"reason": fault.reason}
        return {"valid": False, "checked": reader.checked, "firstBroken": broken}, ""
    redacted = {"redacted": reader.redacted} if reader.redacted else {}
    return {"valid": True, "checked": reader.checked, **redacted}, verdict


def _check(file: DataFile, reader: ExportReader, progress: Progress) -> str:
    if file.format == BACKUP:
        for _ in read_backup(progress.over(file.lines)):
            pass
        return "the backup is whole."
    session = None if file.format == EXPORT else SessionFile(file.text())
    lines: Iterable[str] = session.as_export(tell) if session else file.lines
    for line in progress.over(lines):
        reader.feed(line)
    reader.finish()
    thoughts = counted(reader.checked, "thought")
    if session and not session.has_hashes:
        return f"the session can be imported ({thoughts}). It has no hash chains to check."
    return f"the file and its hash chains are whole ({thoughts} checked)."
