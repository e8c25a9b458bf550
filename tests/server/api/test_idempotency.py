"""A write that is repeated under its key happens once."""

import asyncio

from tests.support.team import Team


async def test_repeats_at_once_and_after_a_restart_get_the_first_result(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    write = {"workspaceId": team.id, "thought": "CLAIM: x", "key": "k"}
    results = await asyncio.gather(*(team.a.call("thought", **write) for _ in range(5)))
    again = await connect(server.restart(), "msgpack", bearer=team.a.token)

    assert results == [await again.call("thought", **write)] * 5
    assert (await again.call("read_events", workspaceId=team.id))["seq"] == 4


async def test_a_key_is_its_agents_own_and_for_one_write(team):
    await team.a.call("thought", thought="one", key="k")

    await team.a.refused("invalid_request", "thought", thought="two", key="k")
    await team.a.refused("invalid_request", "post_message", workspaceId=team.id, content="one", key="k")
    assert (await team.b.call("thought", thought="one", key="k"))["thoughtNumber"] == 2


async def test_a_refused_write_does_not_use_up_its_key(team):
    write = {"thought": "x", "branchId": "alt", "branchFromThought": 1, "key": "k"}
    await team.a.refused("not_found", "thought", **write)
    await team.b.call("thought", thought="one")

    assert (await team.a.call("thought", **write))["thoughtNumber"] == 2


async def test_a_repeat_does_not_stray_to_where_the_agent_has_moved(team):
    first = await team.a.call("thought", thought="last", nextThoughtNeeded=False, key="k")
    await team.a.call("create_workspace", name="elsewhere", description="")

    assert await team.a.call("thought", thought="last", nextThoughtNeeded=False, key="k") == first
    assert (await team.a.call("read_thoughts"))["count"] == 0


async def test_a_workspace_is_created_once(team):
    created = [await team.a.call("create_workspace", name="w", description="", key="k") for _ in range(2)]

    assert created[0] == created[1]
    assert len((await team.a.call("whoami"))["workspaces"]) == 2


async def test_a_repeat_is_answered_even_when_the_write_ended_the_right_to_make_it(team):
    handover = {"workspaceId": team.id, "to": "agent-a", "key": "k"}

    assert await team.lead.call("transfer_coordinator", **handover) == await team.lead.call(
        "transfer_coordinator", **handover
    )
