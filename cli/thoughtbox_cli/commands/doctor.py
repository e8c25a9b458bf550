"""`thoughtbox doctor`. It changes nothing: it starts no server and registers nobody."""

import argparse
import os
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

from thoughtbox_cli import exit_codes
from thoughtbox_cli.commands.setup import changes_for, files_of, launch_of, warning_if_ignored
from thoughtbox_cli.environment import server_urls, state_dir, variable
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.hosts.agent_state import IDENTITY, ORIGIN, UNBRIEFED, live_states
from thoughtbox_cli.hosts.builds import FIRST_RELEASE, is_older
from thoughtbox_cli.hosts.checkouts import checkout_of, main_checkout
from thoughtbox_cli.hosts.config_files import ConfigFile
from thoughtbox_cli.hosts.jsonc import Document
from thoughtbox_cli.hosts.known_hosts import CODEX_DAEMON, HOSTS
from thoughtbox_cli.hosts.local_server import LocalServer
from thoughtbox_cli.hosts.parts import Launch, Part
from thoughtbox_cli.hosts.posting import NoAnswer, post
from thoughtbox_cli.hosts.toml_parts import TomlFeatureOff, TomlSetting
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
                faults = list(_faults_of(name, launches[name], checkout))
                if all(each.verdict != "wrong" for each in faults):
                    yield Finding(
                        "ok", f"{host.title} is set up, for the workspace {launches[name].workspace}."
                    )
                yield from faults
            elif changes_for(host.files, checkout, None):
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
    here = Path.cwd().resolve()
    files = files_of(host, checkout, here)
    for change in changes_for(files, checkout, launch):
        if _has_every_part(change.file.text, files[change.name]):
            yield Finding("note", f"{change.name} differs from what this version of setup writes.", again)
        elif change.name in host.files:
            yield Finding("wrong", f"{change.name} lacks some of what {host.title} needs.", again)
        else:
            yield Finding(
                "wrong",
                f"{host.title} reads its settings from the folder it starts in, and {change.name} lacks ours.",
                f"Start it in {checkout}, or run here: thoughtbox setup {name}",
            )
    if warning := warning_if_ignored(checkout, here, files):
        yield Finding("note", *warning)
    for path in files:
        if ConfigFile(checkout / path).encoding not in ("utf-8", "utf-8-sig"):
            yield Finding("wrong", f"{path} is not UTF-8, which hosts expect.", "Save it as UTF-8.")
    if name == "claude":
        yield from _claude_overrides(here)
    if name == "codex" and not _codex_trusts(checkout):
        yield Finding("note", "Codex ignores a project's files until it trusts the folder.", host.next_step)
    if name == "codex" and not _is_codex_daemon_off(checkout):
        yield Finding(
            "note",
            "Codex's daemon makes the interactive sessions in this checkout one agent.",
            f"Set {CODEX_DAEMON} = false under [features] in .codex/config.toml.",
        )


def _has_every_part(text: str, parts: Sequence[Part]) -> bool:
    """Settings don't count, since the user's own value stands in for ours."""
    return all(
        isinstance(part, TomlSetting | TomlFeatureOff) or part.take_out(text) != text for part in parts
    )


def _is_codex_daemon_off(checkout: Path) -> bool:
    features = tomllib.loads(ConfigFile(checkout / ".codex/config.toml").text).get("features")
    return isinstance(features, dict) and features.get(CODEX_DAEMON) is False


def _claude_overrides(folder: Path) -> Iterator[Finding]:
    for path in (".claude/settings.json", ".claude/settings.local.json"):
        try:
            settings = Document(ConfigFile(folder / path).text)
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
    try:
        if local:
            local.check_port()
    except Failure as failure:
        yield Finding("wrong", f"No server can start: {failure}")
        return
    if local and local.is_outdated():
        yield Finding(
            "wrong",
            f"The server on port {local.port} still runs the code from before an upgrade.",
            "The next agent to start replaces it. To do so now, run: thoughtbox stop",
        )
        return
    for url in server_urls():
        yield from _node(url)


def _node(url: str) -> Iterator[Finding]:
    try:
        theirs = str(post([url], None, "hello").get("version") or FIRST_RELEASE.version)
    except NoAnswer as failure:
        yield Finding(
            "wrong", f"No server can be used at {url}: {failure}.", "Start it, or check THOUGHTBOX_URL."
        )
        return
    yield _credentials(url)
    if theirs != (ours := version("thoughtbox")):
        fix = "Upgrade the server, and restart it." if is_older(theirs, ours) else "Upgrade thoughtbox here."
        yield Finding("note", f"The server at {url} runs version {theirs}, and this is {ours}.", fix)


def _credentials(url: str) -> Finding:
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
            if state.read(UNBRIEFED):
                yield Finding(
                    "note",
                    f"No hook has reached {name} since it started or was compacted.",
                    "If it has used a tool since, check that its host runs our hooks, and with no wrapper script.",
                )
        except NoAnswer as failure:
            fix = "Have it call whoami, whose error says why."
            yield Finding("wrong", f"An agent is running here, and its hooks are silent: {failure}.", fix)
