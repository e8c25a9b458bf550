"""Installing the peers outside the project's dependencies, and noting which were used or left out."""

import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from filelock import FileLock

from tests.support.programs import INSTALL_TIMEOUT_S, TOOLS, find_program

versions = {}
_left_out = {}


class Missing(Exception):
    def __init__(self, name, reason):
        _left_out[name] = reason


def notes():
    used = ", ".join(f"{name} {version}" for name, version in versions.items())
    missing = [f"Left out {name}: {why}" for name, why in _left_out.items() if name not in versions]
    return [f"Beside {used}."] * bool(used) + missing


def available(stack, *starters):
    """The systems that could be installed, started."""
    started = []
    for start in starters:
        with suppress(Missing):
            started.append(start(stack))
    return started


def program(peer, name, **packages):
    try:
        return find_program(name, **packages)
    except (pytest.skip.Exception, pytest.fail.Exception) as outcome:
        raise Missing(peer, outcome.msg) from None


def package(peer, version, command):
    """The folder into which `command(folder)` has installed that version."""
    folder = TOOLS / f"{peer}-{version}".lower().replace(" ", "-")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "installed").exists():
            if peer in _left_out:
                raise Missing(peer, _left_out[peer])
            try:
                subprocess.run(command(folder), capture_output=True, timeout=INSTALL_TIMEOUT_S, check=True)
            except subprocess.SubprocessError as error:
                output = " ".join((error.stderr or b"").decode(errors="replace").split())
                raise Missing(peer, f"it could not be installed: {output[-300:] or error}") from None
            (folder / "installed").touch()
    versions[peer] = version
    return folder


def from_debian(suite, name):
    """The program `name` as another release of Debian builds it, unpacked and not installed; or None.

    It comes from the mirror that this system uses, and apt checks it against Debian's keys.
    """
    folder = TOOLS / f"{name}-{suite}"

    def unpacked():
        return shutil.which(name, path=f"{folder}/usr/sbin:{folder}/usr/bin")

    def run(*command):
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=INSTALL_TIMEOUT_S, check=True
        ).stdout

    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"), suppress(OSError, subprocess.SubprocessError, ValueError):
        if not unpacked():
            mirror, *_ = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
            (folder / "sources.list").write_text(f"deb {mirror} {suite} main\n")
            places = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists"}
            apt = [
                "apt-get",
                f"-oDir::Cache={folder}",
                *(f"-oDir::{k}={folder / v}" for k, v in places.items()),
            ]
            run(*apt, "update")
            run(*apt, "download", name)
            run("dpkg", "--extract", max(folder.glob("*.deb")), folder)
    return unpacked()


def from_pypi(peer, name, version):
    install = [sys.executable, "-m", "pip", "install", "--only-binary", ":all:", f"{name}=={version}"]
    return package(peer, version, lambda folder: [*install, "--target", folder])
