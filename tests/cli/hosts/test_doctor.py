import pytest

from tests.support.hosts import Machine


@pytest.fixture
def doctor(machine, repository):
    def run(exit_code, **env):
        done = machine.run("doctor", cwd=repository, env=env)
        assert (done.returncode, done.stderr) == (exit_code, ""), done.stdout
        return done.stdout

    return run


def test_it_leads_from_nothing_to_a_running_agent(doctor, machine, repository):
    assert "thoughtbox setup claude (or codex" in doctor(1)
    assert not (machine.folder / "state").exists()
    machine.run("setup", "claude", cwd=repository)
    assert "The first agent will start one" in doctor(0)
    machine.host(repository).call("whoami")
    assert "my-app-1 is running here" in doctor(0)


def test_it_names_each_fault_in_the_files(doctor, machine, repository):
    for host in ("claude", "gemini", "codex"):
        machine.run("setup", host, "--workspace", host, cwd=repository)
    (repository / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    (repository / ".codex/hooks.json").write_text("{")
    gemini = repository / ".gemini/settings.json"
    gemini.write_text(gemini.read_text().replace('"command": "', '"command": "/moved/', 1))
    said = doctor(1, THOUGHTBOX_URL="localhost")

    for fault in (
        ".claude/settings.json lacks",
        "turns all hooks off",
        "cannot edit .codex/hooks.json",
        "cannot be found",
        "different workspaces",
        "THOUGHTBOX_URL cannot be used",
    ):
        assert fault in said


def test_it_tells_a_missing_key_from_a_wrong_one(start_process, repository, tmp_path):
    machine = Machine(tmp_path, start_process("--key", "sesame").url)
    machine.run("setup", "cursor", cwd=repository)
    missing, wrong, right = [
        machine.run("doctor", cwd=repository, env={"THOUGHTBOX_KEY": key}) for key in ("", "barley", "sesame")
    ]

    assert "Set THOUGHTBOX_KEY" in missing.stdout
    assert "not this server's key" in wrong.stdout
    assert [each.returncode for each in (missing, wrong, right)] == [1, 1, 0]


def test_a_state_folder_that_cannot_be_made_is_named(doctor, machine):
    (machine.folder / "state").write_text("a file in the way")

    assert "tokens cannot be kept" in doctor(1)
    assert "No server is running" in machine.run("stop").stdout
