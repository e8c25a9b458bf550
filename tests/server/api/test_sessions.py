"""The gateway's operations on whole sessions."""

import json
import typing

import pytest

from thoughtbox_protocol.records import Profile
from thoughtbox_reasoning import verify_chain


@pytest.fixture
async def agent(server, connect):
    return await (await connect(server)).register("Ada")


@pytest.fixture
async def session(agent):
    """Main: 1, 2, 3 (revises 1), 4 (last). The branch alt, from 2: 3, 4."""
    await agent.call("start_new", project="shop", task="checkout")
    for args in (
        {"thought": "aaaa", "sessionTags": ["urgent"]},
        {"thought": "bbbb"},
        {"thought": "cccc", "isRevision": True, "revisesThought": 1},
        {"thought": "```\n# not a heading", "branchId": "alt", "branchFromThought": 2},
        {"thought": "S4|E|—|e", "branchId": "alt"},
    ):
        await agent.call("thought", **args)
    return (await agent.call("thought", thought="dddd", nextThoughtNeeded=False))["closedSessionId"]


async def nested(wire, operation, **args):
    return await wire.call("session", operation=operation, args=args)


async def test_the_state_follows_the_steps_but_blocks_none(agent):
    assert (await agent.call("get_state"))["stage"] == 0
    started = await agent.call("start_new", project="shop", aspect="speed")
    assert (started["stage"], "activeSessionId" in started) == (1, False)
    assert (await agent.call("list_sessions"))["count"] == 0

    await agent.call("cipher")
    thought = await agent.call("thought", thought="x", verbose=True)
    state = await agent.call("get_state")
    assert (state["stageName"], state["project"], state["aspect"]) == ("cipher_loaded", "shop", "speed")
    assert state["activeSessionId"] == thought["sessionId"]
    assert (thought["totalThoughts"], thought["branches"], thought["thoughtHistoryLength"]) == (1, [], 1)


async def test_sessions_are_listed_latest_first_filtered_and_paged(agent, session, team):
    workspace = (await agent.call("create_workspace", name="Outage", description="The checkout is down"))[
        "workspaceId"
    ]
    await agent.call("start_new", project="blog")
    latest = (await agent.call("thought", thought="x"))["sessionId"]

    def ids(page):
        return [each["id"] for each in page["sessions"]]

    first = await agent.call("list_sessions", limit=2)
    assert (ids(first), first["hasMore"]) == ([latest, workspace], True)
    assert ids(await agent.call("list_sessions", cursor=first["nextCursor"])) == [session]
    assert ids(await agent.call("list_sessions", filters={"project": "shop", "task": "checkout"})) == [
        session
    ]
    assert ids(await nested(agent, "list", offset=1, limit=1)) == [workspace]
    assert ids(await nested(agent, "list", tags=["urgent", "project:blog"])) == [latest, session]
    assert ids(await nested(agent, "search", query="CHECKOUT")) == [workspace, session]
    assert ids(await team.a.call("list_sessions")) == [team.id]


@pytest.mark.parametrize("way", ["load_context", "session_resume"])
async def test_a_session_can_be_taken_up_again(agent, session, way):
    result = await agent.call(way, sessionId=session)

    assert (result.get("lastThought") or result["thoughts"][-1])["thought"] == "dddd"
    assert (result["session"]["thoughtCount"], result["session"]["branchCount"]) == (4, 1)
    assert (await agent.call("thought", thought="more"))["thoughtRef"] == f"{session}#5"


async def test_the_main_session_of_a_new_workspace_can_be_loaded(team):
    assert (await team.a.call("load_context", sessionId=team.id))["session"]["title"] == "incident"


async def test_structure_and_analyses_count_the_branches(agent, session):
    structure = await agent.call("get_structure", sessionId=session)
    deep = await agent.call(
        "deep_analysis", sessionId=session, analysisType="full", options={"includeTimeline": True}
    )
    analysis = await nested(agent, "analyze", sessionId=session)

    assert (structure["totalThoughts"], structure["mainChain"]) == (6, {"length": 4, "head": 1, "tail": 4})
    assert structure["branches"] == {"alt": {"forks": 2, "range": [3, 4], "length": 2}}
    assert structure["revisions"] == [[3, 1]]
    assert deep["patterns"] == {
        "totalThoughts": 6,
        "revisionCount": 1,
        "branchCount": 1,
        "averageThoughtLength": 7,
    }
    assert deep["cognitiveLoad"] == {"complexityScore": 60, "depthIndicator": 4, "breadthIndicator": 2}
    assert [(each["type"], each["reference"]) for each in deep["decisionPoints"]] == [
        ("revision", 1),
        ("branch", 2),
    ]
    assert deep["timeline"]["durationEstimate"] == "0 minutes"
    assert analysis["structure"] == {
        "linearityScore": 0.67,
        "revisionRate": 0.17,
        "maxDepth": 2,
        "thoughtDensity": 6,
    }
    assert analysis["quality"] == {"critiqueRequests": 0, "hasConvergence": True, "isComplete": True}
    assert "cognitiveLoad" not in await agent.call(
        "deep_analysis", sessionId=session, analysisType="patterns"
    )


