"""Numbering, chaining, branching and reading thoughts."""

import asyncio

import pytest

from thoughtbox_reasoning import GENESIS_HASH, verify_chain


async def think(wire, *texts, **args):
    return [await wire.call("thought", thought=text, **args) for text in texts]


def texts(thoughts):
    return [each["thought"] for each in thoughts]


async def test_agents_that_think_at_once_make_one_unforked_chain(team):
    writes = [wire.call("thought", thought=f"step {each}") for each in range(30) for wire in (team.a, team.b)]
    numbers = [result["thoughtNumber"] for result in await asyncio.gather(*writes)]

    assert sorted(numbers) == list(range(1, 61))
    assert verify_chain((await team.lead.call("timeline"))["thoughts"], complete=True).valid


async def test_a_free_number_is_kept_and_a_taken_one_overwrites_nothing(team):
    results = [
        await team.a.call("thought", thought=str(each), thoughtNumber=each) for each in (10, 9, 10, None)
    ]

    assert [each["thoughtNumber"] for each in results] == [10, 9, 11, 12]
    assert "taken" in results[2]["warnings"][0]
    assert [each["parentHash"] for each in results] == [
        GENESIS_HASH,
        *(each["contentHash"] for each in results[:3]),
    ]


async def test_the_text_is_stored_exactly_as_sent(team):
    text = '  é e\u0301 \u2028 🙂 "quoted" \\ \r\n\t\x1b[31m '
    await team.a.call("thought", thought=text)

    assert texts((await team.b.call("read_thoughts"))["thoughts"]) == [text]


async def test_a_branch_numbers_on_from_its_fork_and_keeps_it(team):
    main = await think(team.a, "one", "two", "three")
    first = await team.b.call("thought", thought="alt", branchId="alt", branchFromThought=2)
    second = await team.b.call("thought", thought="more", branchId="alt", branchFromThought=1)

    assert (first["thoughtNumber"], first["parentHash"]) == (3, main[1]["contentHash"])
    assert (second["thoughtNumber"], second["parentHash"]) == (4, first["contentHash"])
    assert "forks at 2" in second["warnings"][0]


async def test_forks_and_revisions_must_name_what_exists(team):
    await think(team.a, "one")

    assert (
        "branchFromThought: 1"
        in (await team.a.refused("invalid_args", "thought", thought="x", branchId="new"))["hint"]
    )
    await team.a.refused("not_found", "thought", thought="x", branchId="new", branchFromThought=5)
    await team.a.refused("not_found", "thought", thought="x", isRevision=True, revisesThought=5)
    await team.a.refused("invalid_args", "thought", thought="x", isRevision=True)
    await team.a.refused("not_found", "read_thoughts", branchId="new")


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


async def test_the_pages_of_a_diff_and_an_analysis_follow_new_thoughts(team):
    async def pages():
        found = [await team.lead.call("diff_branches", branchA="x", limit=2, cursor=each) for each in "02"]
        return [[texts(page[side]) for side in ("shared", "onlyA", "onlyB")] for page in found]

    async def load():
        return (await team.lead.call("deep_analysis", sessionId=team.id, analysisType="full"))[
            "cognitiveLoad"
        ]

    await think(team.a, "m1", "m2")
    await think(team.a, "x2", branchId="x", branchFromThought=1)
    assert await pages() == [[["m1"], [], ["m2"]], [[], ["x2"], []]]
    assert await load() == {"complexityScore": 15, "depthIndicator": 2, "breadthIndicator": 2}
    await think(team.a, "m3")
    assert await pages() == [[["m1"], [], ["m2"]], [[], ["x2"], ["m3"]]]
    assert await load() == {"complexityScore": 20, "depthIndicator": 3, "breadthIndicator": 2}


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


async def test_revising_supersedes_ones_own_claims_but_not_anothers(team):
    await think(team.a, "CLAIM: the disk is full", "CLAIM: the pool is small")
    own = await team.a.call("thought", thought="It was not.", isRevision=True, revisesThought=1)
    others = await team.b.call("thought", thought="I disagree.", isRevision=True, revisesThought=2)

    assert len(own["superseded"]) == 1
    assert "superseded" not in others
    assert (await think(team.b, "CLAIM: ¬(the disk is full)"))[0]["conflicts"] == []
    assert len((await think(team.b, "CLAIM: ¬(the pool is small)"))[0]["conflicts"]) == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "34567"),
        ({"last": 2}, "67"),
        ({"thoughtNumber": 3}, "3"),
        ({"range": [2, 4]}, "234"),
        ({"range": "[6, 99]"}, "67"),
        ({"branchId": "alt"}, "ab"),
        ({"branchId": "alt", "thoughtNumber": 3}, "b"),
        ({"branchId": "alt", "last": 1}, "b"),
    ],
)
async def test_read_thoughts_selects(team, query, expected):
    await think(team.a, *"1234567")
    await think(team.a, *"ab", branchId="alt", branchFromThought=1)
    found = await team.b.call("read_thoughts", **query)

    assert ("".join(texts(found["thoughts"])), found["count"]) == (expected, len(expected))
    assert found["availableBranches"] == ["alt"]
    assert all(each["agentName"] == "Agent-A" and each["contentHash"] for each in found["thoughts"])


async def test_a_range_is_paged(team):
    await think(team.a, *"1234567")
    first = await team.b.call("read_thoughts", range=[2, 6], limit=3)
    rest = await team.b.call("read_thoughts", range=[2, 6], limit=3, cursor=first["nextCursor"])

    assert (texts(first["thoughts"]), texts(rest["thoughts"]), "nextCursor" in rest) == (
        [*"234"],
        [*"56"],
        False,
    )
    await team.b.refused("invalid_args", "timeline", cursor="junk")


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
