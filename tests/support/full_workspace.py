"""A private workspace in which every type of event has happened, and what a server says of it."""

import json

KEYED_WRITE = {"thought": "Said once", "branchId": "main", "key": "the-key"}


async def build(connect, server, *, with_expired_lease=False):
    """Returns the workspace's id, and its members' tokens by their ids. `ada` made KEYED_WRITE."""
    lead, ada, bo, guest = [
        await (await connect(server)).register(name.title(), agentId=name)
        for name in ("lead", "ada", "bo", "guest")
    ]
    begun = await lead.call("thought", thought="The API is slow", sessionTitle="Latency", sessionTags=["api"])
    created = await lead.call(
        "create_workspace",
        name="incident",
        description="Café ≠ 遅い",
        sessionId=begun["sessionId"],
        private=True,
    )
    here = {"workspaceId": created["workspaceId"]}
    for member in (ada, bo, guest):
        await member.call("join_workspace", **here, invite=created["invite"])
    await guest.call("leave_workspace", **here)

    problems = []
    for member, title in ((ada, "Check the pool"), (bo, "Check the cache")):
        problems.append((await lead.call("create_problem", **here, title=title, description=""))["problemId"])
        await member.call("claim_problem", **here, problemId=problems[-1], paths=["src/db"])
    await ada.call("update_problem", **here, problemId=problems[0], comment="Looking")
    files = [{"path": "src/db/pool.py", "lines": [[3, 5]], "theirLines": [[4, 4]]}]
    for clashing in (files, [*files, files[0] | {"path": "README.md"}], []):
        clashes = [{"agentId": "bo", "files": clashing}] if clashing else []
        await ada.call("report_changes", **here, paths=["src/db/pool.py"], compared=["bo"], clashes=clashes)
    blamed = await ada.call("thought", thought="CLAIM: the pool is exhausted")
    await ada.call(
        "thought", thought="PREMISE: the pool is exhausted\nCLAIM: we need more connections", agentId="aide"
    )
    denied = await bo.call("thought", thought="CLAIM: ¬(the pool is exhausted)")
    await lead.call(
        "resolve_conflict",
        **here,
        conflictId=denied["conflicts"][0]["conflictId"],
        keep=denied["claims"][0]["claimId"],
        reason="Measured",
    )
    await bo.call("thought", thought="It is half empty", isRevision=False)
    await bo.call("thought", thought="It is nearly empty", isRevision=True, revisesThought=3)

    proposed = await bo.call(
        "create_proposal",
        **here,
        title="Warm it",
        description="",
        sourceBranch=denied["branchId"],
        problemId=problems[1],
    )
    proposal = {**here, "proposalId": proposed["proposalId"]}
    await ada.call("review_proposal", **proposal, verdict="approve", reasoning="Agreed")
    await lead.call("merge_proposal", **proposal, mergeMessage="Warm the cache")
    marked = await lead.call(
        "mark_consensus", **here, name="Cause", description="", thoughtRef=blamed["thoughtRef"]
    )
    await bo.call("endorse_consensus", **here, consensusId=marked["consensusId"])

    posted = await ada.call("post_message", **here, content="@bo\nCLAIM: the timeout is 30 s")
    await bo.call("thought", thought="CLAIM: the timeout is 5 s")
    waits = await bo.call("post_message", **here, content="CLAIM: a call waits for ever")
    claim_id, against = (each["claims"][0]["claimId"] for each in (waits, posted))
    await bo.call(
        "flag_conflict", **here, pairs=[{"claimId": claim_id, "against": against, "reason": "It ends"}]
    )
    await lead.call("post_system_message", **here, problemId=problems[0], content="Deployed")
    asked = await bo.call("ask", **here, question="May we restart it?")
    await (await admin_of(connect, server)).call(
        "answer", **here, questionId=asked["questionId"], content="Yes"
    )
    leaked = await bo.call("post_message", **here, content="The password is hunter2")
    await bo.call("redact", **here, seq=leaked["seq"], reason="A password")
    for archived in (True, False):
        await lead.call("archive_workspace", **here, archived=archived)
    await lead.call("transfer_coordinator", **here, to="ada")
    if with_expired_lease:
        await lead.event("lease_expired")
    await ada.call("thought", **here, **KEYED_WRITE)
    return here["workspaceId"], {each.agent_id: each.token for each in (lead, ada, bo)}


async def admin_of(connect, server):
    admin = await connect(server)
    await admin.call("hello", admin=True)
    return admin


async def readings(wire, workspace_id):
    names = (
        "read_events",
        "list_claims",
        "list_conflicts",
        "list_problems",
        "list_proposals",
        "list_consensus",
    )
    return {name: await wire.call(name, workspaceId=workspace_id) for name in (*names, "timeline", "verify")}


def values_in(text):
    return [json.loads(line) for line in text.splitlines()]
