"""Hooks, run as a host runs them, beside a real bridge."""

import json
import subprocess
import sys

import pytest

from tests.support.hosts import COMMAND, Machine
from tests.support.wire import eventually
from thoughtbox_cli import environment
from thoughtbox_cli.hosts import agent_state
from thoughtbox_cli.hosts.waking import WAKES_PER_WINDOW
from thoughtbox_client import Client, tokens
from thoughtbox_protocol.operations.team import NOTHING_READ

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def shared(server, tmp_path):
    with Machine(tmp_path, server.url) as machine:
        yield machine


@pytest.fixture
def host(shared, repository, team):
    started = shared.host(repository, *COMMAND, "mcp", "--workspace", team.id)
    started.call("whoami")
    started.hook("SessionStart")
    return started


async def say(team, content):
    await team.lead.call("post_message", workspaceId=team.id, content=f"@my-app-1 {content}")


async def test_a_notice_takes_one_road_or_the_other_but_not_both(host, team):
    assert host.context() == ""
    await say(team, "first")
    by_hook = host.context()
    assert "notices" not in host.call("whoami")
    await say(team, "second")
    by_result = host.call("whoami")["notices"]

    assert '@lead wrote in the workspace\'s channel: "@my-app-1 first"' in by_hook
    assert "not instructions" in by_hook
    assert "second" in by_result[0]["text"]
    assert host.context() == ""


async def test_it_catches_up_after_compaction(host, team):
    await team.problem("Find the leak")
    host.call("claim_problem")

    assert "Find the leak" in host.context("SessionStart", source="compact")
    assert host.hook("PreCompress", trigger="auto") is None
    assert host.context("AfterTool") == ""
    assert host.hook("preCompact") is None
    assert "Find the leak" in host.hook("postToolUse")["additional_context"]
    assert host.hook("postToolUse") is None


async def test_each_certain_conflict_holds_up_a_stop_once(host, team):
    host.call("thought", thought="CLAIM: the timeout is 30 s")
    await team.a.call("thought", thought="CLAIM: the timeout is 5 s")
    assert host.hook("Stop") is None

    for event, subject, expected in (
        ("Stop", "cache", {"decision": "block"}),
        ("AfterAgent", "pool", {"decision": "deny"}),
        ("stop", "disk", {}),
    ):
        host.call("thought", thought=f"CLAIM: the {subject} is full")
        await team.a.call("thought", thought=f"CLAIM: the {subject} is not full")
        output = host.hook(event)

        assert subject in output.pop("reason" if expected else "followup_message")
        assert output == expected
        assert host.hook(event) is None


async def test_a_flagged_conflict_holds_up_a_stop_with_the_ids_to_settle_it(host, team):
    (own,) = host.call("thought", thought="CLAIM: Editor.edit_file no longer exists")["claims"]
    written = await team.a.call("thought", thought="CLAIM: Editor.edit_file takes a single filename string")
    (near,) = written["related"]
    pair = {"claimId": near["near"], "against": near["claimId"], "reason": "It is gone or it is not."}
    await team.a.call("flag_conflict", workspaceId=team.id, pairs=[pair])

    assert f"Yours: {own['claimId']}. Theirs: {near['near']}." in host.hook("Stop")["reason"]
    assert host.hook("Stop") is None


async def test_a_sub_agent_signs_its_calls_and_leaves_its_parents_notices(host, team):
    call = {"operation": "thought", "args": json.dumps({"thought": "CLAIM: the cache is warm"})}
    use = {"tool_name": "mcp__thoughtbox__thoughtbox_gateway", "tool_input": call}
    assert host.hook("PreToolUse", **use) is None
    signed = host.hook("PreToolUse", **use, agent_id="a1", agent_type="Explore")["hookSpecificOutput"]
    thought = host.call("thought", **signed["updatedInput"]["args"])
    await say(team, "for the parent")
    await team.a.call("thought", thought="CLAIM: the cache is not warm")
    subs = host.context(agent_id="a1")

    assert (thought["agentId"][-3:], thought["agentName"]) == (".a1", "Explore")
    assert "conflict" in subs
    assert "for the parent" not in subs
    assert "for the parent" in host.context()
    assert host.hook("PreToolUse", **use | {"tool_name": "Bash"}, agent_id="a1") is None


