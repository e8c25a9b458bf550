"""The time from the hook after an edit to the teammate's notice of a clash, and the git processes while nobody acts.

Each worktree has a real bridge and uncommitted work, some of it in a file that all share, so every pair is merged.
"""

import argparse
import shutil
import statistics
import time

from benchmarks.measure import scratch_server
from tests.support.git import add_worktree, commit, edit, git, new_repository
from tests.support.hosts import Machine

FILES_PER_FOLDER = 50
SETTLE_S = 2


def build(folder, files, worktrees):
    main = new_repository(folder / "main")
    for number in range(files):
        file = main / f"package{number // FILES_PER_FOLDER}" / f"module{number}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"value = {number}\n" * 100)
    commit(main)
    folders = [add_worktree(main, f"agent{number}") for number in range(worktrees)]
    for number, each in enumerate(folders):
        edit(each, 1 + 3 * number, each.name, "other.py")
        (each / f"{each.name}.py").write_text("new = True\n")
    return folders


def count_git(machine):
    """Put a git on the machine's PATH that logs each run. Returns a function that counts them."""
    log, wrapper = machine.folder / "git.log", machine.folder / "bin/git"
    log.touch()
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\necho >> "{log}"\nexec "{shutil.which("git")}" "$@"\n')
    wrapper.chmod(0o755)
    machine.env["PATH"] = f"{wrapper.parent}:{machine.env['PATH']}"
    return lambda: log.stat().st_size


def time_one_clash(first, second):
    (ours, our_folder), (theirs, their_folder) = first, second
    edit(their_folder, 20, "theirs")
    theirs.context()
    time.sleep(0.5)
    edit(our_folder, 20, "ours")
    began = time.perf_counter()
    ours.context()
    notices = theirs.call("wait", timeout=30)["notices"]
    elapsed_s = time.perf_counter() - began
    assert [each["reason"] for each in notices] == ["clash"], notices
    for host, folder in (first, second):
        git(folder, "restore", "app.py")
        host.context()
    while ours.call("list_clashes")["clashes"]:
        time.sleep(0.2)
    return elapsed_s


def main(files, worktrees, rounds, idle):
    with scratch_server() as server, Machine(server.folder, server.url) as machine:
        folders, git_runs = build(server.folder, files, worktrees), count_git(machine)
        agents = [(machine.host(each), each) for each in folders]
        for host, _ in agents:
            host.call("whoami")
            host.context()
        times = [time_one_clash(agents[n % worktrees], agents[(n + 1) % worktrees]) for n in range(rounds)]
        print(
            f"From hook to notice, {worktrees} worktrees of {files} files: median {statistics.median(times):.2f} s "
            f"({min(times):.2f} to {max(times):.2f}; limit 3 s)"
        )
        time.sleep(SETTLE_S)
        before = git_runs()
        time.sleep(idle)
        print(f"Git processes: {before} while agents acted, {git_runs() - before} in {idle} idle s (limit 0)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--worktrees", type=int, default=8, choices=range(2, 14))
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--idle", type=int, default=5, help="seconds")
    main(**vars(parser.parse_args()))
