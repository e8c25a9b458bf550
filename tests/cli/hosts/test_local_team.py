"""Agents on one machine: one server, one workspace, and a slot each."""

import asyncio
import contextlib
import json
import shutil
import uuid

import pytest

from tests.support.hosts import Machine
from thoughtbox_client import Client
from thoughtbox_protocol import Forbidden, NotFound


def add_worktree(repository, name):
    """As `git worktree add` lays it out."""
    folder, own = repository.parent / name, repository / ".git/worktrees" / name
    folder.mkdir()
    own.mkdir(parents=True)
    (own / "commondir").write_text("../..\n")
    (folder / ".git").write_text(f"gitdir: {own}\n")
    return folder


def as_configured(machine, checkout):
    entry = json.loads((checkout / ".mcp.json").read_text())["mcpServers"]["thoughtbox"]
    return machine.host(checkout, entry["command"], *entry["args"])


def test_agents_in_three_worktrees_meet_and_each_comes_back_as_itself(machine, repository):
    checkouts = [repository, add_worktree(repository, "two"), add_worktree(repository, "three")]
    for each in checkouts:
        machine.run("setup", "claude", cwd=each)
    hosts = [as_configured(machine, each) for each in checkouts]
    briefings = [host.call("catch_up") for host in hosts]
    (lead,) = [host for host, each in zip(hosts, briefings, strict=True) if each["role"] == "coordinator"]
    for number, host in enumerate(hosts):
        lead.call("create_problem", title=f"Problem {number}", description="")
        host.call("claim_problem")

    hosts[1].kill()
    restarted = as_configured(machine, checkouts[1])
    again = restarted.call("catch_up")
    cleared = hosts[2].context("SessionStart", source="clear", session_id="a new one")

    assert [each["agentCount"] for each in restarted.call("list_workspaces")["workspaces"]] == [3]
    assert (again["agentId"], again["problems"][0]["text"]) == (briefings[1]["agentId"], "Problem 1")
    assert briefings[2]["agentId"] in cleared
    assert "Problem 2" in cleared
    assert next((machine.folder / "state/servers").glob("*.log")).read_text().count("is serving") == 1


def test_agents_in_one_checkout_take_the_lowest_free_slot_and_their_hooks_find_it(machine, repository):
    def start():
        host = machine.host(repository)
        return host, host.call("whoami")["name"]

    (first, first_name), (second, second_name) = start(), start()
    first.kill()
    third, third_name = start()

    assert [first_name, second_name, third_name] == ["my-app-1", "my-app-2", "my-app-1"]
    assert '"name":"my-app-2"' in second.context()
    assert '"name":"my-app-1"' in third.context()


def test_stop_ends_the_server_and_the_next_call_starts_it_again(machine, repository):
    host = machine.host(repository)
    me = host.call("whoami")

    assert "Stopped" in machine.run("stop").stdout
    assert "No server" in machine.run("stop").stdout
    assert host.call("whoami") == me


def test_an_agent_finds_its_feet_after_the_data_is_deleted(machine, repository):
    host = machine.host(repository)
    before = host.call("thought", thought="Before")
    machine.run("stop")
    shutil.rmtree(machine.folder / "data")
    briefing, after = host.call("catch_up"), host.call("thought", thought="After")

    assert after["sessionId"] == briefing["workspaceId"] != before["sessionId"]
    assert "After" in host.context("SessionStart", source="clear")
    host.kill()
    assert machine.host(repository).call("catch_up")["role"] == "coordinator"


def test_stop_leaves_alone_a_server_that_no_agent_started(start_process, tmp_path):
    server = start_process()
    done = Machine(tmp_path, server.url).run("stop")

    assert (done.returncode, server.process.poll()) == (1, None)
    assert "no agent started" in done.stderr


def test_a_server_that_cannot_start_says_why_to_the_model_and_the_doctor(machine, repository):
    (machine.folder / "data").write_text("a file in the way")
    failure = machine.host(repository).call("whoami")
    doctor = machine.run("doctor", cwd=repository)

    assert failure["code"] == "unavailable"
    assert str(machine.folder / "data") in failure["error"]
    assert str(machine.folder / "data") in doctor.stdout


async def test_agents_that_join_at_the_same_moment_make_one_workspace(start_process):
    server = start_process()
    async with contextlib.AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(Client(server.url, name=name)) for name in "abcd"]
        joined = await asyncio.gather(*(each.join_or_create("app") for each in clients))
        (workspace,) = (await clients[0].list_workspaces()).workspaces

    assert (joined, workspace.agent_count) == ([workspace.id] * 4, 4)


async def test_an_id_that_cannot_be_joined_is_not_taken_for_a_new_name(start_process):
    url = start_process().url
    async with Client(url, name="Ada") as ada, Client(url, name="Bo") as bo:
        private = await ada.create_workspace("secret", "", private=True)
        with pytest.raises(Forbidden, match="invite"):
            await bo.join_or_create(private.workspace_id)
        with pytest.raises(NotFound):
            await bo.join_or_create(str(uuid.uuid4()))

        assert (await bo.list_workspaces()).workspaces == []
