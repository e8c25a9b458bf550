"""How a conflict says where each claim stands, and how it ended."""


def say(agent, text, **args):
    return agent.call("thought", thought=text, **args)


def conflicts(workspace):
    return workspace.lead.call("list_conflicts", workspaceId=workspace.id)["conflicts"]


def test_a_refutation_and_the_claim_in_its_words_are_on_two_sides(workspace):
    say(workspace.a, "REFUTE: the backup is corrupt — the checksums match", scope="eu")
    (conflict,) = say(workspace.b, "CLAIM: the backup is corrupt", scope="eu")["conflicts"]

    denial, claim = conflict["claims"]
    assert (denial["side"], claim["side"], claim["kind"], "assertion" in claim) == (0, 1, "claim", False)
    assert (denial["assertion"], denial["reason"], denial["scope"]) == (
        "Not true: the backup is corrupt",
        "the checksums match",
        "eu",
    )


def test_one_can_see_what_falls_and_then_name_the_claim_that_is_wrong(workspace):
    say(workspace.a, "CLAIM: x ∨ y")
    wrong = say(workspace.b, "CLAIM: ¬x")["claims"][0]["claimId"]
    say(workspace.b, "PREMISE: ¬x\nCLAIM: we can ship")
    (conflict,) = say(workspace.lead, "CLAIM: ¬y")["conflicts"]
    verdict = {"workspaceId": workspace.id, "conflictId": conflict["conflictId"], "wrong": wrong}

    preview = workspace.lead.call("preview_resolution", **verdict)
    resolved = workspace.lead.call("resolve_conflict", **verdict, reason="Measured")
    assert [each["text"] for each in preview["undermined"]] == ["we can ship"]
    assert {each["claimId"] for each in preview["withdrawn"] + preview["undermined"]} == {
        wrong,
        *resolved["undermined"],
    }
    closed = workspace.event("conflict_resolved")
    for settled in (resolved["conflict"], closed["data"], *conflicts(workspace)):
        assert (settled["verdict"], settled["verdictClaimId"]) == ("wrong", wrong)
        assert (settled["settledBy"], settled["settledAt"]) == (workspace.lead.agent_id, closed["at"])


def test_a_settled_conflict_names_the_one_that_follows_it(workspace):
    first = say(workspace.a, "CLAIM: the timeout is 30 s")["claims"][0]["claimId"]
    say(workspace.b, "CLAIM: the timeout is 5 s")
    say(workspace.lead, "CLAIM: the timeout is 9 s")
    workspace.a.call("retract_claim", workspaceId=workspace.id, claimId=first, reason="Misread")

    earlier, later = conflicts(workspace)
    assert (earlier["verdict"], earlier["followedBy"], later["status"]) == (
        "withdrawn",
        later["conflictId"],
        "open",
    )


def test_a_marker_has_fallen_with_its_claim(workspace):
    here = {"workspaceId": workspace.id}
    written = say(workspace.a, "CLAIM: the pool is the cause")
    workspace.lead.call(
        "mark_consensus", **here, name="Cause", description="", thoughtRef=written["thoughtRef"]
    )
    workspace.a.call("retract_claim", **here, claimId=written["claims"][0]["claimId"], reason="It is not")

    assert workspace.b.call("list_consensus", **here)["markers"][0]["fallen"] is True
    assert workspace.b.call("catch_up", **here)["agreed"][0]["status"] == "fallen"
