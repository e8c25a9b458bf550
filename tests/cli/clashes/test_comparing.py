"""Snapshots and trial merges, on real repositories and with no server."""

import json
import os
import shutil

import pytest

from tests.support.git import add_worktree, commit, edit, git, new_repository
from thoughtbox_cli.clashes.comparing import Comparer
from thoughtbox_cli.clashes.git import head_of
from thoughtbox_cli.clashes.snapshots import MAX_FILE_BYTES
from thoughtbox_cli.hosts.hunks import MAX_HUNK_BYTES, cut_short, hunk_for


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    monkeypatch.setenv("THOUGHTBOX_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)


@pytest.fixture
def main(tmp_path):
    return new_repository(tmp_path / "My App")


@pytest.fixture
def ann(main):
    return add_worktree(main, "ann")


@pytest.fixture
def bob(main):
    return add_worktree(main, "bob")


def report(checkout, agent=None, workspace="w"):
    with Comparer(checkout).compare(workspace, agent or checkout.name) as found:
        return json.loads(json.dumps(found))


def clashing(ours, theirs):
    report(theirs)
    found = report(ours)
    assert found["compared"] == [theirs.name]
    return [(f["path"], f["lines"], f["theirLines"]) for each in found["clashes"] for f in each["files"]]


def hunk(reader):
    return hunk_for({"workspaceId": "w", "clash": {"agentIds": ["ann", "bob"]}}, reader)


@pytest.mark.parametrize("save", [lambda folder: None, lambda folder: git(folder, "add", "-A"), commit])
def test_the_same_lines_clash_and_are_numbered_in_each_copy(ann, bob, save):
    edit(ann, 20, "ann's")
    edit(bob, 20, "bob's\nand more")
    edit(bob, 2, "three\nnew\nlines")
    save(bob)

    assert clashing(ann, bob) == [("app.py", [[20, 20]], [[22, 23]])]
    assert (hunk("ann"), hunk("bob")) == ("app.py:22\nbob's\nand more", "app.py:20\nann's")


def test_edits_that_merge_raise_nothing(ann, bob):
    for folder, number in ((ann, 5), (bob, 30)):
        edit(folder, number, folder.name)
        edit(folder, 15, "the same on both sides")

    assert clashing(ann, bob) == []
    assert report(ann)["paths"] == ["app.py"]


def test_new_deleted_and_binary_files_clash(ann, bob):
    for folder in (ann, bob):
        (folder / "new é.py").write_text(f"shared\n{folder.name}\n")
        (folder / "logo.png").write_bytes(b"\0" + folder.name.encode())
    edit(ann, 3, "changed")
    (bob / "app.py").unlink()

    assert clashing(ann, bob) == [("app.py", [], []), ("logo.png", [], []), ("new é.py", [[2, 2]], [[2, 2]])]


def test_a_renamed_file_clashes_under_its_new_name(ann, bob):
    edit(ann, 7, "ann's")
    edit(bob, 7, "bob's")
    (bob / "app.py").rename(bob / "moved.py")

    assert clashing(ann, bob) == [("moved.py", [[7, 7]], [[7, 7]])]


def test_two_bases_do_not_clash_by_themselves(main):
    for branch in ("v1", "v2"):
        git(main, "switch", "-c", branch, "main")
        edit(main, 10, branch)
        commit(main)
    ann, bob = add_worktree(main, "ann", "v1"), add_worktree(main, "bob", "v2")
    assert clashing(ann, bob) == []

    edit(ann, 2, "ann's")
    edit(bob, 30, "bob's")
    assert clashing(ann, bob) == []

    edit(bob, 2, "bob's")
    assert clashing(ann, bob) == [("app.py", [[2, 2]], [[2, 2]])]


def test_commits_that_were_pulled_are_not_own_work(main, ann, bob):
    edit(ann, 10, "ann's")
    edit(bob, 1, "bob's", "other.py")
    commit(bob)
    edit(main, 10, "the user's")
    commit(main)
    git(bob, "rebase", "main")

    assert clashing(ann, bob) == []
    assert report(bob)["paths"] == ["other.py"]


def test_a_commit_in_the_main_checkout_counts_once_the_agent_has_begun(main, ann):
    report(main)
    for folder in (main, ann):
        edit(folder, 10, folder.name)
        commit(folder)

    assert clashing(ann, main) == [("app.py", [[10, 10]], [[10, 10]])]


def test_a_shared_checkout_and_another_workspace_raise_nothing(ann, bob):
    edit(ann, 1, "ann's")
    edit(bob, 1, "bob's")
    report(bob, workspace="another")
    report(ann, "second")

    assert report(ann) == {"workspaceId": "w", "paths": ["app.py"], "compared": ["second"], "clashes": []}


def test_a_clash_ends_with_the_teammates_worktree(ann, bob):
    edit(ann, 1, "ann's")
    edit(bob, 1, "bob's")
    assert clashing(ann, bob)
    shutil.rmtree(bob)

    assert (report(ann)["compared"], report(ann)["clashes"], hunk("ann")) == (["bob"], [], None)


def test_the_repository_is_not_written_and_nothing_that_it_configures_runs(tmp_path, main, ann, bob):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\ncat\n")
    program.chmod(0o755)
    for name in ("post-index-change", "reference-transaction", "pre-commit"):
        shutil.copy(program, main / ".git/hooks" / name)
    for name in ("filter.x.clean", "merge.x.driver", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        git(main, "config", name, str(program))
        git(main, "config", "--file", str(tmp_path / ".gitconfig"), name, str(program))
    for folder in (ann, bob):
        (folder / ".gitattributes").write_text("app.py merge=x diff=x\nother.py filter=x\n")
        edit(folder, 1, folder.name)
        edit(folder, 1, folder.name, "other.py")

    def contents():
        return {
            each: each.read_bytes() for top in (main, ann, bob) for each in top.rglob("*") if each.is_file()
        }

    before = contents()

    assert clashing(ann, bob) == [("app.py", [[1, 1]], [[1, 1]])]
    assert contents() == before
    assert not (tmp_path / "ran").exists()


def test_ignored_huge_and_special_files_and_other_repositories_are_left_out(tmp_path, main, ann, bob):
    (tmp_path / "ignore").write_text("by-user\n")
    (tmp_path / ".gitconfig").write_text(f"[core]\nexcludesFile = {tmp_path / 'ignore'}\n")
    (main / ".git/info/exclude").write_text("by-clone\n")
    for folder in (ann, bob):
        (folder / ".gitignore").write_text(".env\n")
        for name in (".env", "by-user", "by-clone"):
            (folder / name).write_text(folder.name)
        (folder / "huge").write_text(folder.name * MAX_FILE_BYTES)
        os.mkfifo(folder / "pipe")
        new_repository(folder / "vendored")
    git(ann, "add", "vendored")

    assert clashing(ann, bob) == []
    assert report(ann)["paths"] == [".gitignore"]


def test_a_rebase_under_way_is_not_compared(main, ann, bob):
    for folder in (main, bob):
        edit(folder, 1, folder.name)
        commit(folder)
    git(bob, "rebase", "main", check=False)

    assert report(bob) is None
    assert report(ann)["compared"] == []


def test_a_git_that_cannot_trial_merge_still_reports_the_paths(tmp_path, monkeypatch, ann, bob):
    for folder in (ann, bob):
        edit(folder, 1, folder.name)
    old = tmp_path / "git"
    old.write_text(
        f'#!/bin/sh\ncase "$*" in *merge-tree*) exit 129;; esac\nexec "{shutil.which("git")}" "$@"\n'
    )
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    report(bob)

    assert report(ann) == {"workspaceId": "w", "paths": ["app.py"], "compared": [], "clashes": []}


def test_a_repository_with_no_commit_reports_nothing(tmp_path):
    git(tmp_path, "init", "empty")

    assert (report(tmp_path / "empty"), head_of(tmp_path / "empty")) == (None, (None, None))


@pytest.mark.parametrize("kind", ["sha256", "shallow", "split index", "sparse", "crlf"])
def test_other_kinds_of_repository(tmp_path, kind):
    main = new_repository(tmp_path / "main", *(["--object-format=sha256"] if kind == "sha256" else []))
    (main / "deep").mkdir()
    (main / "deep/file").write_text("text\n")
    commit(main)
    if kind == "shallow":
        git(tmp_path, "clone", "--depth=1", main.as_uri(), "clone")
        main = tmp_path / "clone"
    git(main, "config", "core.autocrlf", str(kind == "crlf"))
    ann, bob = add_worktree(main, "ann"), add_worktree(main, "bob")
    for folder in (ann, bob):
        if kind == "split index":
            git(folder, "update-index", "--split-index")
        if kind == "sparse":
            git(folder, "sparse-checkout", "set", "--sparse-index", "elsewhere")
        file = folder / "app.py"
        file.write_bytes(file.read_bytes().replace(b"line 9", folder.name.encode()))

    assert clashing(ann, bob) == [("app.py", [[9, 9]], [[9, 9]])]
    assert report(ann)["paths"] == ["app.py"]


def test_the_head_is_read_from_loose_and_packed_refs(main, ann):
    head = git(main, "rev-parse", "HEAD")
    assert head_of(ann) == ("ann", head)
    git(main, "pack-refs", "--all")
    assert (head_of(ann), head_of(main)) == (("ann", head), ("main", head))
    git(ann, "switch", "--detach")
    assert head_of(ann) == (None, head)


def test_a_hunk_is_cut_to_its_size_when_quoted_and_shows_several_parts():
    cut = cut_short(["a.py:1\n" + "\x1b\udcff語" * 900, "b.py:2\nshort", "c.py:3\n" + "x" * 900, "d.py:4\n"])

    assert len(json.dumps(cut, ensure_ascii=False).encode()) < MAX_HUNK_BYTES + 20
    assert "b.py:2\nshort\nc.py:3\nxxx" in cut
