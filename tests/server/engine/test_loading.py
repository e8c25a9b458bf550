"""Which calls load a workspace, and when one is unloaded."""

import asyncio

import pytest

from tests.support.team import Team
from tests.support.wire import eventually, metric
from thoughtbox_server.engine import writers


async def loaded(server):
    return await asyncio.to_thread(metric, server, "loaded_logs")


async def until_loaded(server, count):
    async def is_so():
        return await loaded(server) == count

    await eventually(is_so)


async def with_workspace(connect, server, claims=0):
    wire = await (await connect(server)).register("Ada")
    created = await wire.call("create_workspace", name="w", description="", subscribe=False)
    text = "\n".join(f"CLAIM: shard_{number} is up" for number in range(claims))
    await wire.call("thought", thought=text or "Nothing yet")
    return wire, created["workspaceId"]


async def test_hello_and_listing_load_nothing(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    await team.problem()
    await team.b.call("leave_workspace", workspaceId=team.id)
    server.kill()
    server.start()

    for member, expected in ((team.a, [team.id]), (team.b, [])):
        wire = await connect(server)
        assert (await wire.call("hello", token=member.token))["workspaces"] == expected
    [listed] = (await wire.call("list_workspaces"))["workspaces"]
    assert (listed["name"], listed["agentCount"], listed["problemCount"]) == ("incident", 2, 1)
    assert await loaded(server) == 0

    await wire.call("join_workspace", workspaceId=team.id)
    assert (await wire.call("list_workspaces"))["workspaces"][0]["agentCount"] == 3


@pytest.mark.sqlite_only
async def test_an_idle_workspace_stays_loaded_while_a_member_is_connected(start_server, connect):
    server = start_server(constants={(writers, "IDLE_S"): 0})
    staying, _ = await with_workspace(connect, server)
    leaving, _ = await with_workspace(connect, server)
    await leaving.socket.close()
    await until_loaded(server, 1)
    await staying.call("read_thoughts")
    assert await loaded(server) == 1

    await staying.socket.close()
    await until_loaded(server, 0)


@pytest.mark.sqlite_only
async def test_past_the_memory_limit_a_workspace_with_nobody_connected_goes_first(start_server, connect):
    # Room for two of these workspaces, but not for three.
    server = start_server("--max-memory-bytes", 2_400_000, constants={(writers, "IN_USE_S"): 0})
    oldest, _ = await with_workspace(connect, server, claims=120)
    gone, _ = await with_workspace(connect, server, claims=120)
    await gone.socket.close()
    assert await loaded(server) == 2
    await with_workspace(connect, server, claims=120)
    await until_loaded(server, 2)

    await oldest.call("list_conflicts", workspaceId=(await oldest.call("whoami"))["activeSessionId"])
    assert await loaded(server) == 2
    back = await connect(server, bearer=gone.token)
    denial = await back.call("thought", thought="CLAIM: shard_7 is not up", agentId="doubter")
    assert len(denial["conflicts"]) == 1


@pytest.mark.sqlite_only
async def test_a_followed_workspace_outlasts_the_memory_limit_with_a_warning(start_server, connect):
    server = start_server("--max-memory-bytes", 1, constants={(writers, "IN_USE_S"): 0})
    await Team.assemble(connect, server)
    await with_workspace(connect, server)
    await until_loaded(server, 1)

    assert "--max-memory-bytes" in server.stderr


@pytest.mark.sqlite_only
async def test_check_claim_counts_against_the_rate(start_server, connect):
    wire, workspace_id = await with_workspace(connect, start_server("--rate", 1))
    replies = [await wire.ask("check_claim", workspaceId=workspace_id, claim="p") for _ in range(30)]

    assert {each.get("error", {}).get("code") for each in replies} == {None, "rate_limited"}