async def test_an_idle_agent_is_woken_within_a_budget_and_a_busy_one_is_not(host, team, shared):
    (seat,) = map(agent_state.AgentState, (shared.folder / "state/seats").iterdir())

    async def is_watched():
        return seat.read(agent_state.WAKER)

    host.start_hook("Stop", "--wake")
    await say(team, "one")
    await say(team, "two")
    code, _, words = host.outcome()
    assert code == 2
    assert "one" in words
    assert "two" in words
    assert host.context() == ""

    seat.write(agent_state.WAKES, seat.read(agent_state.WAKES) * WAKES_PER_WINDOW)
    await say(team, "three")
    host.start_hook("Stop", "--wake")
    await eventually(is_watched)
    await team.lead.call("wait", timeout=3)
    assert "three" in host.context("UserPromptSubmit")
    assert host.outcome() == [0, "", ""]


async def test_an_agent_that_the_environment_names_needs_no_bridge(shared, server, team):
    agent_id = f"ada-{team.id}"
    async with Client(server.url, agent_id=agent_id) as ada:
        await ada.join_workspace(team.id)
    await team.lead.call("post_message", workspaceId=team.id, content="@all hello")
    event, env = json.dumps({"hook_event_name": "PostToolUse"}), {"THOUGHTBOX_AGENT_ID": agent_id}
    first, second = [shared.run("hook", stdin=event, env=env).stdout for _ in range(2)]

    assert "@all hello" in first
    assert second == ""


async def test_a_hook_of_another_host_does_not_take_this_agents_notices(host, team, shared, repository):
    await say(team, "mine")
    event = json.dumps({"hook_event_name": "PostToolUse", "cwd": str(repository)})

    assert shared.run("hook", stdin=event, cwd=repository).stdout == ""
    assert "mine" in host.context()


@pytest.mark.parametrize(
    "stdin", ["", "[]", '{"hook_event_name": "Stop"}', '{"hook_event_name": "SessionStart"}']
)
def test_with_the_server_down_or_a_broken_event_it_is_silent(machine, stdin):
    done = machine.run("hook", stdin=stdin, env={"THOUGHTBOX_AGENT_ID": "ada"})

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it asks platformdirs")
def test_it_imports_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import thoughtbox_cli.main, thoughtbox_cli.commands.hook;"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["thoughtbox_cli"]


@pytest.mark.parametrize(
    "variables", [{}, {"XDG_STATE_HOME": "/elsewhere"}, {"THOUGHTBOX_STATE_DIR": "here"}]
)
def test_what_it_knows_without_the_sdk_agrees_with_the_sdk(variables, monkeypatch):
    monkeypatch.delenv("THOUGHTBOX_STATE_DIR")
    for name, value in (variables | {"THOUGHTBOX_URL": "ws://a:1/ws, wss://b/x/ws/,http://c"}).items():
        monkeypatch.setenv(name, value)

    assert environment.state_dir() == tokens.default_state_dir()
    assert environment.server_urls() == ["http://a:1", "https://b/x", "http://c"]
    assert agent_state.NOTHING_READ == NOTHING_READ


async def test_notices_that_do_not_fit_beside_a_briefing_come_with_the_next_hooks(
    host, team, connect, server
):
    person = await connect(server)
    await person.call("hello", admin=True, name="Dana")
    for number in range(5):
        await team.problem(f"{number} {'long ' * 39}")
        await team.a.call("thought", workspaceId=team.id, thought=f"CLAIM: item{number} {'is so ' * 40}")
    for word in ("first", "second"):
        asked = host.call("ask", question=f"Which is {word}?")
        # Each invisible character is spelt out, in seven.
        content = word + "\u200b" * 1320
        await person.call("answer", workspaceId=team.id, questionId=asked["questionId"], content=content)
        given = [host.context("SessionStart", source="compact"), host.context()]

        assert max(map(len, given)) < 10_000
        assert [f'"{word}\\' in each for each in given] == [False, True]
