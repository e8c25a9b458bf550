"""Raising, listing and settling claims and conflicts."""

import pytest

from tests.support.formulas import pigeonhole_clauses

POOL = "the pool is exhausted"


def say(workspace, who, text, **args):
    return who.call("thought", workspaceId=workspace.id, thought=text, **args)


def ask(workspace, operation, who=None, **args):
    return (who or workspace.lead).call(operation, workspaceId=workspace.id, **args)


def texts(workspace, **args):
    return [claim["text"] for claim in ask(workspace, "list_claims", **args)["claims"]]


def dispute(workspace, a="x", b="¬x"):
    """Returns the arguments that name the conflict, and the ids of A's claim and B's."""
    say(workspace, workspace.a, f"CLAIM: {a}")
    [conflict] = say(workspace, workspace.b, f"CLAIM: {b}")["conflicts"]
    names = {"workspaceId": workspace.id, "conflictId": conflict["conflictId"], "reason": "measured"}
    return names, *(claim["claimId"] for claim in conflict["claims"])


def approved_proposal(workspace, problem, branch):
    proposal = workspace.proposal(workspace.a, branch, problemId=problem)
    workspace.review(workspace.b, proposal)
    return {"workspaceId": workspace.id, "proposalId": proposal, "mergeMessage": "Merged"}


@pytest.mark.parametrize(("revised", "alerts"), [(True, 0), (False, 1)])
def test_a_revised_claim_raises_no_alert(workspace, revised, alerts):
    say(workspace, workspace.a, "CLAIM: x")
    if revised:
        say(workspace, workspace.a, "I misread the graph", isRevision=True, revisesThought=1)
    assert len(say(workspace, workspace.b, "CLAIM: ¬x")["conflicts"]) == alerts


def test_reporting_a_fix_takes_one_call_before_the_merge(workspace):
    problem = workspace.problem(owner=workspace.a)
    first = say(workspace, workspace.a, f"CLAIM: {POOL}")
    say(workspace, workspace.a, f"PREMISE: {POOL}\nCLAIM: the root cause is a connection leak")
    report = say(workspace, workspace.a, "Fixed. CLAIM: the pool isn't exhausted")
    claim_id = first["claims"][0]["claimId"]
    assert all(part in report["hint"] for part in ("retract_claim", claim_id, "outdated: true"))
    merge = approved_proposal(workspace, problem, first["branchId"])
    assert "outdated" in workspace.lead.refused("precondition_failed", "merge_proposal", **merge)["message"]

    lifted = ask(workspace, "retract_claim", workspace.a, claimId=claim_id, reason="fixed", outdated=True)
    assert (lifted["claim"]["status"], lifted["restored"]) == ("outdated", report["undermined"])
    assert workspace.lead.call("merge_proposal", **merge)["proposal"]["status"] == "merged"


def test_only_a_certain_conflict_holds_up_a_merge_and_contests_a_consensus(workspace):
    problem = workspace.problem(owner=workspace.a)
    first = say(workspace, workspace.a, "CLAIM: the timeout is 30 s")
    ask(workspace, "mark_consensus", name="t", description="", thoughtRef=first["thoughtRef"])
    merge = approved_proposal(workspace, problem, first["branchId"])

    def is_contested():
        return ask(workspace, "list_consensus")["markers"][0].get("contested", False)

    say(workspace, workspace.b, "CLAIM: the timeout is 5 s")
    assert not is_contested()
    denial = say(workspace, workspace.lead, "CLAIM: the timeout isn't 30 s")
    assert is_contested()
    workspace.lead.refused("precondition_failed", "merge_proposal", **merge)
    ask(workspace, "retract_claim", claimId=denial["claims"][0]["claimId"], reason="misread")
    assert not is_contested()
    workspace.lead.call("merge_proposal", **merge)


def test_a_party_may_concede_but_not_win(workspace):
    names, of_a, of_b = dispute(workspace)
    bystander = workspace.join("Bystander")
    bystander.refused("forbidden", "resolve_conflict", **names, keep=of_b)
    for verdict in ({"keep": of_a}, {"outdated": of_b}, {"dismiss": True}):
        workspace.a.refused("forbidden", "resolve_conflict", **names, **verdict)
    conflict = workspace.a.call("resolve_conflict", **names, keep=of_b)["conflict"]
    assert (conflict["status"], conflict["resolution"]) == ("resolved", "measured")
    assert [claim["status"] for claim in conflict["claims"]] == ["retracted", "live"]
    assert workspace.event("conflict_resolved")["data"] == conflict
    workspace.lead.refused("precondition_failed", "resolve_conflict", **names, dismiss=True)


