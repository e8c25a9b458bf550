"""What a message records, and whom it mentions."""

import pytest


def test_a_system_message_records_its_sender(workspace):
    workspace.a.call(
        "post_system_message", workspaceId=workspace.id, content="CI is red", ref='{"thought_number": "3"}'
    )

    (message,) = workspace.b.call("read_channel", workspaceId=workspace.id)["messages"]
    assert (message["agentId"], message["sentBy"], message["ref"]) == (
        "system",
        workspace.a.agent_id,
        {"thoughtNumber": 3},
    )


@pytest.mark.parametrize(
    ("content", "mentions_b", "warns"),
    [
        ("@agent-b look", True, False),
        ("Over to you, @Agent-B.", True, False),
        ("(@AGENT-B--urgent? no: @agent-b-)", True, True),
        ("@agent-bb", False, True),
        ("write to ops@agent-b.example", False, False),
        ("`@agent-b` and\n```\n@cache\n```", False, False),
        ("install @types/node, then add @retry(3)", False, False),
    ],
)
def test_mentions(workspace, content, mentions_b, warns):
    posted = workspace.a.call("post_message", workspaceId=workspace.id, content=content)

    message = workspace.event("message_posted")["data"]
    assert (message.get("mentions"), "warnings" in posted) == (
        [workspace.b.agent_id] if mentions_b else None,
        warns,
    )
