"""What a merge needs, and what a consensus pins."""

import pytest


def proposed(workspace):
    problem = workspace.problem(owner=workspace.a)
    thought = workspace.a.call("thought", thought="The fix")
    proposal = workspace.proposal(workspace.a, thought["branchId"], problemId=problem)
    return proposal, {"workspaceId": workspace.id, "proposalId": proposal}, thought


@pytest.mark.parametrize("objection", ["request-changes", "reject"])
def test_an_objection_stands_until_its_reviewer_approves(workspace, objection):
    proposal, merge, _ = proposed(workspace)
    workspace.review(workspace.lead, proposal)
    workspace.review(workspace.b, proposal, objection)
    workspace.review(workspace.b, proposal, "comment")
    assert "@agent-b" in workspace.lead.refused("precondition_failed", "merge_proposal", **merge)["message"]

    workspace.review(workspace.b, proposal)
    assert workspace.lead.call("merge_proposal", **merge)["proposal"]["reviewCount"] == 4


def test_an_override_is_recorded(workspace):
    proposal, merge, _ = proposed(workspace)
    workspace.review(workspace.lead, proposal)
    workspace.review(workspace.b, proposal, "request-changes")
    for no in (False, "false", "None"):
        workspace.lead.refused("precondition_failed", "merge_proposal", **merge, override=no)
    for yes in (True, "true"):
        workspace.lead.refused("invalid_args", "merge_proposal", **merge, override=yes)
    workspace.lead.call("merge_proposal", **merge, override="The outage cannot wait")

    assert workspace.event("proposal_merged")["data"]["override"] == "The outage cannot wait"


def test_what_is_merged_is_what_was_approved(workspace):
    proposal, merge, approved = proposed(workspace)
    workspace.review(workspace.b, proposal)
    workspace.a.call("thought", thought="Slipped in afterwards")
    merged = workspace.lead.call("merge_proposal", **merge)

    (thought,) = workspace.b.call("read_thoughts")["thoughts"]
    assert thought["mergedHash"] == approved["contentHash"]
    assert "grown" in merged["warnings"][0]


def test_an_unknown_source_branch_draws_a_warning(workspace):
    created = workspace.a.call(
        "create_proposal", workspaceId=workspace.id, title="t", description="", sourceBranch="typo"
    )

    assert "typo" in created["warnings"][0]


def test_every_form_of_thought_ref_pins_the_hash(workspace):
    main = workspace.a.call("thought", thought="on main")["contentHash"]
    branch = workspace.a.call("thought", thought="aside", branchId="a/b#c", branchFromThought=0)[
        "contentHash"
    ]
    refs = {
        1: main,
        "1": main,
        "thought-1": main,
        f"{workspace.id}#1": main,
        f"{workspace.id}/main#1": main,
        f"{workspace.id}/a/b#c#1": branch,
        branch[:8]: branch,
        main.upper(): main,
        main[:7] + "x": None,
        "another-session#1": None,
        2: None,
    }
    for ref, pinned in refs.items():
        marked = workspace.lead.call(
            "mark_consensus", workspaceId=workspace.id, name="n", description="", thoughtRef=ref
        )
        assert (marked["marker"]["thoughtRef"], marked["marker"].get("thoughtHash")) == (ref, pinned)
        assert ("warnings" in marked) == (pinned is None)


def test_each_member_endorses_once_under_either_name_for_the_id(workspace):
    here = {"workspaceId": workspace.id}
    marker = workspace.lead.call("mark_consensus", **here, name="n", description="", thoughtRef=1)[
        "consensusId"
    ]
    for wire, name in ((workspace.a, "consensusId"), (workspace.b, "markerId"), (workspace.a, "markerId")):
        wire.call("endorse_consensus", **here, **{name: marker})

    (listed,) = workspace.a.call("list_consensus", **here)["markers"]
    assert listed["agreedBy"] == [workspace.lead.agent_id, workspace.a.agent_id, workspace.b.agent_id]
    workspace.a.refused("invalid_args", "endorse_consensus", **here)


def test_a_proposal_is_of_its_authors_own_branch_by_default_and_names_its_commit(workspace):
    here = {"workspaceId": workspace.id, "title": "Fix it", "description": ""}
    workspace.a.refused("invalid_args", "create_proposal", **here)
    started = workspace.a.call("start_problem", **here)
    workspace.a.call("create_proposal", **here, gitBranch="fix", gitCommit="abc1234")

    proposal = workspace.event("proposal_created")["data"]
    assert (proposal["sourceBranch"], proposal["problemId"]) == (started["branchId"], started["problemId"])
    assert (proposal["gitBranch"], proposal["gitCommit"]) == ("fix", "abc1234")
