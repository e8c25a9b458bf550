"""Real git repositories, with none of the developer's configuration."""

import os
import subprocess

LINES = [f"line {number}" for number in range(1, 41)]


def git(folder, *arguments, check=True):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@invalid", *arguments]
    return subprocess.run(
        command, cwd=folder, env=env, check=check, capture_output=True, text=True
    ).stdout.strip()


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Work")


def new_repository(folder, *flags):
    """With app.py and other.py, of 40 lines each."""
    folder.mkdir(exist_ok=True)
    git(folder, "init", "--initial-branch=main", *flags)
    for name in ("app.py", "other.py"):
        (folder / name).write_text("".join(f"{each}\n" for each in LINES))
    commit(folder)
    return folder


def add_worktree(repository, name, start="HEAD"):
    git(repository, "worktree", "add", "-b", name, str(repository.parent / name), start)
    return repository.parent / name


def edit(folder, number, text, name="app.py"):
    lines = (folder / name).read_text().split("\n")
    lines[number - 1] = text
    (folder / name).write_text("\n".join(lines))
