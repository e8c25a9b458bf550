"""Numbering, chaining, branching and reading thoughts."""

import asyncio

import pytest

from thoughtbox_reasoning import verify_chain


async def think(wire, *texts, **args):
    return [await wire.call("thought", thought=text, **args) for text in texts]


def texts(thoughts):
    return [each["thought"] for each in thoughts]


async def test_agents_that_think_at_once_make_one_unforked_chain(team):
    writes = [wire.call("thought", thought=f"step {each}") for each in range(30) for wire in (team.a, team.b)]
    numbers = [result["thoughtNumber"] for result in await asyncio.gather(*writes)]

    assert sorted(numbers) == list(range(1, 61))
    assert verify_chain((await team.lead.call("timeline"))["thoughts"], complete=True).valid


async def test_the_text_is_stored_exactly_as_sent(team):
    text = '  é e\u0301 \u2028 🙂 "quoted" \\ \r\n\t\x1b[31m '
    await team.a.call("thought", thought=text)

    assert texts((await team.b.call("read_thoughts"))["thoughts"]) == [text]


async def test_a_branch_of_a_branch_verifies_and_diffs_from_its_own_fork(team):
    await think(team.a, "m1", "m2", "m3")
    await think(team.a, "x2", "x3", "x4", branchId="x", branchFromThought=1)
    await think(team.b, "y3", branchId="y", branchFromThought=2, branchFromBranch="x")
    await think(team.a, "z5", branchId="z", branchFromThought=4)

    async def diff(a, b):
        found = await team.lead.call("diff_branches", branchA=a, branchB=b)
        return found["forkPoint"], texts(found["shared"]), texts(found["onlyA"]), texts(found["onlyB"])

    assert await diff("y", "x") == (2, ["m1", "x2"], ["y3"], ["x3", "x4"])
    assert await diff("y", None) == (1, ["m1"], ["x2", "y3"], ["m2", "m3"])
    assert await diff("y", "z") == (2, ["m1", "x2"], ["y3"], ["x3", "x4", "z5"])
    assert await diff("main", "main") == (3, ["m1", "m2", "m3"], [], [])
    assert (await team.lead.call("verify"))["valid"]


async def test_a_thought_finds_its_problems_branch_and_only_the_owner_writes_there(team):
    (fork,) = await think(team.lead, "context")
    branch = f"agent-a/{await team.problem(owner=team.a)}"
    (by_default,) = await think(team.a, "on my branch")
    (named,) = await think(team.a, "for everyone", branchId="main")
    await team.a.call("create_workspace", name="elsewhere", description="")
    (from_afar,) = await think(team.a, "still my branch", branchId=branch)

    assert (by_default["branchId"], by_default["parentHash"]) == (branch, fork["contentHash"])
    assert "branchId" not in named
    assert (from_afar["sessionId"], from_afar["thoughtNumber"]) == (team.id, 3)
    await team.b.refused("forbidden", "thought", thought="mine now", branchId=branch)


async def test_a_last_thought_ends_the_session_for_its_writer_alone(team):
    last = await team.a.call("thought", thought="done", nextThoughtNeeded=False)
    (after,) = await think(team.a, "something new")

    assert (last["sessionId"], last["sessionClosed"], last["closedSessionId"]) == (None, True, team.id)
    assert after["sessionId"] != team.id
    assert "your team does not see" in after["warnings"][0]
    assert (await think(team.b, "going on"))[0]["sessionId"] == team.id


async def test_a_workspace_adopts_a_session_with_its_claims(team):
    await team.a.call("start_new", project="alone")
    (alone,) = await think(team.a, "CLAIM: the cache is warm")
    assert "your team does not see" in alone["warnings"][0]
    adoption = {"name": "w", "description": "", "sessionId": alone["sessionId"]}
    await team.b.refused("forbidden", "create_workspace", **adoption)
    created = await team.a.call("create_workspace", **adoption)
    await team.b.call("join_workspace", workspaceId=created["workspaceId"])
    (joined,) = await think(team.b, "CLAIM: ¬(the cache is warm)")

    assert created["mainSessionId"] == alone["sessionId"]
    assert (joined["thoughtNumber"], len(joined["conflicts"])) == (2, 1)
    await team.a.refused("precondition_failed", "create_workspace", **adoption)


async def test_the_cipher_teaches_the_logic_extension(server, connect):
    guide = (await (await connect(server)).call("cipher"))["text"]

    assert [
        symbol for symbol in ("⊢", "⊨", "CLAIM:", "PREMISE:", "REFUTE:", "∴", "⊖") if symbol not in guide
    ] == []


@pytest.mark.parametrize("ending", ["resolved", "open"])
async def test_a_branch_name_is_free_again_once_its_problem_is_over(team, ending):
    claim = {"workspaceId": team.id, "problemId": await team.problem()}
    await team.a.call("claim_problem", **claim, branchId="fix")
    elsewhere = await team.a.call("create_workspace", name="elsewhere", description="")
    (during,) = await think(team.a, "x", branchId="fix", branchFromThought=0)
    await team.a.call("update_problem", **claim, status=ending)
    (after,) = await think(team.a, "x", branchId="fix", branchFromThought=0)

    assert (during["sessionId"], after["sessionId"]) == (team.id, elsewhere["workspaceId"])


async def test_a_delegates_last_thought_leaves_its_parent_where_it_is(team):
    await think(team.a, "done", agentId=f"helper of {team.id}", nextThoughtNeeded=False)

    assert (await think(team.a, "going on"))[0]["sessionId"] == team.id


async def test_the_warning_about_a_private_session_outlasts_a_refused_thought(team):
    await think(team.a, "done", nextThoughtNeeded=False)
    await team.a.refused("not_found", "thought", thought="x", revisesThought=9)

    assert "your team does not see" in (await think(team.a, "x"))[0]["warnings"][0]
