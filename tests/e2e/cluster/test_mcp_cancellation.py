"""A cancellation may reach another node than the call that it cancels."""

import asyncio

from tests.support.mcp import RawSession


async def test_a_wait_cancelled_through_another_node_loses_no_notice(team, nodes):
    here = await RawSession(nodes[0], team.a.token).initialize()
    there = RawSession(nodes[1], team.a.token, here.session_id)
    waiting = asyncio.create_task(here.call("wait", 7, timeout=30))
    await there.cancel(7)
    await there.call("whoami")
    await team.lead.call("post_message", workspaceId=team.id, content="@agent-a late")
    ignored = await waiting

    assert (await there.call("whoami"))["notices"] == ignored["notices"]
    assert "notices" not in await here.call("whoami")


async def test_a_cancellation_that_crosses_the_result_loses_no_notice(team, nodes):
    here = await RawSession(nodes[0], team.a.token).initialize()
    there = RawSession(nodes[1], team.a.token, here.session_id)
    await team.lead.call("post_message", workspaceId=team.id, content="@agent-a late")
    ignored = await here.call("wait", 7)
    await there.cancel(7)

    assert (await there.call("whoami"))["notices"] == ignored["notices"]
