"""Joining a workspace by its name, so that nobody copies an id."""

from filelock import AsyncFileLock

from thoughtbox_client.client import Client
from thoughtbox_client.tokens import default_state_dir
from thoughtbox_protocol.fields import LOG_ID

LOCK_TIMEOUT_S = 30

_DESCRIPTION = "The agents of one repository"


async def join_by_name(client: Client, name: str) -> str:
    """Join the oldest workspace of that name, creating it if there is none, and return its id.

    An id is never used as a new workspace's name. The listing leaves out private and archived workspaces, so the
    join is tried anyway, and its error gives the reason.
    """
    workspace_id = await _oldest(client, name) or (
        name if LOG_ID.fullmatch(name) else await _create(client, name)
    )
    await client.join_workspace(workspace_id, subscribe=False)
    return workspace_id


async def _create(client: Client, name: str) -> str:
    async with AsyncFileLock(default_state_dir() / "creating.lock", timeout=LOCK_TIMEOUT_S):
        if workspace_id := await _oldest(client, name):
            return workspace_id
        created = await client.create_workspace(name, _DESCRIPTION, subscribe=False)
    # The lock is this machine's. If another made one at the same moment, both settle on the older.
    return await _oldest(client, name) or created.workspace_id


async def _oldest(client: Client, name: str) -> str | None:
    cursor = None
    while True:
        page = await client.list_workspaces(cursor=cursor)
        for each in page.workspaces:
            if name in (each.name, each.id):
                return each.id
        if (cursor := page.next_cursor) is None:
            return None
