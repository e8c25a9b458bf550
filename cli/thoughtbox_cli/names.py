"""Resolving a name or an id prefix that a person typed to a workspace or a branch."""

from typing import NamedTuple

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.paging import read_all
from thoughtbox_client import Client

SHORT_ID_CHARS = 8


class Named(NamedTuple):
    id: str
    name: str

    def __str__(self) -> str:
        return f"{self.id}  {self.name}"


async def find_workspace(client: Client, typed: str | None, *, or_archived: bool = False) -> Named:
    workspaces = await _workspaces(client, or_archived)
    if not workspaces:
        raise Failure(
            "this server has no workspace yet. An agent makes one with create_workspace.", code="not_found"
        )
    if typed is None and len(workspaces) == 1:
        return workspaces[0]
    choices = list(map(str, workspaces))
    if typed is None:
        raise Failure("there are several workspaces. Name one:", code="ambiguous", choices=choices)
    if found := _match(workspaces, typed):
        return found
    raise Failure(f'no workspace is called "{typed}". Name one of these:', code="not_found", choices=choices)


async def workspace_id(client: Client, typed: str) -> str:
    """What matches nothing is left for the server to judge: a list may leave out a workspace."""
    found = _match(await _workspaces(client), typed)
    return found.id if found else typed


async def find_branches(client: Client, workspace: Named, *typed: str) -> list[str]:
    structure = await read_all(client, "get_structure", workspaceId=workspace.id)
    return [_match_branch(["main", *structure["branches"]], each) for each in typed]


async def _workspaces(client: Client, or_archived: bool = False) -> list[Named]:
    listed = await read_all(client, "list_workspaces", includeArchived=or_archived)
    return [Named(each["id"], each["name"]) for each in listed["workspaces"]]


def _match(workspaces: list[Named], typed: str) -> Named | None:
    by_id = [each for each in workspaces if typed and each.id.startswith(typed.lower())]
    if by_id and by_id[0].id == typed:
        return by_id[0]
    by_name = [each for each in workspaces if each.name == typed] or [
        each for each in workspaces if each.name.casefold() == typed.casefold()
    ]
    # A name such as "db" may start an id by chance. Eight characters do not, so neither reading wins.
    found = list(dict.fromkeys(by_name + by_id)) if len(typed) >= SHORT_ID_CHARS else by_name or by_id
    if len(found) > 1:
        raise Failure(
            f'"{typed}" could be {len(found)} workspaces. Give the id of one:',
            code="ambiguous",
            choices=list(map(str, found)),
        )
    return found[0] if found else None


def _match_branch(branches: list[str], typed: str) -> str:
    if typed in branches:
        return typed
    for start in (f"{typed}/", typed):
        found = [each for each in branches if each.casefold().startswith(start.casefold())]
        if len(found) == 1:
            return found[0]
        if found:
            raise Failure(
                f'"{typed}" could be {len(found)} branches. Name one:', code="ambiguous", choices=found
            )
    raise Failure(f'no branch starts with "{typed}". Name one of these:', code="not_found", choices=branches)
