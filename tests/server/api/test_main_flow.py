"""The main job, end to end."""

import hashlib

import pytest
import rfc8785

CLAIM = "API latency caused by db regression"


@pytest.mark.parametrize("codec", ["json", "msgpack", None])
async def test_the_nine_steps_run_with_nothing_between(server, connect, codec):
    lead = await (await connect(server, codec)).register("Coordinator")
    alpha = await (await connect(server, codec)).register("Claude Alpha")
    created = await lead.call("create_workspace", name="debugging", description="Why is it slow?")
    here, session = {"workspaceId": created["workspaceId"]}, created["mainSessionId"]
    await alpha.call("join_workspace", **here)
    problem = (await lead.call("create_problem", **here, title="Latency", description="p99"))["problemId"]
    claimed = await alpha.call("claim_problem", **here, problemId=problem)
    branch = claimed["branchId"]
    thought = await alpha.call(
        "thought", thought="It is the pool", branchId=branch, branchFromThought=0, nextThoughtNeeded=True
    )
    await alpha.call("post_message", **here, problemId=problem, content="Found it")
    proposal = await alpha.call(
        "create_proposal",
        **here,
        title="Grow the pool",
        description="",
        sourceBranch=branch,
        problemId=problem,
    )
    proposed = {**here, "proposalId": proposal["proposalId"]}
    await lead.call("review_proposal", **proposed, verdict="approve", reasoning="Sound")
    merged = await lead.call("merge_proposal", **proposed)
    marked = await lead.call(
        "mark_consensus", **here, name="Cause", description="", thoughtRef=f"{session}#7"
    )

    assert (branch, claimed["branchFromThought"]) == (f"claude-alpha/{problem}", 0)
    assert (thought["sessionId"], thought["thoughtNumber"]) == (session, 1)
    assert (merged["mergeThoughtNumber"], merged["proposal"]["status"]) == (1, "merged")
    assert marked["marker"]["thoughtRef"] == f"{session}#7"
    assert "names no thought" in marked["warnings"][0]

    seen = await lead.events_to(marked["seq"])
    assert [event["type"] for event in seen] == [
        "agent_joined",
        "problem_created",
        "problem_claimed",
        "thought_added",
        "message_posted",
        "proposal_created",
        "proposal_reviewed",
        "thought_added",
        "proposal_merged",
        "problem_status_changed",
        "consensus_marked",
    ]
    assert [event["seq"] for event in seen] == list(range(2, 13))
    assert await alpha.events_to(marked["seq"]) == seen[1:]
    assert (seen[3]["data"]["agentName"], seen[4]["data"]["content"]) == ("Claude Alpha", "Found it")
    assert seen[9]["data"]["resolution"] == "Grow the pool"

    merge = seen[7]["data"]
    content = {
        "agentId": lead.agent_id,
        "parentHash": "0" * 64,
        "thought": "Grow the pool",
        "thoughtNumber": 1,
        "mergedHash": thought["contentHash"],
    }
    assert merge["contentHash"] == hashlib.sha256(rfc8785.dumps(content)).hexdigest()
    verified = await alpha.call("verify", **here)
    assert (verified["valid"], verified["checked"]) == (True, 2)


async def test_a_contradiction_is_in_the_reply_pushed_to_all_and_marked_in_the_diff(team, server, connect):
    watcher = await connect(server, "msgpack")
    await watcher.call("subscribe", workspaceId=team.id)
    await team.a.call("thought", thought=f"CLAIM: {CLAIM}", branchId="a", branchFromThought=0)
    reply = await team.b.call(
        "thought",
        thought=f"CLAIM: ¬({CLAIM})\nREFUTE: [S3] ⊖ Agent-A/CLAIM bc log vol w/in normal range",
        branchId="b",
        branchFromThought=0,
    )

    (conflict,) = reply["conflicts"]
    assert (conflict["type"], conflict["certainty"], conflict["status"]) == ("negation", "certain", "open")
    assert (conflict["claimA"], conflict["claimB"]) == (CLAIM, f"¬({CLAIM})")
    assert {claim["thoughtRef"] for claim in conflict["claims"]} == {f"{team.id}/a#1", f"{team.id}/b#1"}
    for listener in (team.a, watcher):
        thought, alert = (await listener.events_to(reply["seq"]))[-2:]
        assert (thought["type"], alert["type"]) == ("thought_added", "conflict_detected")
        assert conflict.items() <= alert["data"].items()

    diff = await team.lead.call("diff_branches", workspaceId=team.id, branchA="a", branchB="b", width=120)
    assert [each["conflictId"] for each in diff["conflicts"]] == [conflict["conflictId"]]
    title, first_row = diff["rendered"].splitlines()[:2]
    assert title.index("Agent-A") < title.index("┬") < title.index("Agent-B")
    assert first_row.index(f"CLAIM: {CLAIM}") < first_row.index("CLAIM: ¬(")
    assert diff["rendered"].count("CONFLICT 1") == 3


async def test_a_claim_in_a_message_is_checked_against_thoughts(team):
    await team.a.call("thought", thought="CLAIM: the cache is warm")
    posted = await team.b.call("post_message", workspaceId=team.id, content="CLAIM: ¬(the cache is warm)")

    (conflict,) = posted["conflicts"]
    assert conflict["claims"][1]["messageId"] == posted["messageId"]


async def test_workspaces_do_not_share_claims(team):
    await team.a.call("thought", thought="CLAIM: the cache is warm")
    await team.b.call("create_workspace", name="elsewhere", description="")

    assert (await team.b.call("thought", thought="CLAIM: ¬(the cache is warm)"))["conflicts"] == []
