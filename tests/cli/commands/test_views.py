import asyncio
import contextlib
import json
import re
import sqlite3

import pytest

from thoughtbox_protocol.limits import MAX_PAGE_ITEMS

pytestmark = pytest.mark.sqlite_only


async def disagree(team):
    await team.problem("Check the database", team.a)
    await team.problem("Check the logs", team.b)
    await team.a.call("thought", thought="CLAIM: the cache is warm")
    (conflict,) = (await team.b.call("thought", thought="CLAIM: ¬(the cache is warm)"))["conflicts"]
    return conflict


async def test_workspaces(own):
    _, team, cli = own
    await team.problem()
    assert (await cli.text("workspaces")).splitlines()[1].split() == [team.id[:8], "incident", "3", "1"]


async def test_status_says_who_does_what_and_what_waits(cli, team):
    await disagree(team)
    first, second = await team.problem("Roll back"), await team.problem("Write it up")
    await team.lead.call("add_dependency", workspaceId=team.id, problemId=second, dependsOnProblemId=first)
    await team.proposal(team.a, "main")
    shown = await cli.text("status", team.id)
    for line in (
        "1 open conflict\n.*the cache is warm",
        "@agent-a +.Agent-A. +contributor +online +Check the database",
        "4 problems, 2 in-progress, 2 open",
        "open +Roll back",
        "blocked +Write it up",
        "Fix it +@agent-a +needs a review",
    ):
        assert re.search(line, shown), shown
    status = await cli.json("status", team.id)
    assert [len(status[name]) for name in ("agents", "problems", "proposals", "conflicts")] == [3, 4, 1, 1]


async def test_conflicts_exits_with_3_until_they_are_settled(cli, team):
    conflict = await disagree(team)
    done = await cli("conflicts", team.id)
    assert done.returncode == 3
    assert re.search(r"@agent-a at S1 on agent-a/.*\n +the cache is warm\n +@agent-b .*\n +¬", done.stdout)
    done = await cli("conflicts", team.id, "--json")
    assert (done.returncode, json.loads(done.stdout)["conflicts"]) == (3, [conflict])

    kept = conflict["claims"][0]["claimId"]
    settle = [
        f"workspace={team.id}",
        f"conflictId={conflict['conflictId']}",
        f"keep={kept}",
        "reason=Measured",
    ]
    await cli.text("call", "resolve_conflict", *settle)
    assert await cli.text("conflicts", team.id) == "No open conflicts in incident.\n"
    assert "RESOLVED: negation" in await cli.text("conflicts", team.id, "--all")


async def test_diff_takes_the_start_of_a_branch(cli, team):
    await disagree(team)
    shown = await cli.text("diff", team.id, "agent-a", "--width", 70, "Agent-B")
    assert re.match("┌─ Agent-A ─+┬─ Agent-B ─+┐\n", shown)
    assert (len(shown.splitlines()[0]), "CONFLICT 1 (negation)" in shown) == (70, True)
    against_main = await cli.json("diff", team.id, "agent-a")
    assert (len(against_main["onlyA"]), against_main["onlyB"]) == (1, [])
    unclear = await cli("diff", team.id, "agent")
    assert (unclear.returncode, len(unclear.stderr.splitlines())) == (1, 3)


async def test_lists_are_read_past_their_first_page(cli, team):
    await disagree(team)
    texts = [f"step {number}" for number in range(MAX_PAGE_ITEMS + 5)]
    await asyncio.gather(*(team.a.call("thought", thought=text) for text in texts))
    timeline = await cli.json("timeline", team.id)
    assert ([each["thought"] for each in timeline["thoughts"][2:]], "nextCursor" in timeline) == (
        texts,
        False,
    )
    assert re.findall(r"step \d+", await cli.text("timeline", team.id)) == texts
    diff = await cli.json("diff", team.id, "agent-a", "agent-b")
    assert (len(diff["onlyA"]), len(diff["onlyB"]), len(diff["conflicts"])) == (len(texts) + 1, 1, 1)


async def test_verify_exits_with_3_for_an_altered_thought(own):
    server, team, cli = own
    for text in ("one", "two"):
        await team.a.call("thought", thought=text)
    assert "whole (2 thoughts checked)" in await cli.text("verify")
    server.stop()
    with contextlib.closing(sqlite3.connect(server.data / "thoughtbox.db")) as file, file:
        file.execute("""UPDATE events SET body = replace(body, '"two"', '"2"')""")
    server.start()
    done = await cli("verify")
    assert (done.returncode, done.stdout.splitlines()[0]) == (
        3,
        "incident: BROKEN at event 5, thought 2 of main",
    )
