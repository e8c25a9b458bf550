"""Private workspaces, viewers, tokens, and a workspace's last days."""

import asyncio

import pytest

from tests.support.team import Team


async def listed(wire, **args):
    page = await wire.call("list_workspaces", limit=500, **args)
    rest = await listed(wire, **args | {"cursor": page["nextCursor"]}) if "nextCursor" in page else set()
    return rest | {each["id"] for each in page["workspaces"]}


@pytest.fixture
async def private(team):
    created = await team.lead.call("create_workspace", name="secret", description="", private=True)
    return {"workspaceId": created["workspaceId"], "invite": created["invite"]}


async def test_a_private_workspace_is_unlisted_and_needs_its_invite(start_server, connect):
    server = start_server()
    team, nobody = await Team.assemble(connect, server), await connect(server)
    created = await team.lead.call("create_workspace", name="secret", description="", private=True)
    here, invite = {"workspaceId": created["workspaceId"]}, created["invite"]

    assert await listed(team.a) == await listed(nobody) == {team.id}
    await nobody.refused("unauthenticated", "subscribe", **here)
    await team.a.refused("forbidden", "join_workspace", **here)
    await nobody.refused("forbidden", "quick_join", **here, name="Guess", agentId="guess", invite="a guess")
    await nobody.call("quick_join", **here, name="Guest", agentId="guess", invite=invite)
    await team.a.call("join_workspace", **here, invite=invite)
    await team.a.call("join_workspace", **here)

    assert await listed(team.a) == {team.id, here["workspaceId"]}
    assert invite not in str(await team.a.call("read_events", **here))


async def test_a_repeat_gets_the_same_invite_though_none_is_stored(start_server, connect):
    server = start_server()
    lead = await (await connect(server)).register("Lead")
    creation = {"name": "secret", "description": "", "private": True, "key": "k"}
    created = await lead.call("create_workspace", **creation)
    lead = await connect(server.restart(), bearer=lead.token)

    assert await lead.call("create_workspace", **creation) == created
    assert not any(created["invite"].encode() in file.read_bytes() for file in server.data.glob("*"))
    await lead.call("reset_invite", workspaceId=created["workspaceId"])
    assert "invite" not in await lead.call("create_workspace", **creation)


async def test_removal_bars_the_member_and_changes_the_invite(team, private):
    await team.a.call("join_workspace", **private)
    removed = await team.lead.call(
        "remove_member", workspaceId=private["workspaceId"], agentId=team.a.agent_id
    )
    current = private | {"invite": removed["invite"]}

    await team.a.refused("forbidden", "join_workspace", **current)
    await team.b.refused("forbidden", "join_workspace", **private)
    await team.b.call("join_workspace", **current)


async def test_a_removed_members_stream_ends_at_its_removal_and_its_work_is_freed(team):
    problem = await team.problem(owner=team.a)
    await team.b.call("post_message", workspaceId=team.id, content="@agent-a unread")
    removal = await team.lead.send("remove_member", {"workspaceId": team.id, "memberId": "@agent-a"})
    await team.lead.call("post_message", workspaceId=team.id, content="@all now that it has gone")

    assert (await team.a.stream_error())["code"] == "not_member"
    assert team.a.events[-1]["seq"] == (await team.lead.reply(removal))["result"]["seq"]
    assert (await team.a.call("whoami"))["workspaces"] == []
    assert (await team.a.call("wait", timeout=0))["notices"] == []
    assert (await team.a.call("list_sessions"))["sessions"] == []
    await team.a.refused("not_member", "thought", thought="still here?")
    assert (await team.b.call("claim_problem", workspaceId=team.id))["problem"]["id"] == problem
    assert len((await team.b.call("workspace_digest", workspaceId=team.id))["agents"]) == 2


async def test_one_who_left_can_come_back_under_the_same_handle(team, server, connect):
    here = {"workspaceId": team.id}
    await team.a.call("leave_workspace", **here)
    namesake = await (await connect(server)).call("quick_join", **here, name="Agent-A")
    back = await team.a.call("join_workspace", **here)
    said = await team.b.call("thought", thought="welcome back")

    assert (namesake["handle"], back["handle"]) == ("agent-a-2", "agent-a")
    assert (await team.a.events_to(said["seq"]))[-1]["type"] == "thought_added"
    assert (await team.a.call("whoami"))["workspaces"] == [team.id]


async def test_the_coordinator_leaves_last_and_the_next_to_join_takes_its_place(team):
    here = {"workspaceId": team.id}
    await team.lead.refused("precondition_failed", "leave_workspace", **here)
    for wire in (team.a, team.b, team.lead):
        await wire.call("leave_workspace", **here)

    (member,) = (await team.b.call("join_workspace", **here))["workspace"]["agents"]
    assert member["role"] == "coordinator"


async def test_a_viewer_reads_one_workspace_until_its_coordinator_revokes_it(team, private, server, connect):
    here = {"workspaceId": private["workspaceId"]}
    made = await team.lead.call("create_viewer", **here)
    viewer = await connect(server)
    greeting = await viewer.call("hello", token=made["token"])
    await viewer.call("subscribe", **here)
    await team.lead.call("thought", thought="for the viewer")

    assert (greeting["viewer"], greeting["workspaces"]) == (True, [here["workspaceId"]])
    assert await listed(viewer) == {here["workspaceId"]}
    await viewer.event("thought_added")
    await viewer.refused("not_member", "read_events", workspaceId=team.id)
    await viewer.refused("forbidden", "thought", thought="in a session of my own")

    await team.a.refused("forbidden", "revoke_token", holderId=made["viewerId"])
    await team.lead.call("revoke_token", holderId=made["viewerId"])
    assert (await viewer.stream_error())["code"] == "unauthenticated"


