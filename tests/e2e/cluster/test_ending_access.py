"""Access that ends on one node ends on all."""

import pytest

from tests.e2e.cluster.helpers import post


@pytest.mark.parametrize(
    ("operation", "code"),
    [
        ("leave_workspace", "not_member"),
        ("remove_member", "not_member"),
        ("revoke_token", "unauthenticated"),
        ("reissue_token", "unauthenticated"),
        ("delete_workspace", "history_changed"),
    ],
)
async def test_a_stream_on_another_node_ends(team, nodes, connect, operation, code):
    await team.b.events_to((await post(team.a, team, "before"))["seq"])
    elsewhere = await connect(nodes[0], bearer=team.b.token)
    if operation != "leave_workspace":
        await elsewhere.call("hello", admin=True)
    await elsewhere.call(
        operation,
        workspaceId=team.id,
        **{} if operation == "delete_workspace" else {"agentId": team.b.agent_id},
    )

    assert (await team.b.stream_error())["code"] == code
    assert "error" in await team.b.ask("read_events", workspaceId=team.id)
