"""A checkout is one working folder of a repository: the main one, or a worktree."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

_NAME_CHARS = 40


def checkout_of(folder: Path) -> Path:
    """The checkout that holds the folder, or the folder itself if it is in no repository."""
    folder = folder.resolve()
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def main_checkout(checkout: Path) -> Path:
    """The repository's main checkout, given any of its worktrees."""
    try:
        own = _own_git_folder(checkout)
        common = (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
    except OSError:
        return checkout
    return common.parent if common.name == ".git" else common


def fingerprint_of(checkout: Path) -> str:
    """What stays the same when a checkout is renamed, found without writing in it. Empty if it is gone.

    A deleted folder's inode is soon used again, so the time of a file that git writes only once is added.
    """
    try:
        inode = checkout.stat().st_ino
    except OSError:
        return ""
    try:
        git = checkout / ".git"
        written_once = git / "description" if git.is_dir() else _own_git_folder(checkout) / "commondir"
        return f"{inode}-{written_once.stat().st_mtime_ns}"
    except OSError:
        return str(inode)


def ignored_by_git(checkout: Path, names: Iterable[str]) -> list[str]:
    """Those of the files that git ignores and does not track."""
    return list_files(checkout, "--others", "--ignored", "--", *(f":(literal){each}" for each in names))


def list_files(checkout: Path, *arguments: str) -> list[str]:
    """What `git ls-files` prints. Nothing, if there is no repository or no git."""
    command = ["git", "ls-files", "-z", "--exclude-standard", *arguments]
    try:
        listed = subprocess.run(command, cwd=checkout, capture_output=True).stdout
    except OSError:
        return []
    return [os.fsdecode(each) for each in listed.split(b"\0") if each]


def _own_git_folder(worktree: Path) -> Path:
    return worktree / os.fsdecode((worktree / ".git").read_bytes()).removeprefix("gitdir:").strip()


def label_of(folder: Path) -> str:
    return re.sub(r"[^a-z0-9]+", "-", folder.name.lower())[:_NAME_CHARS].strip("-") or "project"


def unique_name(folder: Path, salt: str = "") -> str:
    """The folder's name and a hash of its path, since two projects may have folders of one name."""
    return f"{label_of(folder)}-{hashlib.sha256(salt.encode() + os.fsencode(folder)).hexdigest()[:8]}"
