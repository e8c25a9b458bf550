"""Finding or creating a workspace by its name, so that nobody copies an id."""

from pathlib import Path
from typing import Protocol, TypeVar

from thoughtbox_protocol.fields import LOG_ID
from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_protocol.operations.workspaces import CreateWorkspace, ListWorkspaces

LOCK_TIMEOUT_S = 30

R = TypeVar("R", bound=Result)


class _Send(Protocol):
    async def __call__(self, args: Operation[R]) -> R: ...


async def find_or_create(send: _Send, name: str, description: str, state_dir: Path) -> str:
    """Return the id of the oldest workspace of that name, creating it if there is none.

    An id is never used as a new workspace's name. The listing leaves out private and archived workspaces, so the
    id is returned anyway, and the error of joining it gives the reason.
    """
    if workspace_id := await _oldest(send, name):
        return workspace_id
    if LOG_ID.fullmatch(name):
        return name
    # Slow to import, and most processes never create a workspace.
    from filelock import AsyncFileLock

    async with AsyncFileLock(state_dir / "creating.lock", timeout=LOCK_TIMEOUT_S):
        if workspace_id := await _oldest(send, name):
            return workspace_id
        created = await send(CreateWorkspace(name, description, subscribe=False))
    # The lock is this machine's. If another made one at the same moment, both settle on the older.
    return await _oldest(send, name) or created.workspace_id


async def _oldest(send: _Send, name: str) -> str | None:
    cursor = None
    while True:
        page = await send(ListWorkspaces(cursor=cursor))
        for each in page.workspaces:
            if name in (each.name, each.id):
                return each.id
        if (cursor := page.next_cursor) is None:
            return None