async def test_an_empty_chain_has_no_ends(team):
    assert (await team.a.call("get_structure"))["mainChain"] == {"length": 0, "head": None, "tail": None}


async def test_get_and_every_export_hold_the_branches(agent, session):
    async def export(**args):
        return (await nested(agent, "export", sessionId=session, **args))["content"]

    whole = await agent.call("session", operation="get", sessionId=session)
    assert (len(whole["thoughts"]), len(whole["branches"]["alt"])) == (4, 2)

    nodes = json.loads(await export(format="json"))["nodes"]
    assert verify_chain([node["data"] for node in nodes], complete=True).valid
    assert nodes[1]["next"] == [nodes[2]["id"], nodes[3]["id"]]
    assert (nodes[2]["revisesNode"], nodes[3]["prev"], nodes[4]["branchOrigin"]) == (
        nodes[0]["id"],
        *[nodes[1]["id"]] * 2,
    )

    assert "## Thought 3 · on alt from 2 · Ada\n\n````text\n```\n# not a heading\n````" in await export()
    assert (await export(format="cipher", includeMetadata=False)).splitlines()[2:6] == [
        "S3|R|^[S1]|cccc",
        "# alt from S2",
        "S3|O|—|``` # not a heading",
        "S4|E|—|e",
    ]


async def test_a_nested_error_says_that_it_failed(agent):
    assert (await agent.refused("not_found", "session", operation="get", args={"sessionId": "x"}))[
        "success"
    ] is False
    assert "analyze" in (await agent.refused("invalid_args", "session", operation="dance"))["message"]


@pytest.mark.parametrize("profile", typing.get_args(Profile))
async def test_each_profile_has_a_prompt_that_explains_its_models(agent, profile):
    found = await agent.call("get_profile_prompt", profile=profile.lower())

    assert len(found["modelNames"]) >= 2
    assert all(f"- {name}: " in found["prompt"] for name in found["modelNames"])


async def test_workspaces_are_listed_by_page_with_their_counts(start_server, connect):
    wire = await (await connect(start_server())).register("Ada")
    created = {
        (await wire.call("create_workspace", name="w", description=""))["workspaceId"] for _ in range(3)
    }
    first = await wire.call("list_workspaces", limit=2)
    listed = (
        first["workspaces"] + (await wire.call("list_workspaces", cursor=first["nextCursor"]))["workspaces"]
    )

    assert sorted((each["id"], each["agentCount"], each["problemCount"]) for each in listed) == sorted(
        (each, 1, 0) for each in created
    )


async def test_the_largest_thought_can_be_exported_in_every_format(agent):
    session = (await agent.call("thought", thought="CLAIM: a " + "\\" * 131_000))["sessionId"]

    for name in ("json", "markdown", "cipher"):
        assert "CLAIM: a" in (await nested(agent, "export", sessionId=session, format=name))["content"]


async def test_sessions_and_workspaces_are_paged_in_one_order(server, connect):
    agent, begun = await (await connect(server)).register("Ada"), []
    for number in range(3):
        begun.append((await agent.call("create_workspace", name=f"w{number}", description=""))["workspaceId"])
        await agent.call("start_new", project="alone")
        begun.append((await agent.call("thought", thought="x"))["sessionId"])

    async def listed():
        pages = [await agent.call("session_list", limit=2)]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(await agent.call("session_list", limit=2, cursor=cursor))
        return [(each["createdAt"], each["id"]) for page in pages for each in page["sessions"]]

    found = await listed()
    assert found == sorted(found, reverse=True)
    assert sorted(each for _, each in found) == sorted(begun)
    await agent.call("leave_workspace", workspaceId=begun[2])
    assert await listed() == [each for each in found if each[1] != begun[2]]
