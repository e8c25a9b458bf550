"""Running git without changing the user's repository, and without running any program that it configures."""

import os
import re
import shutil
import subprocess
from pathlib import Path

TIMEOUT_S = 30
_OBJECT_ID = re.compile("[0-9a-f]{40,64}")
# All that is taken from the user's configuration: how files on disk stand for those in the index.
_COPIED_SETTINGS = (
    "core.autocrlf",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.longpaths",
    "core.precomposeunicode",
    "core.symlinks",
)
# A fixed author and date give the same files the same commit, so a comparison can be cached.
_SIGNATURE = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Thoughtbox"), ("EMAIL", "snapshot@invalid"), ("DATE", "@0 +0000"))
}


class GitError(Exception):
    pass


class Repository:
    """The user's repository, as seen from one checkout. Only commands that read no file's content run here."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout

    def run(self, *arguments: str, ok: tuple[int, ...] = (0,)) -> str:
        config = {name: value for name, value in os.environ.items() if name.startswith("GIT_CONFIG_")}
        command = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", *arguments)
        return _run(command, self.checkout, config, "", ok)

    def settings(self) -> dict[str, str]:
        entries = (each.partition("\n") for each in split(self.run("config", "--list", "-z")))
        return {name: value if has_value else "true" for name, has_value, value in entries}

    def is_switched_off(self) -> bool:
        return self.run("config", "--type=bool", "thoughtbox.clashes", ok=(0, 1)).strip() == "false"


class PrivateRepository:
    """A git folder of our own that borrows the user's objects.

    It has none of the user's configuration, which is where hooks, filters, merge drivers and remotes are defined.
    """

    def __init__(self, folder: Path, checkout: Path) -> None:
        self.folder = folder
        self.checkout = checkout
        self.common = git_folders(checkout)[1]
        self._settings = Repository(checkout).settings()
        if not (alternates := folder / "objects/info/alternates").exists():
            object_format = self._settings.get("extensions.objectformat", "sha1")
            init = ("init", "--bare", "--template=", f"--object-format={object_format}", str(folder))
            _run(init, folder.parent, _no_configuration(), "", (0,))
            alternates.write_bytes(os.fsencode(self.common / "objects") + b"\n")

    def run(self, *arguments: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> str:
        variables = {
            "GIT_DIR": str(self.folder),
            "GIT_WORK_TREE": str(self.checkout),
            "GIT_LITERAL_PATHSPECS": "1",
        }
        options = [f"{name}={self._settings[name]}" for name in _COPIED_SETTINGS if name in self._settings]
        command = (*(word for each in options for word in ("-c", each)), *arguments)
        return _run(command, self.checkout, variables | _no_configuration() | _SIGNATURE, stdin, ok)

    def copy_index(self) -> None:
        """With the user's index, git knows the unchanged files by their size and time, and reads none of them."""
        own = git_folders(self.checkout)[0]
        # A lock is left by a git that was killed with its bridge.
        for stale in (*self.folder.glob("*index*"), *self.folder.glob("shallow")):
            stale.unlink()
        for each in (*own.glob("index"), *own.glob("sharedindex.*"), *self.common.glob("shallow")):
            shutil.copy2(each, self.folder)
        attributes = self.folder / "info/attributes"
        attributes.parent.mkdir(exist_ok=True)
        attributes.write_bytes(os.fsencode(_text_of(self.common / "info/attributes")))


def git_folders(checkout: Path) -> tuple[Path, Path]:
    """The checkout's own git folder, and the one that all the repository's worktrees share."""
    own = checkout / ".git"
    if own.is_file():
        own = (checkout / _text_of(own).removeprefix("gitdir:").strip()).resolve()
    return own, (own / _text_of(own / "commondir")).resolve()


def head_of(checkout: Path) -> tuple[str | None, str | None]:
    """The branch and the commit. They are read from git's files, since a tool call must not wait for a process."""
    own, common = git_folders(checkout)
    head = _text_of(own / "HEAD")
    if not head.startswith("ref: "):
        return None, head if _OBJECT_ID.fullmatch(head) else None
    ref = head.removeprefix("ref: ")
    commit = _text_of(common / ref) or _packed_ref(common, ref)
    # There is none before the first commit, nor in the files of a repository that uses reftables.
    return (ref.removeprefix("refs/heads/"), commit) if _OBJECT_ID.fullmatch(commit) else (None, None)


def split(output: str) -> list[str]:
    """The entries that a command printed with `-z`."""
    return [each for each in output.split("\0") if each]


def _packed_ref(common: Path, ref: str) -> str:
    before, found, _ = f"{_text_of(common / 'packed-refs')}\n".partition(f" {ref}\n")
    return before.rpartition("\n")[2] if found else ""


def _text_of(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).strip()
    except OSError:
        return ""


def _no_configuration() -> dict[str, str]:
    # Not GIT_CONFIG_GLOBAL, which git before 2.32 does not know.
    return {"HOME": os.devnull, "XDG_CONFIG_HOME": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def _run(
    arguments: tuple[str, ...], folder: Path, variables: dict[str, str], stdin: str, ok: tuple[int, ...]
) -> str:
    # An inherited GIT_INDEX_FILE or GIT_OBJECT_DIRECTORY would send our writes to the user's repository.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"} | variables,
            input=stdin.encode(errors="surrogateescape"),
            capture_output=True,
            timeout=TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git did not run: {error}") from None
    if done.returncode not in ok:
        raise GitError(done.stderr.decode(errors="replace").strip())
    return done.stdout.decode(errors="surrogateescape")
