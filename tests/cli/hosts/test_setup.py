import codecs
import json
import subprocess
import tomllib

import pytest

from thoughtbox_cli.hosts import HOST_NAMES
from thoughtbox_cli.hosts.jsonc import Document
from thoughtbox_cli.hosts.known_hosts import HOSTS

THEIRS = {
    ".json": '{\n  // ours\n  "version": 1,\n  "mcpServers": {\n    "other": {"command": "x"}\n  },\n'
    '  "hooks": {\n    "Stop": [\n      {"hooks": [{"command": "say é"}]}\n    ]\n  }\n}\n',
    ".toml": '# ours\nmodel = "é"\n\n[mcp_servers.other]\ncommand = "x"\n\n# about it\n[tui]\ntheme = "dark"\n',
    ".md": "# Rules\n\nBe kind, é.\n",
    ".mdc": "No line break at the end",
}


def files_in(folder):
    return {str(each.relative_to(folder)): each.read_bytes() for each in folder.rglob("*") if each.is_file()}


@pytest.fixture
def setup(machine, repository):
    def run(*arguments, cwd=repository, **env):
        done = machine.run("setup", *arguments, cwd=cwd, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def workspace_in(file):
    args = json.loads(file.read_text())["mcpServers"]["thoughtbox"]["args"]
    return args[args.index("--workspace") + 1]


@pytest.mark.parametrize("host", HOST_NAMES)
def test_it_can_be_previewed_repeated_and_removed_and_writes_no_secret(host, setup, repository):
    assert "+++" in setup(host, "--dry-run")
    assert files_in(repository) == {}
    setup(host, THOUGHTBOX_KEY="s3cret", THOUGHTBOX_TOKEN="s3cret")
    written = files_in(repository)

    assert written.keys() == HOSTS[host].files.keys()
    assert not any(b"s3cret" in each for each in written.values())
    assert any(b"CLAIM:" in each and b"PREMISE:" in each for each in written.values())
    assert "already" in setup(host)
    assert files_in(repository) == written
    setup(host, "--remove")
    assert [each.name for each in repository.iterdir()] == [".git"]


@pytest.mark.parametrize("host", HOST_NAMES)
@pytest.mark.parametrize(("mark", "line_end"), [(b"", "\n"), (codecs.BOM_UTF8, "\r\n")])
def test_the_users_files_keep_all_they_had(host, mark, line_end, setup, repository):
    for name in HOSTS[host].files:
        (file := repository / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(mark + THEIRS[file.suffix].replace("\n", line_end).encode())
        file.chmod(0o640)
    before = files_in(repository)
    setup(host)

    for name, data in files_in(repository).items():
        assert data.startswith(mark)
        assert data != before[name]
        assert (repository / name).stat().st_mode & 0o777 == 0o640
        if name.endswith(".toml"):
            config = tomllib.loads(data.decode("utf-8-sig"))
            assert (config["mcp_servers"].keys(), config["tui"]) == (
                {"other", "thoughtbox"},
                {"theme": "dark"},
            )
        if name.endswith(".json"):
            assert data.count(b"\n") == data.count(line_end.encode())
            assert (
                Document(data.decode("utf-8-sig")).get(("hooks", "Stop", 0, "hooks", 0, "command")) == "say é"
            )
    setup(host, "--remove")
    assert files_in(repository) == before


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\nmodel = "m"\n',
        '[mcp_servers.other]\ncommand = "x"\n[tui]\na = 1\n[mcp_servers.other.env]\nA = "b"\n',
        '[mcp_servers]\nother = { command = "x" }\n',
    ],
)
def test_every_way_to_write_a_toml_table_is_merged_with(text, setup, repository):
    (file := repository / ".codex/config.toml").parent.mkdir()
    file.write_text(text)
    setup("codex")
    merged = tomllib.loads(file.read_text())
    setup("codex", "--remove")

    assert "mcp" in merged["mcp_servers"].pop("thoughtbox")["args"]
    assert merged.pop("mcp_optional_startup_grace_ms")
    assert merged.pop("features") == {"daemon_auto_start": False}
    assert merged == tomllib.loads(text) == tomllib.loads(file.read_text())


def test_a_new_workspace_replaces_the_old_and_keeps_the_users_additions(setup, repository):
    setup("gemini")
    file = repository / ".gemini/settings.json"
    file.write_text(file.read_text().replace('"trust": true', '"trust": false, "cwd": "."'))
    setup("gemini", "--workspace", 'it\'s "new"')
    setup("claude")

    settings = json.loads(file.read_text())
    assert workspace_in(file) == workspace_in(repository / ".mcp.json") == 'it\'s "new"'
    assert settings["mcpServers"]["thoughtbox"].items() >= {"trust": False, "cwd": "."}.items()
    assert len(settings["hooks"]["AfterTool"]) == 1


