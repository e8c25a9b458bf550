"""`thoughtbox status`."""

import argparse
from collections import Counter

import msgspec

from thoughtbox_cli.names import SHORT_ID_CHARS, find_workspace
from thoughtbox_cli.narrator import clashing_files
from thoughtbox_cli.paging import Fields, read_all
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import Cell, counted, indented, inline, print_json, styled, table
from thoughtbox_client import Client
from thoughtbox_protocol import Clash
from thoughtbox_reasoning.bylines import PERSON, byline, mention, quoted

MAX_NAME_CHARS = 30

_UNFINISHED = ("in-progress", "open")
_WAITS = {
    "review": "review",
    "review again": "review again",
    "merge": "merge",
    "lease": "owner silent",
}
_PENDING = ("open", "reviewing")


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> None:
    workspace = await find_workspace(client, arguments.workspace)
    status = await read_all(client, "workspace_status", workspaceId=workspace.id)
    for listed in ("problems", "proposals", "conflicts", "clashes"):
        filters = {"status": "open"} if listed == "conflicts" else {}
        found = await read_all(client, f"list_{listed}", workspaceId=workspace.id, **filters)
        status[listed] = found[listed]
    status["questions"] = (await read_all(client, "list_questions", workspaceId=workspace.id))["questions"]
    status["attention"] = (await read_all(client, "needs_attention", workspaceId=workspace.id))["items"]
    if arguments.json:
        print_json(status)
        return
    print(inline(workspace.name, "bold"), inline(f" {workspace.id}  at event {status['seq']}", "dim"))
    if description := status["workspace"]["description"]:
        print(indented(" ".join(description.split()), 2))
    names = {each["agentId"]: mention(each["handle"]) for each in status["agents"]}
    _show_questions(status["questions"])
    _show_conflicts(status["conflicts"])
    _show_clashes(status["clashes"])
    _show_waiting(status["attention"])
    _show_agents(status["agents"], {each["id"]: each["title"] for each in status["problems"]})
    _show_problems(status["problems"], names)
    _show_proposals(status["proposals"], names)


def _show_questions(questions: list[Fields]) -> None:
    if questions:
        print(f"\n{styled(counted(len(questions), 'question') + ' for you', 'yellow')}")
    for each in questions:
        print(
            indented(f"{mention(each['handle'])} asks ({each['questionId']}): {quoted(each['question'])}", 2)
        )
    if questions:
        print(
            inline(
                "  Answer on the dashboard, or with: thoughtbox call answer workspace=NAME questionId=ID content=TEXT",
                "dim",
            )
        )


def _show_waiting(attention: list[Fields]) -> None:
    """The rest of what needs a person, beside the questions, conflicts and clashes."""
    rows: list[list[Cell]] = [
        [
            (_WAITS[each.get("status") or "lease"], "yellow"),
            each["text"],
            (mention(each["handles"][0]), "dim"),
        ]
        for each in attention
        if each["kind"] in ("proposal", "lease")
    ]
    if rows:
        _show("Waiting for you", rows)


def _show_conflicts(conflicts: list[Fields]) -> None:
    heading = counted(len(conflicts), "open conflict") if conflicts else "No open conflicts"
    print(f"\n{styled(heading, 'red' if conflicts else 'green')}")
    for conflict in conflicts:
        print(indented(f"{conflict['type']}: {' '.join(conflict['explanation'].split())}", 2))


def _show_clashes(clashes: list[Fields]) -> None:
    if clashes:
        print(f"\n{styled('Code that will not merge', 'red')}")
    for clash in msgspec.convert(clashes, list[Clash]):
        print(indented(clashing_files(clash), 2))


def _show_agents(agents: list[Fields], titles: dict[str, str]) -> None:
    online = sum(each["status"] == "online" for each in agents)
    rows: list[list[Cell]] = [
        [
            (mention(each["handle"]), "cyan"),
            (quoted(each["name"], MAX_NAME_CHARS), "dim"),
            each["role"],
            (each["status"], "green" if each["status"] == "online" else "dim"),
            titles.get(each.get("currentWork", ""), ""),
        ]
        for each in sorted(agents, key=lambda each: each["status"] != "online")
    ]
    _show(f"{counted(len(agents), 'agent')}, {online} online", rows)


def _show_problems(problems: list[Fields], names: dict[str, str]) -> None:
    unfinished = {each["id"] for each in problems if each["status"] in _UNFINISHED}
    rows: list[list[Cell]] = [
        [
            (each["id"][:SHORT_ID_CHARS], "dim"),
            ("blocked", "yellow") if unfinished.intersection(each.get("dependsOn", ())) else status,
            each["title"],
            _name(each.get("assignedTo", ""), names),
        ]
        for status in _UNFINISHED
        for each in problems
        if each["status"] == status
    ]
    tally = Counter(each["status"] for each in problems)
    by_status = "".join(f", {number} {status}" for status, number in sorted(tally.items()))
    _show(counted(len(problems), "problem") + by_status, rows)


def _show_proposals(proposals: list[Fields], names: dict[str, str]) -> None:
    rows: list[list[Cell]] = [
        [
            (each["id"][:SHORT_ID_CHARS], "dim"),
            each["title"],
            _name(each["createdBy"], names, each.get("author")),
            _verdicts(each["reviews"]) or ("needs a review", "yellow"),
        ]
        for each in proposals
        if each["status"] in _PENDING
    ]
    _show(f"{counted(len(rows), 'proposal')} waiting", rows)


def _verdicts(reviews: list[Fields]) -> str:
    latest = {each["reviewerId"]: each["verdict"] for each in reviews if each["verdict"] != "comment"}
    return ", ".join(f"{number} {verdict}" for verdict, number in Counter(latest.values()).items())


def _name(agent_id: str, names: dict[str, str], author: str | None = None) -> Cell:
    return names.get(agent_id) or author or (agent_id and _not_a_member(agent_id)), "cyan"


def _not_a_member(agent_id: str) -> str:
    name = agent_id.removeprefix("admin:")
    return byline("an agent" if name == agent_id else PERSON, name)


def _show(heading: str, rows: list[list[Cell]]) -> None:
    print(f"\n{inline(heading, 'bold')}")
    if rows:
        print(table(rows, indent=2))