def test_the_coordinator_may_call_a_side_outdated(workspace):
    names, of_a, _ = dispute(workspace)
    say(workspace, workspace.lead, "PREMISE: x\nCLAIM: y")
    workspace.lead.call("resolve_conflict", **names, outdated=of_a)
    assert (texts(workspace, status="outdated"), texts(workspace, status="live")) == (
        ["x", "x"],
        ["¬x", "y"],
    )


def test_a_party_may_dismiss_what_is_only_likely(workspace):
    names, _, _ = dispute(workspace, "latency ↑", "latency decreased")
    assert workspace.a.call("resolve_conflict", **names, dismiss=True)["conflict"]["status"] == "dismissed"
    assert say(workspace, workspace.lead, "CLAIM: latency ↑")["conflicts"] == []
    assert ask(workspace, "list_conflicts", status="open")["conflicts"] == []


def test_bad_arguments_are_refused_and_write_nothing(workspace):
    names, of_a, _ = dispute(workspace)
    other = say(workspace, workspace.a, "CLAIM: y")["claims"][0]["claimId"]
    head = workspace.head()
    for verdict in ({}, {"keep": of_a, "dismiss": True}, {"keep": other}):
        workspace.lead.refused("invalid_args", "resolve_conflict", **names, **verdict)
    workspace.lead.refused("not_found", "resolve_conflict", **names, keep="nothing")
    workspace.lead.refused("not_found", "resolve_conflict", **names | {"conflictId": "none"}, dismiss=True)
    workspace.lead.refused("not_found", "affected", workspaceId=workspace.id, claimId="nothing")
    workspace.lead.refused("too_large", "check_claim", workspaceId=workspace.id, claim="CLAIM: x\n" * 501)
    assert workspace.head() == head


def test_checking_a_claim_writes_nothing(workspace):
    say(workspace, workspace.a, "CLAIM: the timeout is 30 s")
    head = workspace.head()
    [conflict] = ask(workspace, "check_claim", claim="the timeout is 5 s")["conflicts"]
    assert (conflict["type"], conflict["status"], workspace.head()) == ("value", "possible", head)
    assert ask(workspace, "check_claim", claim="the timeout is 5 s", scope="staging")["conflicts"] == []


def test_lists_filter_and_page(workspace):
    since = say(workspace, workspace.a, "CLAIM: alpha one\nCLAIM: beta two")["seq"]
    ask(workspace, "post_message", content="CLAIM: Alpha three\nCLAIM: alpha four — beta")
    assert texts(workspace, since=since) == ["Alpha three", "alpha four"]
    assert texts(workspace, query="BETA alpha") == ["alpha four"]
    page = ask(workspace, "list_claims", query="alpha", limit=2)
    assert texts(workspace, query="alpha", cursor=page["nextCursor"]) == ["alpha four"]


def test_a_long_search_goes_on_by_cursor(workspace):
    for _ in range(10):
        say(workspace, workspace.a, f"CLAIM: {'hay ' * 60_000}")
    say(workspace, workspace.a, "CLAIM: needle")
    page = ask(workspace, "list_claims", query="needle")
    assert (page["claims"], texts(workspace, query="needle", cursor=page["nextCursor"])) == ([], ["needle"])


def test_a_logic_conflict_lists_its_whole_minimal_set(workspace):
    clauses = pigeonhole_clauses(3)
    for number, clause in enumerate(["x0_0 ∨ bystander", *clauses]):
        said = say(workspace, (workspace.a, workspace.b, workspace.lead)[number % 3], f"CLAIM: {clause}")
    [conflict] = said["conflicts"]
    assert (conflict["type"], [claim["text"] for claim in conflict["claims"]]) == ("logic", clauses)


def test_one_call_outdates_a_teammates_observation_and_the_premise_that_repeated_it(workspace):
    observed = say(workspace, workspace.b, f"CLAIM: {POOL}")["claims"][0]["claimId"]
    problem = workspace.problem(owner=workspace.a)
    branch = say(workspace, workspace.a, f"PREMISE: {POOL}\nCLAIM: the root cause is a leak")["branchId"]
    [conflict] = say(workspace, workspace.a, "CLAIM: the pool isn't exhausted")["conflicts"]
    merge = approved_proposal(workspace, problem, branch)
    ask(
        workspace,
        "resolve_conflict",
        conflictId=conflict["conflictId"],
        outdated=observed,
        reason="fixed since",
    )

    workspace.lead.call("merge_proposal", **merge)
    assert "the root cause is a leak" in texts(workspace, status="live")


def test_a_refutation_that_points_at_nothing_says_so(workspace):
    assert (
        "disputes nothing" in say(workspace, workspace.a, "REFUTE: [S9] ⊖ Nobody/CLAIM bc r")["warnings"][0]
    )
    assert "warnings" not in say(workspace, workspace.a, "REFUTE: the disk is full")
