import shutil
import subprocess

import pytest

from thoughtbox_cli.environment import state_dir
from thoughtbox_cli.hosts.checkouts import unique_name
from thoughtbox_cli.hosts.identity_lock import hold_identity


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    monkeypatch.setenv("THOUGHTBOX_STATE_DIR", str(tmp_path / "state"))


def git(folder, *arguments):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def new_repository(folder):
    folder.mkdir()
    git(folder, "init")
    return folder


def identity_in(checkout):
    with hold_identity(checkout) as identity:
        return identity


def test_a_renamed_checkout_keeps_its_agents_and_a_new_one_at_its_old_path_gets_others(tmp_path):
    before = identity_in(old := new_repository(tmp_path / "app"))
    new = old.rename(tmp_path / "shop")

    assert identity_in(new) == before
    assert identity_in(new_repository(old)).agent_id != before.agent_id
    assert identity_in(shutil.copytree(new, tmp_path / "copy")).agent_id != before.agent_id
    assert identity_in(new) == before


def test_a_moved_worktree_keeps_its_agents_and_a_deleted_one_leaves_them_to_its_path(tmp_path):
    main = new_repository(tmp_path / "app")
    git(main, "commit", "--allow-empty", "-m", "First")
    git(main, "worktree", "add", "../one")
    before = identity_in(tmp_path / "one")
    git(main, "worktree", "move", "../one", "../two")
    assert identity_in(tmp_path / "two") == before

    git(main, "worktree", "remove", "../two")
    git(main, "worktree", "add", "../three")
    git(main, "worktree", "add", "../two")
    assert identity_in(tmp_path / "three").name == "three-1"
    assert identity_in(tmp_path / "two") == before


def test_a_state_folder_of_the_first_release_gives_the_ids_that_it_gave(repository):
    (slots := state_dir() / "slots").mkdir(parents=True)
    (slots / "installation").write_text("0123")

    assert identity_in(repository).agent_id == f"{unique_name(repository, b'0123'.hex())}-1"


def test_a_second_session_with_one_agent_id_is_another_agent(repository, monkeypatch):
    monkeypatch.setenv("THOUGHTBOX_AGENT_ID", "ada")
    with hold_identity(repository) as first:
        assert (first.agent_id, identity_in(repository).agent_id) == ("ada", "ada-session-2")
    assert identity_in(repository) == first
