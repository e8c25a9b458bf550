"""Notices that later events have overtaken are dropped."""

from thoughtbox_server.domain.actor import Actor
from thoughtbox_server.domain.state.inbox import Rank
from thoughtbox_server.domain.unread import first_unread


def unread(workspace, agent, read_to=None):
    reader = Actor(agent.agent_id, "", agent.agent_id, "", "")
    return first_unread(workspace.state, reader, read_to or {}, 50)


def reasons(workspace, agent):
    return [each.ref.reason for each in unread(workspace, agent).drafts]


def test_a_settled_conflict_leaves_only_the_word_of_how_it_ended(workspace):
    workspace.a.call("thought", thought="CLAIM: the cache is warm")
    denial = workspace.b.call("thought", thought="CLAIM: ¬(the cache is warm)")
    assert reasons(workspace, workspace.a) == ["contradicted"]

    settled = {"conflictId": denial["conflicts"][0]["conflictId"], "keep": denial["claims"][0]["claimId"]}
    workspace.lead.call("resolve_conflict", workspaceId=workspace.id, reason="Measured", **settled)
    assert reasons(workspace, workspace.a) == ["retracted"]


def test_a_claim_that_is_no_longer_undermined(workspace):
    ground = workspace.a.call("thought", thought="CLAIM: the cache is warm")["claims"][0]
    workspace.b.call("thought", thought="PREMISE: the cache is warm\nCLAIM: reads are fast")
    fall = {"workspaceId": workspace.id, "claimId": ground["claimId"], "reason": "Measured"}
    workspace.a.call("retract_claim", **fall)
    assert reasons(workspace, workspace.b) == ["undermined"]

    workspace.a.call("retract_claim", **fall, outdated=True)
    assert reasons(workspace, workspace.b) == []


def test_a_review_is_wanted_until_the_reader_gives_one_or_the_proposal_is_merged(workspace):
    bystander = workspace.join("Bystander")
    workspace.a.call("thought", thought="Start")
    workspace.a.call("thought", thought="A fix", branchId="fix", branchFromThought=1)
    proposal = workspace.proposal(workspace.a, "fix")
    everyone = (workspace.a, workspace.b, bystander, workspace.lead)
    workspace.review(workspace.b, proposal)
    assert [reasons(workspace, each) for each in everyone] == [
        ["review_given"],
        [],
        ["review_wanted"],
        ["review_wanted", "review_given"],
    ]

    workspace.lead.call("merge_proposal", workspaceId=workspace.id, proposalId=proposal, mergeMessage="In")
    assert [reasons(workspace, each) for each in everyone] == [["review_given"], [], [], []]


def test_an_overlap_with_a_finished_problem(workspace):
    here, problems = {"workspaceId": workspace.id}, [workspace.problem(), workspace.problem()]
    for agent, problem in zip((workspace.a, workspace.b), problems, strict=True):
        agent.call("claim_problem", **here, problemId=problem, paths=["src"])
    assert reasons(workspace, workspace.a) == ["overlap"]

    workspace.b.call("update_problem", **here, problemId=problems[1], status="resolved")
    assert reasons(workspace, workspace.a) == []


def test_a_problem_that_was_taken_and_claimed_again(workspace):
    problem = {"workspaceId": workspace.id, "problemId": workspace.problem(owner=workspace.a)}
    workspace.lead.call("release_problem", **problem)
    assert reasons(workspace, workspace.a) == ["taken"]

    workspace.a.call("claim_problem", **problem)
    assert reasons(workspace, workspace.a) == []


def test_a_handover_that_was_passed_on(workspace):
    workspace.lead.call("transfer_coordinator", workspaceId=workspace.id, to="agent-a")
    workspace.a.call("transfer_coordinator", workspaceId=workspace.id, to="agent-b")

    assert [reasons(workspace, each) for each in (workspace.a, workspace.b)] == [[], ["coordinator"]]


def test_a_clash_is_urgent_until_it_ends(workspace):
    report = {"workspaceId": workspace.id, "paths": ["a.py"], "compared": [workspace.b.agent_id]}
    files = [{"path": "a.py", "lines": [[1, 2]], "theirLines": [[1, 2]]}]
    workspace.a.call("post_message", workspaceId=workspace.id, content="@agent-b hello")
    workspace.a.call("report_changes", **report, clashes=[{"agentId": workspace.b.agent_id, "files": files}])
    assert reasons(workspace, workspace.b) == ["clash", "mention"]

    workspace.a.call("report_changes", **report)
    assert reasons(workspace, workspace.b) == ["mention"]


def test_overtaken_notices_are_passed_once_and_never_beyond_an_unread_one(workspace):
    def overtaken():
        workspace.review(workspace.b, proposal := workspace.proposal(workspace.a, "main"))
        return next(each["seq"] for each in workspace.events if each["data"].get("id") == proposal)

    workspace.a.call("thought", thought="Start")
    seq = overtaken()
    workspace.a.call("post_message", workspaceId=workspace.id, content="@agent-b hello")
    overtaken()

    first = unread(workspace, workspace.b)
    assert first.passed == {Rank.ORDINARY: seq}
    assert unread(workspace, workspace.b, first.passed) == (first.drafts, {})