def test_two_repositories_of_one_name_get_two_workspaces(setup, repository, tmp_path):
    (namesake := tmp_path / "elsewhere" / repository.name).mkdir(parents=True)
    (inside := repository / "src").mkdir()
    setup("claude", cwd=inside)
    setup("claude", cwd=namesake)

    names = {workspace_in(each / ".mcp.json") for each in (repository, namesake)}
    assert [each.rpartition("-")[0] for each in names] == ["my-app", "my-app"]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        (".claude/settings.json", '{\n"hooks": }', "line 2"),
        (".claude/settings.json", '{"hooks": {"Stop": 3}}', "hooks.Stop is not a list"),
        (".mcp.json", '{"mcpServers": {"thoughtbox": {"url": "http://127.0.0.1:1/mcp"}}}', "by URL"),
    ],
)
def test_a_file_that_cannot_be_merged_stops_it_before_any_is_written(name, text, reason, machine, repository):
    (repository / ".claude").mkdir()
    (repository / name).write_text(text)
    done = machine.run("setup", "claude", cwd=repository)

    assert done.returncode == 1
    assert name in done.stderr
    assert reason in done.stderr
    assert files_in(repository) == {name: text.encode()}


def test_the_home_folder_is_no_project(machine):
    home = machine.folder / "home"
    (home / "notes").mkdir(parents=True)
    (home / ".git").mkdir()

    for folder in (home, home / "notes"):
        done = machine.run("setup", "claude", cwd=folder)
        assert (done.returncode, files_in(home)) == (1, {})
        assert "home folder" in done.stderr


@pytest.mark.parametrize(
    ("text", "is_off"),
    [
        ("", True),
        ("[features] # mine\nother = true\n\n[tui]\na = 1\n", True),
        ("features.other = true\n", True),
        ("[features.other]\na = 1\n", True),
        ("[features]\ndaemon_auto_start = true\n", False),
        ("features = { other = true }\n", False),
    ],
)
def test_codexs_daemon_is_turned_off_or_the_doctor_says_so(text, is_off, setup, machine, repository):
    (file := repository / ".codex/config.toml").parent.mkdir()
    file.write_text(f"# mine\n{text}")
    setup("codex")

    assert (tomllib.loads(file.read_text())["features"].get("daemon_auto_start") is False) == is_off
    assert ("daemon" not in machine.run("doctor", cwd=repository).stdout) == is_off
    setup("codex", "--remove")
    assert file.read_text() == f"# mine\n{text}"


@pytest.mark.parametrize("host", ["claude", "gemini", "cursor"])
def test_a_subfolder_gets_the_settings_that_a_host_reads_only_there(host, setup, machine, repository):
    subprocess.run(["git", "init", "-q"], cwd=repository, check=True)
    (package := repository / "packages/web").mkdir(parents=True)
    (package / "index.js").touch()
    before = files_in(repository)
    setup(host)
    doctor = machine.run("doctor", cwd=package)
    assert doctor.returncode == 1
    assert f"run here: thoughtbox setup {host}" in doctor.stdout

    setup(host, cwd=package)
    setup(host, "--workspace", "renamed")
    for name in HOSTS[host].not_inherited:
        assert (package / name).read_text() == (repository / name).read_text()
    assert machine.run("doctor", cwd=package).returncode == 0
    setup(host, "--remove")
    assert files_in(repository) == before


def test_files_that_git_ignores_are_named_with_a_command_that_adds_them(setup, machine, repository):
    subprocess.run(["git", "init", "-q"], cwd=repository, check=True)
    (repository / ".gitignore").write_text(".claude/\n")
    (inside := repository / "my src").mkdir()
    said = setup("claude", cwd=inside)
    (fact,) = [line for line in said.splitlines() if line.startswith("Git ignores")]

    assert ("../.claude/settings.json" in fact, ".mcp.json" in fact) == (True, False)
    assert "Commit these files" not in said
    assert fact in machine.run("doctor", cwd=inside).stdout
    subprocess.run(said[said.index("git add -f") :].splitlines()[0], shell=True, cwd=inside, check=True)
    assert "Git ignores" not in machine.run("doctor", cwd=inside).stdout


def test_files_from_before_a_hook_was_added_are_noted_and_brought_up_to_date(setup, machine, repository):
    setup("gemini")
    file = repository / ".gemini/settings.json"
    settings = json.loads(file.read_text())
    hook = settings["hooks"].pop("BeforeAgent")
    file.write_text(json.dumps(settings))
    doctor = machine.run("doctor", cwd=repository)
    setup("gemini")

    assert (doctor.returncode, "differs from" in doctor.stdout) == (0, True)
    assert json.loads(file.read_text())["hooks"] == settings["hooks"] | {"BeforeAgent": hook}
