"""Which agent a host's session is, and how its hooks find it."""

import json

import pytest

from tests.support.hosts import Machine
from thoughtbox_cli import environment
from thoughtbox_cli.hosts.posting import post
from thoughtbox_client import environment as sdk_environment


@pytest.mark.parametrize("variable", [environment.variable, sdk_environment.variable])
def test_a_reference_that_a_host_left_unexpanded_is_unset(variable, monkeypatch):
    def read(value):
        monkeypatch.setenv("THOUGHTBOX_KEY", value)
        return variable("KEY")

    assert {*map(read, ["${env:THOUGHTBOX_KEY}", "${MY_KEY}", "$THOUGHTBOX_KEY", " "])} == {None}
    assert [*map(read, ["$ecret", "a${b}"])] == ["$ecret", "a${b}"]


def test_cursor_with_nothing_expanded_and_hooks_of_another_parent(machine, repository):
    machine.run("setup", "cursor", cwd=repository)
    entry = json.loads((repository / ".cursor/mcp.json").read_text())["mcpServers"]["thoughtbox"]
    machine.env = entry["env"] | machine.env
    cursor = machine.host(repository, entry["command"], *entry["args"])
    assert cursor.call("whoami")["name"] == "my-app-1"
    other = machine.host(repository, entry["command"], *entry["args"][:-2])
    other.call("whoami")

    def hook(name, **event):
        event |= {"hook_event_name": name, "workspace_roots": [str(repository)], "session_id": "its own"}
        return json.loads(machine.run("hook", stdin=json.dumps(event)).stdout or "{}")

    other.call("post_message", content="@my-app-1 one")
    assert "No hook has reached my-app-1" in machine.run("doctor", cwd=repository).stdout
    may_be_dropped, first = (
        hook(name)["additional_context"] for name in ("sessionStart", "beforeSubmitPrompt")
    )
    assert '"name":"my-app-1"' in may_be_dropped
    assert '"name":"my-app-1"' in first
    assert "@my-app-1 one" in first
    assert "No hook has reached my-app-1" not in machine.run("doctor", cwd=repository).stdout

    other.call("post_message", content="@my-app-1 two")
    use = {"tool_name": "MCP:thoughtbox_hub", "tool_input": {"operation": "whoami"}}
    assert (
        hook("preToolUse", **use, parent_tool_call_id="t1")["updated_input"]["args"]["agentId"][-3:] == ".t1"
    )
    assert hook("postToolUse", parent_tool_call_id="t1") == {}
    assert "@my-app-1 two" in hook("postToolUseFailure")["additional_context"]


def test_two_sessions_with_one_token_and_no_key_are_two_authors(start_process, repository, tmp_path):
    url = start_process("--key", "sesame").url
    with Machine(tmp_path, url) as machine:
        machine.env["THOUGHTBOX_TOKEN"] = post([url], "sesame", "register", name="Ada")["token"]
        first = machine.host(repository)
        one = first.call("thought", thought="CLAIM: the cache is warm")
        second = machine.host(repository)
        two = second.call("thought", thought="CLAIM: the cache is not warm")

        assert two["agentId"] == f"{one['agentId']}.session-2"
        assert len(two["conflicts"]) == 1
        assert two["agentId"] in second.context()
        assert "conflict" in first.context("BeforeAgent")


def test_an_agent_has_its_role_and_problem_after_its_folder_is_renamed(machine, repository):
    host = machine.host(repository)
    host.call("create_problem", title="Find the leak", description="")
    host.call("claim_problem")
    host.kill()
    briefing = machine.host(repository.rename(repository.with_name("shop"))).call("catch_up")

    assert (briefing["role"], briefing["problems"][0]["text"]) == ("coordinator", "Find the leak")
