"""An agent that has only the toolkit can do the main job."""

import json
import uuid

import pytest

from thoughtbox_client import Toolkit

pytestmark = pytest.mark.sqlite_only


class Model:
    def __init__(self, client, workspace_id):
        toolkit = Toolkit(client, workspace_id)
        self.notices = toolkit.notices
        self.tools = {each.__name__: each for each in toolkit.tools}

    async def call(self, tool, **args):
        return json.loads(await self.tools[tool](**args))


@pytest.fixture
async def pair(server, client):
    name = f"incident {uuid.uuid4()}"
    clients = [await client(server, name=each) for each in ("Ada", "Bo")]
    return [Model(each, await each.join_or_create(name)) for each in clients]


async def test_a_related_claim_is_flagged_heard_of_once_and_settled(pair):
    ada, bo = pair
    await ada.call("thought", thought="CLAIM: the pool has 10 connections")
    (related,) = (await bo.call("thought", thought="CLAIM: the pool has unlimited connections"))["related"]
    assert await ada.notices() == ""

    flagged = await bo.call(
        "flag_conflict", claim_id=related["near"], against=related["claimId"], reason="a limit"
    )
    conflict_id = flagged["conflicts"][0]["conflictId"]

    assert conflict_id in await ada.notices()
    assert await ada.notices() == ""
    assert [each["id"] for each in (await ada.call("catch_up"))["conflicts"]] == [conflict_id]
    settled = await ada.call(
        "resolve_conflict", conflict_id=conflict_id, reason="So", keep=related["near"], wrong=""
    )
    assert settled["conflict"]["status"] == "resolved"
    retracted = await bo.call("retract_claim", claim_id=related["near"], reason="Capped", outdated=True)
    assert retracted["claim"]["status"] == "outdated"


async def test_a_long_message_can_be_read_whole(pair):
    ada, bo = pair
    content = "@ada " + "word " * 3000 + "end"
    posted = await bo.call("post_message", content=content)

    assert f'"since": {posted["seq"] - 1}' in await ada.tools["wait"]()
    assert (await ada.call("read_events", since=posted["seq"] - 1))["events"][0]["data"]["content"] == content


async def test_a_persons_answer_is_a_notice(server, client):
    ada, person = await client(server, name="Ada"), await client(server, name="Pat", admin=True)
    workspace_id = await ada.join_or_create(f"release {uuid.uuid4()}")
    model = Model(ada, workspace_id)

    asked = await model.call("ask", question="May I drop the table?")
    await person.answer(workspace_id, asked["questionId"], "Keep it")

    assert "Keep it" in await model.notices()


async def test_a_refusal_is_a_result_that_names_the_cause(pair):
    refusal = await pair[0].call("thought", thought=" ")

    assert refusal["code"] == "invalid_args"
    assert "thought" in refusal["error"]


async def test_joining_by_name_follows_the_workspace(server, client):
    ada, bo, name = await client(server, name="Ada"), await client(server, name="Bo"), f"app {uuid.uuid4()}"
    assert await ada.join_or_create(name) == await bo.join_or_create(name)

    await bo.thought("Here")

    async for event in ada.events():
        if event.type == "thought_added":
            break
    assert event.data.thought == "Here"
