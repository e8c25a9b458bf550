"""Messages and mentions."""

import asyncio


async def test_posts_made_at_once_are_all_kept_and_since_misses_none(team):
    channel = {"workspaceId": team.id, "problemId": await team.problem()}
    posts = [
        wire.call("post_message", **channel, content=str(each))
        for each in range(40)
        for wire in (team.a, team.b)
    ]
    counts = [posted["channelMessageCount"] for posted in await asyncio.gather(*posts)]
    messages = (await team.lead.call("read_channel", **channel))["messages"]

    assert sorted(counts) == list(range(1, 81))
    assert (await team.lead.call("read_channel", **channel, since=messages[9]["timestamp"]))[
        "messages"
    ] == messages[10:]
    assert (await team.lead.call("read_channel", workspaceId=team.id))["messages"] == []
    await team.a.refused("not_found", "post_message", workspaceId=team.id, problemId="nothing", content="x")


async def test_the_sender_of_a_system_message_answers_for_its_claims(team):
    await team.a.call("post_system_message", workspaceId=team.id, content="CLAIM: the build is green")
    await team.b.call("thought", thought="CLAIM: ¬(the build is green)")

    assert [notice["reason"] for notice in (await team.a.call("wait"))["notices"]] == ["contradicted"]
