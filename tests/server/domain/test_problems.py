"""Who may do what to a problem, and which problems are ready."""

import pytest


def ids(workspace, operation, **args):
    return [each["id"] for each in workspace.a.call(operation, workspaceId=workspace.id, **args)["problems"]]


def on(workspace, problem, **args):
    return {"workspaceId": workspace.id, "problemId": problem, **args}


def test_anyone_comments_but_only_owner_or_coordinator_sets_the_status(workspace):
    problem = workspace.problem(owner=workspace.a)
    workspace.b.call("update_problem", **on(workspace, problem, comment="Try the logs"))
    workspace.b.refused(
        "forbidden", "update_problem", **on(workspace, problem, status="closed", comment="lost")
    )
    workspace.b.refused("forbidden", "release_problem", **on(workspace, problem))
    resolved = workspace.a.call(
        "update_problem", **on(workspace, problem, status="RESOLVED", resolution="DNS")
    )["problem"]

    assert (resolved["status"], resolved["resolution"]) == ("resolved", "DNS")
    assert [each["content"] for each in resolved["comments"]] == ["Try the logs"]
    workspace.b.refused("precondition_failed", "claim_problem", **on(workspace, problem))
    assert (
        "assignedTo"
        not in workspace.lead.call("update_problem", **on(workspace, problem, status="open"))["problem"]
    )
    assert workspace.b.call("claim_problem", **on(workspace, problem))["branchId"] == f"agent-b/{problem}"


def test_a_released_problem_is_ready_and_its_branch_waits_for_its_owner(workspace):
    problem = workspace.problem(owner=workspace.a)
    workspace.a.call("thought", thought="half done")
    workspace.a.call("release_problem", **on(workspace, problem))

    assert ids(workspace, "ready_problems") == [problem]
    workspace.a.refused("forbidden", "thought", thought="more", branchId=f"agent-a/{problem}")
    workspace.b.call("claim_problem", **on(workspace, problem, branchId=f"agent-a/{problem}"))
    assert workspace.b.call("thought", thought="the other half")["thoughtNumber"] == 2


@pytest.mark.parametrize("branch", ["main", "theirs"])
def test_a_claim_cannot_seize_a_branch(workspace, branch):
    workspace.b.call("thought", thought="x", branchId="theirs", branchFromThought=0)

    workspace.a.refused(
        "precondition_failed", "claim_problem", **on(workspace, workspace.problem(), branchId=branch)
    )


def test_dependencies_decide_what_is_ready_and_what_is_blocked(workspace):
    first, second, third = [workspace.problem() for _ in range(3)]
    workspace.a.call("add_dependency", **on(workspace, second, dependsOnProblemId=first))
    workspace.a.call("add_dependency", **on(workspace, third, dependsOnProblemId=second))

    def board():
        return ids(workspace, "ready_problems"), ids(workspace, "blocked_problems")

    assert board() == ([first], [second, third])
    workspace.a.refused("invalid_args", "add_dependency", **on(workspace, first, dependsOnProblemId=first))
    workspace.a.refused(
        "precondition_failed", "add_dependency", **on(workspace, second, dependsOnProblemId=first)
    )
    workspace.a.refused(
        "precondition_failed", "add_dependency", **on(workspace, first, dependsOnProblemId=third)
    )
    workspace.a.refused("not_found", "add_dependency", **on(workspace, first, dependsOnProblemId="nothing"))
    workspace.a.call("update_problem", **on(workspace, first, status="closed"))
    assert board() == ([second], [third])
    workspace.a.call("update_problem", **on(workspace, first, status="open"))
    for _ in range(2):
        workspace.a.call("remove_dependency", **on(workspace, third, dependsOnProblemId=second))
    assert board() == ([first, third], [second])


