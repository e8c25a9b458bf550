"""`thoughtbox setup`."""

import argparse
import contextlib
import difflib
import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from tomlkit.exceptions import TOMLKitError

from thoughtbox_cli.failure import Failure, Misuse
from thoughtbox_cli.hosts.checkouts import checkout_of, ignored_by_git, list_files, main_checkout, unique_name
from thoughtbox_cli.hosts.config_files import ConfigFile
from thoughtbox_cli.hosts.json_parts import JsonServer
from thoughtbox_cli.hosts.known_hosts import HOSTS, Files, Host
from thoughtbox_cli.hosts.parts import Launch
from thoughtbox_cli.hosts.toml_parts import TomlServer
from thoughtbox_cli.terminal import inline
from thoughtbox_protocol.limits import MAX_NAME_CHARS


class Change(NamedTuple):
    name: str
    file: ConfigFile
    text: str


def run(arguments: argparse.Namespace) -> None:
    host, here = HOSTS[arguments.host], Path.cwd().resolve()
    checkout = checkout_of(here)
    if checkout == Path.home().resolve() and not arguments.remove:
        raise Failure(
            f"{checkout} is your home folder, where these files would apply to every project. "
            "Run setup in a project's own repository."
        )
    launch = None if arguments.remove else Launch(_program(), _workspace(arguments.workspace, host, checkout))
    # All are worked out first, so that one unreadable file leaves every file as it was.
    files = files_of(host, checkout, here)
    changes = changes_for(files, checkout, launch)
    for change in changes:
        if arguments.dry_run:
            _show(change)
        else:
            _make(change, checkout, here)
    if launch and not arguments.dry_run:
        _say_what_next(host, launch, is_new=bool(changes))
        _say_how_to_share(launch, checkout, here, files)
    elif not changes:
        print("There is nothing to change.")


def files_of(host: Host, checkout: Path, start: Path) -> Files:
    """The host's files, by their paths in the checkout.

    Those that it reads only where it starts are repeated in `start`, and in each subfolder set up before.
    """
    files = dict(host.files)
    for name in host.not_inherited:
        parts = host.files[name]
        for copy in list_files(checkout, "--cached", "--others", "--", f"*/{name}"):
            with contextlib.suppress(Failure):
                if changes_for({copy: parts}, checkout, None):
                    files[copy] = parts
        files[(start / name).relative_to(checkout).as_posix()] = parts
    return files


def changes_for(files: Files, checkout: Path, launch: Launch | None) -> list[Change]:
    """With no `launch`, the changes that take the set-up out."""
    changes = []
    for name, parts in files.items():
        file = ConfigFile(checkout / name)
        text = file.text
        try:
            for part in parts if launch else reversed(parts):
                text = part.put_in(text, launch) if launch else part.take_out(text)
        except (ValueError, TOMLKitError, RecursionError) as error:
            raise Failure(f"cannot edit {name}: {error}. Put that right, and try again.") from None
        if text != file.text:
            changes.append(Change(name, file, text))
    return changes


def launch_of(host: Host, checkout: Path) -> Launch | None:
    """The command and workspace in the host's server entry. None if it has none, or the file cannot be read."""
    name, (server, *_) = next(iter(host.files.items()))
    assert isinstance(server, JsonServer | TomlServer)
    with contextlib.suppress(Failure, ValueError, TOMLKitError, RecursionError):
        return server.launch_in(ConfigFile(checkout / name).text)
    return None


def warning_if_ignored(checkout: Path, here: Path, files: Files) -> tuple[str, str] | None:
    """If git ignores some of the files: that fact, and the way out."""
    names = [_from(here, checkout / each) for each in ignored_by_git(checkout, files)]
    if not names:
        return None
    return (
        f"Git ignores {', '.join(names)}, so new worktrees and clones will not be set up.",
        "Run setup in each of those, or commit the files if you keep no secret in them: "
        f"git add -f {shlex.join(names)}",
    )


def _from(here: Path, path: Path) -> str:
    return Path(os.path.relpath(path, here)).as_posix()


def _workspace(given: str | None, host: Host, checkout: Path) -> str:
    if given is not None:
        # Hosts expand $NAME in a server's arguments.
        if not (given.strip() and given.isprintable() and len(given) <= MAX_NAME_CHARS) or "$" in given:
            raise Misuse(
                f"--workspace needs a name of 1 to {MAX_NAME_CHARS} printable characters, with no $."
            )
        return given
    main = main_checkout(checkout)
    launches = (launch_of(each, folder) for folder in (checkout, main) for each in (host, *HOSTS.values()))
    return next((each.workspace for each in launches if each), unique_name(main))


def _program() -> tuple[str, ...]:
    """The bare name if that finds this installation, because the files are meant to be committed."""
    found, installed = (
        shutil.which("thoughtbox"),
        shutil.which("thoughtbox", path=sysconfig.get_path("scripts")),
    )
    if found and Path(found).resolve() in {Path(each).resolve() for each in (installed, sys.argv[0]) if each}:
        return ("thoughtbox",)
    return (installed,) if installed else (sys.executable, "-P", "-m", "thoughtbox_cli")


def _show(change: Change) -> None:
    before, after = change.file.text.splitlines(), change.text.splitlines()
    for line in difflib.unified_diff(before, after, change.name, change.name, lineterm=""):
        print(inline(line.expandtabs(), {"+": "green", "-": "red"}.get(line[0])))


def _make(change: Change, checkout: Path, here: Path) -> None:
    verb = "Updated" if change.file.path.exists() else "Created"
    change.file.write(change.text)
    print(inline(f"{verb if change.file.path.exists() else 'Removed'} {_from(here, change.file.path)}"))
    for folder in Path(change.name).parents[:-1]:
        if not here.is_relative_to(checkout / folder):
            with contextlib.suppress(OSError):
                (checkout / folder).rmdir()


def _say_what_next(host: Host, launch: Launch, *, is_new: bool) -> None:
    state = "is set up" if is_new else "was set up already"
    print(inline(f"{host.title} {state}. Its agents join the workspace {launch.workspace}."))
    print(host.next_step)
    if host.not_inherited:
        print(
            "It reads its settings from the folder it starts in, so run setup in any other that you start it in."
        )


def _say_how_to_share(launch: Launch, checkout: Path, here: Path, files: Files) -> None:
    if warning := warning_if_ignored(checkout, here, files):
        print(*map(inline, warning), sep="\n")
    elif launch.program == ("thoughtbox",):
        print("Commit these files, and every worktree and clone joins the same workspace.")
    if launch.program != ("thoughtbox",):
        print(
            "thoughtbox is not on PATH, so the files name its path on this machine. To share them, put it on"
        )
        print("PATH and run setup again.")
