"""`thoughtbox doctor`. It changes nothing: it starts no server and registers nobody."""

import argparse
import os
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from thoughtbox_cli import exit_codes
from thoughtbox_cli.commands.setup import changes_for, launch_of
from thoughtbox_cli.environment import server_urls, state_dir, variable
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.hosts.agent_state import IDENTITY, ORIGIN, live_states
from thoughtbox_cli.hosts.checkouts import checkout_of, main_checkout
from thoughtbox_cli.hosts.config_files import ConfigFile
from thoughtbox_cli.hosts.jsonc import Document
from thoughtbox_cli.hosts.known_hosts import HOSTS
from thoughtbox_cli.hosts.local_server import LocalServer
from thoughtbox_cli.hosts.parts import Launch
from thoughtbox_cli.hosts.posting import NoAnswer, post
from thoughtbox_cli.terminal import inline
from thoughtbox_client.addresses import socket_urls

_STYLES = {"ok": "green", "note": "yellow", "wrong": "red"}


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "wrong"]
    fact: str
    fix: str = ""


def run(arguments: argparse.Namespace) -> int:
    checkout = checkout_of(Path.cwd())
    findings = [*_hosts(checkout), *_state_folder(), *_server(), *_agents(checkout)]
    for verdict, fact, fix in findings:
        print(inline(verdict.ljust(5), _STYLES[verdict]), inline(fact))
        if fix:
            print(" " * 5, inline(fix))
    return exit_codes.FAILED if any(each.verdict == "wrong" for each in findings) else exit_codes.OK


def _hosts(checkout: Path) -> Iterator[Finding]:
    launches = {name: launch for name, host in HOSTS.items() if (launch := launch_of(host, checkout))}
    for name, host in HOSTS.items():
        try:
            if name in launches:
                yield from list(_faults_of(name, launches[name], checkout)) or [
                    Finding("ok", f"{host.title} is set up, for the workspace {launches[name].workspace}.")
                ]
            elif changes_for(host, checkout, None):
                yield Finding(
                    "wrong", f"{host.title} is only partly set up.", f"Run: thoughtbox setup {name}"
                )
        except Failure as failure:
            yield Finding("wrong", f"{host.title}: {failure}")
    if not launches:
        is_only_in_main = any(launch_of(host, main_checkout(checkout)) for host in HOSTS.values())
        commit = "Commit the main checkout's set-up and merge it here, or run" if is_only_in_main else "Run"
        first, *others = HOSTS
        fix = f"{commit}: thoughtbox setup {first} (or {', '.join(others)})"
        yield Finding("wrong", f"No host is set up in {checkout}.", fix)
    if len({each.workspace for each in launches.values()}) > 1:
        yield Finding(
            "wrong",
            "The hosts name different workspaces, so their agents will not meet.",
            "Run thoughtbox setup for each, with the same --workspace.",
        )


def _faults_of(name: str, launch: Launch, checkout: Path) -> Iterator[Finding]:
    host, again = HOSTS[name], f"Run: thoughtbox setup {name}"
    if shutil.which(launch.program[0]) is None:
        yield Finding(
            "wrong", f"{host.title} is told to run {launch.program[0]}, which cannot be found.", again
        )
    for change in changes_for(host, checkout, launch):
        yield Finding(
            "wrong", f"{change.name} lacks some of what {host.title} needs, or is out of date.", again
        )
    for path in host.files:
        if ConfigFile(checkout / path).encoding not in ("utf-8", "utf-8-sig"):
            yield Finding("wrong", f"{path} is not UTF-8, which hosts expect.", "Save it as UTF-8.")
    if name == "claude":
        yield from _claude_overrides(checkout)
    if name == "codex" and not _codex_trusts(checkout):
        yield Finding("note", "Codex ignores a project's files until it trusts the folder.", host.next_step)


def _claude_overrides(checkout: Path) -> Iterator[Finding]:
    for path in (".claude/settings.json", ".claude/settings.local.json"):
        try:
            settings = Document(ConfigFile(checkout / path).text)
            if settings.get(("disableAllHooks",)):
                yield Finding("wrong", f"{path} turns all hooks off.", "Remove disableAllHooks.")
            if "thoughtbox" in settings.items(("disabledMcpjsonServers",)):
                yield Finding(
                    "wrong", f"{path} turns our server off.", "Remove it from disabledMcpjsonServers."
                )
        except ValueError as error:
            yield Finding("wrong", f"{path} cannot be read: {error}.", "Put that right.")


def _codex_trusts(checkout: Path) -> bool:
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        projects = tomllib.loads(ConfigFile(config).text).get("projects", {})
        folders = (checkout, main_checkout(checkout))
        return any(projects.get(str(each), {}).get("trust_level") == "trusted" for each in folders)
    except (ValueError, AttributeError):
        return False


def _state_folder() -> Iterator[Finding]:
    folder = state_dir().absolute()
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        yield Finding("wrong", f"Agents' tokens cannot be kept in {folder}.", "Set THOUGHTBOX_STATE_DIR.")


def _server() -> Iterator[Finding]:
    try:
        socket_urls(None)
    except ValueError as error:
        yield Finding("wrong", "THOUGHTBOX_URL cannot be used.", str(error))
        return
    local = LocalServer.from_environment()
    if local and not local.is_listening():
        last_words = (
            local.log.read_text(errors="replace").strip().rpartition("\n")[2] if local.log.exists() else ""
        )
        if last_words.startswith("thoughtbox: "):
            yield Finding("wrong", "The local server failed at its last start.", last_words.partition(" ")[2])
        else:
            yield Finding("ok", f"No server is running on port {local.port}. The first agent will start one.")
        return
    yield from map(_node, server_urls())


def _node(url: str) -> Finding:
    try:
        post([url], None, "hello")
    except NoAnswer as failure:
        return Finding(
            "wrong", f"No server can be used at {url}: {failure}.", "Start it, or check THOUGHTBOX_URL."
        )
    secret = next((name for name in ("TOKEN", "KEY") if variable(name)), None)
    try:
        post([url], None, "hello", token=variable("TOKEN"), key=variable("KEY"))
        if secret is None:
            post([url], None, "list_workspaces", limit=1)
    except NoAnswer as failure:
        fix = (
            "Check THOUGHTBOX_TOKEN and THOUGHTBOX_KEY."
            if secret
            else "Set THOUGHTBOX_KEY to the server's key."
        )
        return Finding("wrong", f"The server at {url} refuses us: {failure}", fix)
    return Finding("ok", f"The server at {url} answers.")


def _agents(checkout: Path) -> Iterator[Finding]:
    for state in live_states():
        if state.read(ORIGIN, {}).get("checkout") != str(checkout):
            continue
        identity = state.read(IDENTITY)
        try:
            if identity is None:
                raise NoAnswer("it has not reached the server yet")
            name = post(identity["urls"], identity["token"], "hello")["name"]
            yield Finding("ok", f"{name} is running here, as {identity['agentId']}.")
        except NoAnswer as failure:
            fix = "Have it call whoami, whose error says why."
            yield Finding("wrong", f"An agent is running here, and its hooks are silent: {failure}.", fix)
