"""Reviews, merges and consensus."""


async def proposed(team):
    problem = await team.problem(owner=team.a)
    thought = await team.a.call("thought", thought="The fix")
    proposal = await team.proposal(team.a, thought["branchId"], problemId=problem)
    return proposal, {"workspaceId": team.id, "proposalId": proposal}, thought


async def test_a_merge_needs_anothers_approval_and_happens_once(team):
    proposal, merge, _ = await proposed(team)
    own_review = merge | {"verdict": "approve", "reasoning": ""}
    await team.a.refused("forbidden", "review_proposal", **own_review)
    await team.a.refused("forbidden", "review_proposal", **own_review, agentId=f"puppet of {team.id}")
    assert (await team.review(team.b, proposal, "comment"))["proposalStatus"] == "reviewing"
    await team.lead.refused("precondition_failed", "merge_proposal", **merge, override="in a hurry")

    await team.review(team.b, proposal)
    await team.lead.call("merge_proposal", **merge, mergeMessage="Merged the fix")
    await team.lead.refused("precondition_failed", "merge_proposal", **merge)
    await team.b.refused("precondition_failed", "review_proposal", **own_review)
    assert [each["thought"] for each in (await team.b.call("read_thoughts"))["thoughts"]] == [
        "Merged the fix"
    ]
    assert len((await team.b.call("list_proposals", workspaceId=team.id, status="merged"))["proposals"]) == 1
