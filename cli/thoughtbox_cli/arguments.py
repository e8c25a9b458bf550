"""The commands and their flags. To start fast, a command imports what it needs only when it runs."""

import argparse
import importlib
import keyword
from typing import Any

from thoughtbox_cli.commands import demo, serve
from thoughtbox_cli.hosts import HOST_NAMES
from thoughtbox_cli.judge_flags import add_judge_flags

_WORKSPACE = "a workspace's name, its id, or the start of its id"


def add_commands(commands: Any) -> None:
    serve.add_to(commands)
    demo.add_to(commands)
    _add_team_commands(commands)
    _add_access_commands(commands)
    _add_host_commands(commands)


def _add_team_commands(commands: Any) -> None:
    _add_for_server(commands, "workspaces", "list the workspaces")
    _add_for_workspace(commands, "status", "show who is doing what, and what needs attention")

    tail = _add_for_workspace(commands, "tail", "follow a workspace's events live")
    start = tail.add_mutually_exclusive_group()
    start.add_argument(
        "--since",
        metavar="WHEN",
        help="start after this event number (0 for all), age (90s, 10m, 2h, 1d) or time (2026-01-01T10:00)",
    )
    start.add_argument(
        "-n", "--last", type=_count, default=10, metavar="N", help="start N events back (default 10)"
    )
    tail.add_argument("--no-follow", action="store_true", help="stop at the end of the log")

    conflicts = _add_for_workspace(commands, "conflicts", "list the open conflicts; exit with 3 if any")
    conflicts.add_argument("--all", action="store_true", help="list the settled ones too")

    search = _add_for_workspace(
        commands, "search", "find thoughts, messages, problems and claims, best first"
    )
    search.add_argument("query", metavar="QUERY", help="some words or a question, in quotes")
    search.add_argument("--kind", choices=("thought", "message", "problem", "claim"), help="only this kind")
    search.add_argument("--agent", metavar="HANDLE", help="only what this member wrote")
    search.add_argument("--branch", help="only this branch: its id or its start, such as a handle")
    search.add_argument(
        "-n", "--limit", type=_count, default=10, metavar="N", help="show N hits (default 10)"
    )

    diff = _add_for_server(commands, "diff", "compare two branches side by side")
    diff.add_argument("workspace", metavar="WORKSPACE", help=_WORKSPACE)
    diff.add_argument("branch_a", metavar="BRANCH", help="a branch's id or its start, such as a handle")
    diff.add_argument("branch_b", metavar="OTHER", nargs="?", default="main", help="another (default main)")
    diff.add_argument("--width", type=_count, metavar="N", help="columns, from 24 to 400")

    _add_for_workspace(commands, "timeline", "show every thought, in the order written")
    _add_for_workspace(commands, "report", "write what was agreed, ruled out and left open, as Markdown")
    verify = _add_for_server(commands, "verify", "check a workspace or a file; exit with 3 if it is broken")
    verify.add_argument(
        "workspace",
        metavar="WORKSPACE|FILE",
        nargs="?",
        help=f"{_WORKSPACE}; or a file, which needs no server",
    )
    _add_data_commands(commands)

    call = _add_for_server(commands, "call", "call any operation, or list them")
    call.add_argument("operation", metavar="OPERATION", nargs="?", help="leave it out to list them all")
    call.add_argument(
        "args", metavar="ARGUMENT", nargs="*", help="name=value, a JSON object, or - to read one from input"
    )

    check = _add(commands, "check", "find the conflicts between files, with no server; exit with 3 if any")
    check.add_argument(
        "files", metavar="FILE", nargs="+", help="text, Markdown, JSON or JSON Lines; - for standard input"
    )
    check.add_argument(
        "--unmarked", action="store_true", help="also guess at sentences with no CLAIM:, which is less exact"
    )
    add_judge_flags(check, with_variables=False)
    check.add_argument(
        "--semantic", action="store_true", help="also ask a local model, which reads for meaning"
    )
    check.add_argument("--model", help="the NLI model for --semantic: a name on Hugging Face, or a folder")
    check.add_argument("--embedder", help="with --semantic, the model that finds the nearest claims")