async def test_a_revoked_agent_is_out_until_the_admin_reissues_its_token(team, server, connect):
    admin, problem = await connect(server), await team.problem(owner=team.a)
    await admin.call("hello", admin=True)
    waiting = await team.a.send("wait")
    await team.a.call("whoami")
    await team.lead.refused("forbidden", "revoke_token", agentId=team.a.agent_id)
    await admin.call("revoke_token", agentId=team.a.agent_id)

    assert "error" in await team.a.reply(waiting)
    await team.a.refused("unauthenticated", "thought", thought="as nobody, then")
    await team.a.refused("unauthenticated", "hello", token=team.a.token)
    again = {"name": "A", "agentId": team.a.agent_id, "token": team.a.token}
    assert "was revoked" in (await team.a.refused("forbidden", "register", **again))["message"]

    await team.a.call("hello", token=(await admin.call("reissue_token", agentId=team.a.agent_id))["token"])
    assert (await team.a.call("thought", thought="back"))["branchId"] == f"agent-a/{problem}"


async def test_whoever_finds_a_token_can_revoke_it(team):
    assert (await team.b.call("revoke_token", token=team.a.token))["holderId"] == team.a.agent_id
    await team.a.refused("unauthenticated", "whoami")


async def test_an_archived_workspace_is_read_only_and_unlisted_until_brought_back(start_server, connect):
    team = await Team.assemble(connect, start_server())
    await team.a.call("thought", thought="kept")
    await team.lead.call("archive_workspace", workspaceId=team.id)

    await team.a.refused("precondition_failed", "thought", thought="more")
    assert (await team.a.call("read_thoughts"))["count"] == 1
    assert (await listed(team.a), await listed(team.a, includeArchived=True)) == (set(), {team.id})
    await team.lead.call("archive_workspace", workspaceId=team.id, archived=False)
    await team.a.call("thought", thought="more")


async def test_a_deleted_workspace_leaves_nothing_behind(start_server, connect):
    server = start_server()
    team, admin = await Team.assemble(connect, server), await connect(server)
    await admin.call("hello", admin=True)
    await team.a.call("claim_problem", workspaceId=team.id, problemId=await team.problem(), branchId="fix")
    await team.a.call("thought", thought="CLAIM: a needle to be erased", key="k")
    await admin.call("delete_workspace", workspaceId=team.id)

    assert (await team.b.stream_error())["code"] == "history_changed"
    assert not any(b"needle" in file.read_bytes() for file in server.data.glob("*"))
    assert (await listed(admin), (await team.a.call("whoami"))["workspaces"]) == (set(), [])
    await team.a.refused("not_found", "timeline", workspaceId=team.id)
    assert (await team.a.call("thought", thought="anew", branchId="fix", branchFromThought=0))[
        "sessionId"
    ] != team.id


async def test_no_cursor_names_a_private_workspace(start_server, connect):
    server = start_server()
    lead, nobody = await (await connect(server)).register("Lead"), await connect(server)
    for private in (True, False, True, True, False, True):
        await lead.call("create_workspace", name="w", description="", private=private)
    first = await nobody.call("list_workspaces", limit=1)
    second = await nobody.call("list_workspaces", limit=1, cursor=first["nextCursor"])

    assert first["workspaces"][0]["id"] in first["nextCursor"]
    assert (len(second["workspaces"]), "nextCursor" in second) == (1, False)


async def test_a_removal_that_races_a_greeting_still_ends_the_membership(team, server, connect):
    for _ in range(10):
        wire = await connect(server)
        member = (await wire.call("quick_join", name="Brief", workspaceId=team.id))["agentId"]
        await asyncio.gather(
            wire.call("whoami"), team.lead.call("remove_member", workspaceId=team.id, memberId=member)
        )

        assert (await wire.call("whoami"))["workspaces"] == []


async def test_a_repeated_join_opens_a_stream_only_for_a_current_member(team, server, connect):
    here = {"workspaceId": team.id}
    await team.a.call("join_workspace", **here, key="k")
    await team.a.call("leave_workspace", **here)
    outside, inside = [await connect(server, bearer=team.a.token) for _ in range(2)]
    await outside.call("join_workspace", **here, key="k")
    await team.a.call("join_workspace", **here)
    await inside.call("join_workspace", **here, key="k")
    await team.b.call("thought", thought="x")

    await inside.event("thought_added")
    await outside.call("whoami")
    assert outside.events == []


async def test_the_admin_can_make_a_delegate_an_agent(team, server, connect):
    admin, helper = await connect(server), f"helper of {team.id}"
    await team.a.call("thought", thought="x", agentId=helper)
    await admin.call("hello", admin=True)
    token = (await admin.call("reissue_token", agentId=helper))["token"]

    assert (await admin.call("hello", token=token))["agentId"] == helper
    await team.a.refused("forbidden", "thought", thought="x", agentId=helper)
