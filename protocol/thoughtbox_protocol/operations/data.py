"""Imports and backups, sent in numbered parts on one connection. The command line does this for you."""

from thoughtbox_protocol.fields import Count, Id, Positive, Title
from thoughtbox_protocol.operation import Access, Operation, Result, Write, operation


class Imported(Result, kw_only=True):
    """Empty until the last part. `reserved` names up to 200 of the agents that now need `reissue_token`."""

    workspace_id: str | None = None
    name: str | None = None
    reserved: tuple[str, ...] = ()
    reserved_count: int = 0


@operation("import_workspace", "hub", Access.ADMIN)
class ImportWorkspace(Operation[Imported]):
    """Send an export's `text` in parts, numbered from 0. The `last` one stores the workspace, all or nothing.

    With `trustIds`, an agent on this server that has the same id as a member in the file is taken to be that member.
    """

    text: str = ""
    part: Count = 0
    last: bool = False
    trust_ids: bool = False


class BackupPart(Result, kw_only=True):
    text: str
    last: bool


@operation("read_backup", "hub", Access.ADMIN)
class ReadBackup(Operation[BackupPart]):
    """Read a backup of the whole server in parts, numbered from 0, until the `last`. Part 0 begins a new one."""

    part: Count = 0


class Redacted(Result, kw_only=True):
    """`retracted` has the ids of the event's claims that were still standing."""

    retracted: list[str]


@operation("redact", "hub", Access.MEMBER)
class Redact(Write[Redacted]):
    """Erase the free text of the event `seq` for good, with all that was copied from it, and retract its claims.

    It is for the event's author, the coordinator or the admin. `reason` stays in the log, so do not repeat the
    secret there. Others may have read the text already: replace a leaked secret as well.
    """

    workspace_id: Id
    seq: Positive
    reason: Title