def _add_data_commands(commands: Any) -> None:
    export = _add_for_workspace(commands, "export", "write a workspace to a file")
    export.add_argument("-o", "--output", default="-", metavar="FILE", help="default: standard output")

    load = _add_for_server(commands, "import", "bring in an exported workspace, or a session")
    load.add_argument(
        "file", metavar="FILE", help="an export, or a session's JSON or folder; - for standard input"
    )
    load.add_argument(
        "--trust-ids",
        action="store_true",
        help="take agents here that have its members' ids to be those members",
    )
    load.add_argument("--private", action="store_true", help="make a session a private workspace")

    backup = _add_for_server(commands, "backup", "copy a running server whole")
    backup.add_argument(
        "-o", "--output", metavar="FILE", help="- for standard output (default: a dated name, in this folder)"
    )

    restore = _add(commands, "restore", "put a backup into an empty store")
    restore.add_argument("file", metavar="FILE", help="a backup; - for standard input")
    store = restore.add_mutually_exclusive_group()
    store.add_argument("--data", metavar="DIR", help="the folder of a SQLite store (THOUGHTBOX_DATA_DIR)")
    store.add_argument("--redis", metavar="URL", help="a Redis database (THOUGHTBOX_REDIS_URL)")


def _add_access_commands(commands: Any) -> None:
    access = _add_for_server(commands, "access", "list the agents and viewers that have a token")
    access.add_argument("--all", action="store_true", help="list delegates and revoked ones too")

    grant = _add_for_server(commands, "grant", "make a token for a colleague, a screen or a bot")
    grant.add_argument("name", metavar="NAME", help="whose it is")
    scope = grant.add_mutually_exclusive_group()
    scope.add_argument("--view", metavar="WORKSPACE", help="it only reads, and only this workspace")
    scope.add_argument("--view-all", action="store_true", help="it only reads, in every workspace")


def _add_host_commands(commands: Any) -> None:
    setup = _add_plain(commands, "setup", "connect a coding agent's host to this repository's workspace")
    setup.add_argument("host", choices=HOST_NAMES)
    setup.add_argument("--workspace", metavar="NAME", help="by default, one named after the repository")
    setup.add_argument("--dry-run", action="store_true", help="show the changes, and write nothing")
    setup.add_argument("--remove", action="store_true", help="take out what setup put in")

    _add_plain(commands, "doctor", "say what is wrong with this repository's set-up, and how to fix it")

    mcp = _add_plain(commands, "mcp", "serve MCP on standard input and output; a host runs this")
    mcp.add_argument("--workspace", metavar="NAME", help="join this workspace, creating it if need be")
    mcp.add_argument("--project", metavar="DIR", help="the agent's checkout, if it is not the current folder")

    hook = _add_plain(commands, "hook", "answer a hook, whose event is on standard input; a host runs this")
    hook.add_argument(
        "--wake", action="store_true", help="wait for notices, then exit with 2 to wake the agent"
    )

    _add_plain(commands, "stop", "stop the local server that an agent started")


def _add_plain(commands: Any, name: str, about: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=about, description=f"{about[0].upper()}{about[1:]}."
    )
    module = f"thoughtbox_cli.commands.{name}{'_' * keyword.iskeyword(name)}"
    parser.set_defaults(run=lambda arguments: importlib.import_module(module).run(arguments))
    return parser


def _add(commands: Any, name: str, about: str) -> argparse.ArgumentParser:
    parser = _add_plain(commands, name, about)
    parser.set_defaults(intermixed=True)
    parser.add_argument("--json", action="store_true", help="print JSON, for a program to read")
    return parser


def _add_for_server(commands: Any, name: str, about: str) -> argparse.ArgumentParser:
    parser = _add(commands, name, about)
    parser.add_argument("--url", help="the server (THOUGHTBOX_URL; default http://127.0.0.1:1731)")
    parser.add_argument(
        "--admin", action="store_true", help="act as the admin, even if the environment names an agent"
    )
    return parser


def _add_for_workspace(commands: Any, name: str, about: str) -> argparse.ArgumentParser:
    parser = _add_for_server(commands, name, about)
    parser.add_argument(
        "workspace", metavar="WORKSPACE", nargs="?", help=f"{_WORKSPACE}; not needed if there is only one"
    )
    return parser


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a count; give a whole number, such as 40")
    return int(text)
