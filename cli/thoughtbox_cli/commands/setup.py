"""`thoughtbox setup`."""

import argparse
import contextlib
import difflib
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from tomlkit.exceptions import TOMLKitError

from thoughtbox_cli.failure import Failure, Misuse
from thoughtbox_cli.hosts.checkouts import checkout_of, main_checkout, unique_name
from thoughtbox_cli.hosts.config_files import ConfigFile
from thoughtbox_cli.hosts.json_parts import JsonServer
from thoughtbox_cli.hosts.known_hosts import HOSTS, Host
from thoughtbox_cli.hosts.parts import Launch
from thoughtbox_cli.hosts.toml_parts import TomlServer
from thoughtbox_cli.terminal import inline
from thoughtbox_protocol.limits import MAX_NAME_CHARS


class Change(NamedTuple):
    name: str
    file: ConfigFile
    text: str


def run(arguments: argparse.Namespace) -> None:
    host, checkout = HOSTS[arguments.host], checkout_of(Path.cwd())
    if checkout == Path.home().resolve() and not arguments.remove:
        raise Failure(
            f"{checkout} is your home folder, where these files would apply to every project. "
            "Run setup in a project's own repository."
        )
    launch = None if arguments.remove else Launch(_program(), _workspace(arguments.workspace, host, checkout))
    # All are worked out first, so that one unreadable file leaves every file as it was.
    changes = changes_for(host, checkout, launch)
    for change in changes:
        if arguments.dry_run:
            _show(change)
        else:
            _make(change, checkout)
    if launch and not arguments.dry_run:
        _say_what_next(host, launch, is_new=bool(changes))
    elif not changes:
        print("There is nothing to change.")


def changes_for(host: Host, checkout: Path, launch: Launch | None) -> list[Change]:
    """With no `launch`, the changes that take the set-up out."""
    changes = []
    for name, parts in host.files.items():
        file = ConfigFile(checkout / name)
        text = file.text
        try:
            for part in parts:
                text = part.put_in(text, launch) if launch else part.take_out(text)
        except (ValueError, TOMLKitError, RecursionError) as error:
            raise Failure(f"cannot edit {name}: {error}. Put that right, and try again.") from None
        if text != file.text:
            changes.append(Change(name, file, text))
    return changes


def launch_of(host: Host, checkout: Path) -> Launch | None:
    """How the host is set up to start us, if it is and its file can be read."""
    name, (server, *_) = next(iter(host.files.items()))
    assert isinstance(server, JsonServer | TomlServer)
    with contextlib.suppress(Failure, ValueError, TOMLKitError, RecursionError):
        return server.launch_in(ConfigFile(checkout / name).text)
    return None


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


def _make(change: Change, checkout: Path) -> None:
    verb = "Updated" if change.file.path.exists() else "Created"
    change.file.write(change.text)
    print(f"{verb if change.file.path.exists() else 'Removed'} {change.name}")
    for folder in Path(change.name).parents[:-1]:
        with contextlib.suppress(OSError):
            (checkout / folder).rmdir()


def _say_what_next(host: Host, launch: Launch, *, is_new: bool) -> None:
    state = "is set up" if is_new else "was set up already"
    print(inline(f"{host.title} {state}. Its agents join the workspace {launch.workspace}."))
    print(host.next_step)
    if launch.program == ("thoughtbox",):
        print("Commit these files, and every worktree and clone joins the same workspace.")
    else:
        print(
            "thoughtbox is not on PATH, so the files name its path on this machine. To share them, put it on"
        )
        print("PATH and run setup again.")