def test_an_owner_splits_its_problem_without_blocking_it(workspace):
    parent = workspace.problem(owner=workspace.a)
    part = {"workspaceId": workspace.id, "parentId": parent, "title": "A part", "description": ""}
    workspace.b.refused("forbidden", "create_sub_problem", **part)
    created = workspace.a.call("create_sub_problem", **part)

    (ready,) = workspace.b.call("ready_problems", workspaceId=workspace.id)["problems"]
    assert (ready["id"], ready["parentId"], created["channelId"]) == (
        created["problemId"],
        parent,
        ready["id"],
    )
    assert ids(workspace, "blocked_problems") == []


def test_lists_filter_and_page(workspace):
    problems = [workspace.problem(owner=owner) for owner in (None, workspace.a, None, workspace.b, None)]
    first = workspace.a.call("list_problems", workspaceId=workspace.id, status="open", limit=2)

    assert [each["id"] for each in first["problems"]] == [problems[0], problems[2]]
    assert ids(workspace, "list_problems", status="open", cursor=first["nextCursor"]) == [problems[4]]
    assert ids(workspace, "list_problems", assignedTo=workspace.b.agent_id) == [problems[3]]
    assert ids(workspace, "list_problems", status="in_progress", assignedTo=workspace.a.agent_id) == [
        problems[1]
    ]


@pytest.mark.parametrize(
    ("theirs", "ours", "shared"),
    [
        ("src/db", "./src/db/pool.py", ["src/db/pool.py"]),
        ("src/db/pool.py", "src\\db\\", ["src/db/pool.py"]),
        ("src/**/*.py", "src/app.py", ["src/app.py"]),
        (".", "README.md", ["README.md"]),
        ("src/db", "src/dbx", None),
    ],
)
def test_problems_that_touch_the_same_paths_overlap(workspace, theirs, ours, shared):
    first, second = workspace.problem(), workspace.problem()
    workspace.a.call("claim_problem", **on(workspace, first, paths=[theirs]))
    claimed = workspace.b.call("claim_problem", **on(workspace, second, paths=[ours]))

    expected = (
        [{"problemIds": [second, first], "paths": shared, "assignedTo": workspace.a.agent_id}]
        if shared
        else []
    )
    assert claimed["overlaps"] == expected
    assert [event["data"] for event in workspace.events if event["type"] == "overlap_detected"] == expected


def test_any_member_starts_a_problem_of_its_own_in_one_call(workspace):
    here = {"workspaceId": workspace.id, "description": ""}
    first = workspace.a.call("start_problem", **here, title="Add a timeout", paths=["src/editor.py"])
    second = workspace.b.call("start_problem", **here, title="Escape the shell", paths=["src"])

    assert (second["problem"]["assignedTo"], second["problem"]["id"]) == (
        workspace.b.agent_id,
        second["problemId"],
    )
    assert [each["problemIds"] for each in second["overlaps"]] == [[second["problemId"], first["problemId"]]]
    assert workspace.b.call("thought", thought="Looking")["branchId"] == second["branchId"]
    assert "start_problem" in workspace.a.refused("forbidden", "create_problem", **here, title="t")["hint"]


def test_the_highest_priority_is_claimed_first_and_then_the_oldest(workspace):
    here = {"workspaceId": workspace.id}
    for title, priority in (("later", -1), ("usual", 0), ("urgent", 5), ("also urgent", 5), ("raised", 0)):
        created = workspace.lead.call(
            "create_problem", **here, title=title, description="", priority=priority
        )
    workspace.lead.call("update_problem", **here, problemId=created["problemId"], priority=9)

    titles = [workspace.a.call("claim_problem", **here)["problem"]["title"] for _ in range(5)]
    assert titles == ["raised", "urgent", "also urgent", "usual", "later"]


def test_its_owner_or_the_coordinator_edits_a_problem(workspace):
    problem = {"workspaceId": workspace.id, "problemId": workspace.problem(owner=workspace.a)}
    workspace.b.refused("forbidden", "update_problem", **problem, title="Mine")
    workspace.a.call("update_problem", **problem, title="Find the leak")

    edited = workspace.lead.call("update_problem", **problem, description="In the pool")["problem"]
    assert (edited["title"], edited["description"], edited["status"]) == (
        "Find the leak",
        "In the pool",
        "in-progress",
    )
