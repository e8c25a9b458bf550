"""A checkout with its uncommitted work as a private commit, and which of its files are its own work."""

import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from thoughtbox_cli.clashes.git import PrivateRepository, Repository, git_folders, split

MAX_FILE_BYTES = 1_000_000
# More than this is a build's output that nobody has ignored yet.
MAX_NEW_FILES = 2000
MAX_COMMITS = 500

_UNDER_WAY = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG")
# The reflog's entries for a commit that was made here, as against one that was checked out or pulled.
_MADE_HERE = re.compile(
    r"\w+@\{(\d+)\} (\w+) (?:commit|cherry-pick|revert|am|[^:]*\((?:pick|reword|edit|squash|fixup|continue)\))"
)


class Snapshot(NamedTuple):
    """`base` is the commit before the checkout's own work, and `paths` are that work's files, newest first."""

    commit: str
    base: str
    paths: list[str]


def take_snapshot(private: PrivateRepository, since: float) -> Snapshot | None:
    """Commits made in the checkout from `since` on are its own work. None if it has no settled state to compare."""
    repository, own_folder = Repository(private.checkout), git_folders(private.checkout)[0]
    if any((own_folder / each).exists() for each in _UNDER_WAY):
        return None
    if not (head := repository.run("rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1)).strip()):
        return None
    private.copy_index()
    changed = split(private.run("diff-files", "--name-only", "--ignore-submodules", "-z"))
    new = split(repository.run("ls-files", "--others", "--exclude-standard", "-z"))
    new = sorted(new, key=lambda path: path.count("/"))[:MAX_NEW_FILES]
    if paths := _readable(private, changed + new):
        private.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_joined(paths))
    tree = private.run("write-tree").strip()
    commit = private.run("commit-tree", "-p", head, "-m", "Snapshot", tree).strip()
    own, base = _own_commits(repository, private, head, since)
    listing = ("--stdin", "--no-commit-id", "-r", "--name-only", "--ignore-submodules", "-z")
    touched = private.run("diff-tree", *listing, stdin="".join(f"{each}\n" for each in (commit, *own)))
    return Snapshot(commit, base, list(dict.fromkeys(split(touched))))


def _readable(private: PrivateRepository, paths: list[str]) -> list[str]:
    """Without its filter, such as Git LFS or git-crypt, a file is not what git would store, and may be secret."""
    paths = [each for each in paths if _is_small_or_gone(private.checkout, each)]
    if not paths:
        return []
    found = private.run("check-attr", "-z", "--stdin", "filter", stdin=_joined(paths)).split("\0")
    return [path for path, value in zip(paths, found[2::3], strict=True) if value in ("unspecified", "unset")]


def _is_small_or_gone(checkout: Path, path: str) -> bool:
    if path.endswith("/"):  # another repository
        return False
    try:
        status = os.lstat(checkout / path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    if stat.S_ISREG(status.st_mode):
        return status.st_size <= MAX_FILE_BYTES and os.access(checkout / path, os.R_OK)
    return stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode)


def _own_commits(
    repository: Repository, private: PrivateRepository, head: str, since: float
) -> tuple[list[str], str]:
    limit = f"--max-count={MAX_COMMITS}"
    reflog = repository.run(
        "log", "--walk-reflogs", limit, "--date=unix", "--format=%gd %H %gs", "HEAD", "--"
    )
    entries = filter(None, map(_MADE_HERE.match, reflog.split("\n")))
    if not (made_here := {each[2] for each in entries if int(each[1]) >= since}):
        return [], head
    history = private.run("rev-list", "--topo-order", "--no-merges", "--parents", limit, head)
    own = [ids for ids in map(str.split, history.splitlines()) if ids[0] in made_here and len(ids) > 1]
    return [ids[0] for ids in own], own[-1][1] if own else head


def _joined(paths: list[str]) -> str:
    return "".join(f"{each}\0" for each in paths)
