"""Claims and conflicts, through a real server."""

import pytest

from tests.support.formulas import pigeonhole
from tests.support.team import Team
from thoughtbox_client import Client

POOL = "the pool is exhausted"


async def say(team, who, text, **args):
    return await who.call("thought", workspaceId=team.id, thought=text, **args)


async def ask(team, operation, who=None, **args):
    return await (who or team.lead).call(operation, workspaceId=team.id, **args)


async def texts(team, **args):
    return [claim["text"] for claim in (await ask(team, "list_claims", **args))["claims"]]


async def dispute(team, a="x", b="¬x"):
    """Returns the arguments that name the conflict, and the ids of A's claim and B's."""
    await say(team, team.a, f"CLAIM: {a}")
    [conflict] = (await say(team, team.b, f"CLAIM: {b}"))["conflicts"]
    names = {"workspaceId": team.id, "conflictId": conflict["conflictId"], "reason": "measured"}
    return names, *(claim["claimId"] for claim in conflict["claims"])


async def test_a_message_contradicts_a_thought_and_everyone_hears(team):
    await say(team, team.a, "CLAIM: the cache is warm")
    posted = await ask(team, "post_message", team.b, content="CLAIM: the cache isn't warm")
    [conflict] = posted["conflicts"]
    assert (conflict["type"], conflict["claims"][1]["messageId"]) == ("negation", posted["messageId"])
    assert "outdated" in posted["hint"]
    assert (await team.lead.event("conflict_detected"))["data"]["conflictId"] == conflict["conflictId"]


async def test_a_retraction_reaches_all_that_rests_on_it(team):
    claim_id = (await say(team, team.a, "CLAIM: x"))["claims"][0]["claimId"]
    await say(team, team.b, "PREMISE: x\nCLAIM: y")
    await say(team, team.lead, "y ⊢ z")
    first = await ask(team, "affected", claimId=claim_id, limit=2)
    rest = await ask(team, "affected", claimId=claim_id, cursor=first["nextCursor"])
    resting = first["claims"] + rest["claims"]
    assert [claim["text"] for claim in resting] == ["x", "y", "y ⊢ z"]

    names = {"workspaceId": team.id, "claimId": claim_id, "reason": "wrong"}
    await team.b.refused("forbidden", "retract_claim", **names)
    await team.a.call("retract_claim", **names)
    await team.a.refused("precondition_failed", "retract_claim", **names)
    event = await team.b.event("premise_undermined")
    assert event["data"] == {"claimId": claim_id, "affected": [claim["claimId"] for claim in resting]}
    assert [claim["text"] for claim in (await ask(team, "catch_up", team.b))["undermined"]] == ["y", "x"]
    await say(team, team.b, "CLAIM: y")
    assert await texts(team, status="undermined") == ["y ⊢ z"]


async def test_a_member_answers_for_its_delegate(team):
    said = await say(team, team.a, "CLAIM: x", agentId=f"sub-{team.id}")
    await say(team, team.b, "CLAIM: ¬x")
    assert len((await ask(team, "catch_up", team.a))["conflicts"]) == 1
    await ask(team, "retract_claim", team.a, claimId=said["claims"][0]["claimId"], reason="wrong")
    assert (await ask(team, "catch_up", team.b)).get("conflicts", []) == []


async def test_all_is_the_same_after_a_restart(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    hard = await say(team, team.a, f"CLAIM: {pigeonhole(10)}")
    assert hard["unchecked"] == [hard["claims"][0]["claimId"]]
    names, _, _ = await dispute(team, "latency ↑", "latency fell")
    await team.a.call("resolve_conflict", **names, dismiss=True)
    await dispute(team, "the timeout is 30 s", "the timeout is 5 s")
    await dispute(
        team, "the build fails because the disk is full", "the build fails because the token expired"
    )
    await say(team, team.lead, "CLAIM: the timeout is 9 s\nCLAIM: p ∨ q\nCLAIM: ¬p")
    fallen = (await say(team, team.a, "CLAIM: x"))["claims"][0]["claimId"]
    await say(team, team.b, "PREMISE: x\nCLAIM: y")
    await ask(team, "retract_claim", claimId=fallen, reason="wrong")
    before = [await ask(team, operation) for operation in ("list_claims", "list_conflicts")]
    assert before[0]["claims"][0]["unchecked"]
    assert [conflict["claimCount"] for conflict in before[1]["conflicts"]] == [2, 3, 2]

    server.restart()
    team.lead = await connect(server, bearer=team.lead.token)
    assert [await ask(team, operation) for operation in ("list_claims", "list_conflicts")] == before
    said = await say(team, team.lead, "CLAIM: latency ↑\nCLAIM: ¬q")
    assert [conflict["type"] for conflict in said["conflicts"]] == ["logic"]
    assert (
        len((await ask(team, "retract_claim", claimId=fallen, reason="fixed", outdated=True))["restored"])
        == 1
    )


async def test_the_sdk_has_each_operation(server):
    async with Client(server.url, name="Ada") as ada:
        workspace = (await ada.create_workspace("w", "")).workspace_id
        await ada.thought("CLAIM: latency ↑\nCLAIM: latency fell")
        [conflict] = (await ada.list_conflicts(workspace, "open")).conflicts
        assert (await ada.check_claim(workspace, "latency ↑")).conflicts == [conflict]
        kept, lost = (await ada.list_claims(workspace)).claims
        assert (await ada.affected(workspace, lost.claim_id)).claims == []
        await ada.resolve_conflict(workspace, conflict.conflict_id, "measured", keep=kept.claim_id)
        assert (
            await ada.retract_claim(workspace, lost.claim_id, "old", outdated=True)
        ).claim.status == "outdated"


@pytest.mark.parametrize("premise", ["the disk is full", "[S1]"])
async def test_a_premise_on_a_claim_that_has_fallen_draws_a_warning(team, premise):
    claim = (await say(team, team.a, "CLAIM: the disk is full"))["claims"][0]["claimId"]
    assert "warnings" not in await say(team, team.b, f"PREMISE: {premise}")
    await ask(team, "retract_claim", claimId=claim, reason="wrong host")

    [warning] = (await say(team, team.b, f"PREMISE: {premise}\nCLAIM: backups fail"))["warnings"]
    assert f"{claim}, which is retracted" in warning
    [notice] = (await team.a.call("wait"))["notices"]
    assert (notice["reason"], "wrong host" in notice["text"]) == ("retracted", True)
