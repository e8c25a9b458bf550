import asyncio
import json

import pytest
from mcp import MCPError

from tests.support.mcp import NEWEST, over_http, over_stdio
from tests.support.wire import PATIENCE_S

pytestmark = pytest.mark.sqlite_only


async def read(model, uri):
    return (await model.client.read_resource(uri)).contents[0].text


@pytest.mark.parametrize("open_model", ["http-older", "stdio-newest"], indirect=True)
async def test_the_cipher_is_listed_first_and_every_listed_resource_can_be_read(open_model):
    model = await open_model()
    uris = [each.uri for each in (await model.client.list_resources()).resources]
    cipher, hub, gateway = [await read(model, uri) for uri in uris]
    thought = json.loads(await read(model, "thoughtbox://gateway/operations/thought"))

    assert uris[0] == "thoughtbox://cipher"
    assert "CLAIM:" in cipher
    assert "register" in [each["name"] for each in json.loads(hub)["operations"]]
    assert thought in json.loads(gateway)["operations"]
    assert len((await model.client.list_resource_templates()).resource_templates) == 3
    with pytest.raises(MCPError, match="no resource"):
        await read(model, "thoughtbox://hub/operations/thought")


async def test_a_channel_is_for_members_only(server, agent_a, team):
    problem = await team.problem()
    await team.b.call("post_message", workspaceId=team.id, problemId=problem, content="Found it")
    uri = f"thoughtbox://hub/{team.id}/channels/{problem}"

    assert [each["content"] for each in json.loads(await read(agent_a, uri))] == ["Found it"]
    async with over_http(server) as outsider:
        await outsider.register("Outsider")
        with pytest.raises(MCPError, match="not a member"):
            await read(outsider, uri)


async def test_a_channel_of_long_messages_gives_the_latest_that_fit(agent_a, team):
    problem = await team.problem()
    for letter in "abcdefg":
        await team.b.call("post_message", workspaceId=team.id, problemId=problem, content=letter * 250_000)
    messages = json.loads(await read(agent_a, f"thoughtbox://hub/{team.id}/channels/{problem}"))

    assert [each["content"][0] for each in messages] == list("defg")


@pytest.mark.filterwarnings("ignore:.*subscribe")
async def test_a_subscriber_hears_of_anothers_post(server, team, tmp_path, sessions):
    problem, heard = await team.problem(), asyncio.Queue()
    uri, env = f"thoughtbox://hub/{team.id}/channels/{problem}", {"THOUGHTBOX_TOKEN": team.a.token}
    older = await sessions(over_stdio(server.url, tmp_path, env=env, message_handler=heard.put))
    newest = await sessions(over_stdio(server.url, tmp_path, env=env, mode=NEWEST))
    by_http = await sessions(over_http(server, NEWEST, team.a.token))
    await older.client.subscribe_resource(uri)
    async with (
        asyncio.timeout(PATIENCE_S),
        newest.client.listen(resource_subscriptions=[uri]) as one,
        by_http.client.listen(resource_subscriptions=[uri]) as other,
    ):
        await team.b.call("post_message", workspaceId=team.id, problemId=problem, content="News")

        assert [(await anext(each)).uri for each in (one, other)] == [uri, uri]
        assert (await heard.get()).params.uri == uri
