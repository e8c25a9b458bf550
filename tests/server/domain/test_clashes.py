"""What the server makes of the changes that bridges report."""


def report(workspace, agent, *, paths=(), compared=(), clashing=None):
    clashes = [
        {
            "agentId": other.agent_id,
            "files": [{"path": each, "lines": [[3, 5]], "theirLines": [[7, 7]]} for each in files],
        }
        for other, files in (clashing or {}).items()
    ]
    args = {"paths": list(paths), "compared": [each.agent_id for each in compared], "clashes": clashes}
    return agent.call("report_changes", workspaceId=workspace.id, **args)


def types(workspace, word):
    return [each["type"] for each in workspace.events if word in each["type"]]


def test_a_clash_opens_once_for_a_pair_and_ends_when_they_merge_again(workspace):
    a, b = workspace.a, workspace.b
    report(workspace, a, clashing={b: ["x.py"]})
    report(workspace, b, clashing={a: ["x.py"]})
    report(workspace, a)
    assert types(workspace, "clash") == ["clash_detected"]

    report(workspace, b, clashing={a: ["y.py", "x.py"]})
    (clash,) = workspace.lead.call("list_clashes", workspaceId=workspace.id)["clashes"]
    assert (clash["handles"], [each["path"] for each in clash["files"]]) == (
        ["agent-b", "agent-a"],
        ["x.py", "y.py"],
    )

    assert report(workspace, a, compared=[b])["clashes"] == []
    assert types(workspace, "clash") == ["clash_detected", "clash_updated", "clash_ended"]


def test_each_agent_is_briefed_with_its_own_lines_until_the_other_leaves(workspace):
    a, b = workspace.a, workspace.b
    report(workspace, a, clashing={b: ["x.py"]})

    def briefed(agent):
        return [
            (each["by"], each["text"]) for each in agent.call("catch_up", workspaceId=workspace.id)["clashes"]
        ]

    assert (briefed(a), briefed(b), briefed(workspace.lead)) == (
        [("agent-b", "x.py:3-5")],
        [("agent-a", "x.py:7")],
        [],
    )
    b.call("leave_workspace", workspaceId=workspace.id)
    assert report(workspace, a, clashing={b: ["x.py"]})["clashes"] == []


def test_changed_files_overlap_once_and_only_where_no_merge_was_tried(workspace):
    a, b, c = workspace.a, workspace.b, workspace.join("Agent-C")
    problems = {agent: workspace.problem(owner=agent) for agent in (a, b, c)}
    report(workspace, b, paths=["x.py"], compared=[a])
    report(workspace, a, paths=["x.py"], compared=[b])
    assert types(workspace, "overlap") == []

    report(workspace, c, paths=["x.py"])
    report(workspace, c, paths=["x.py", "y.py"])
    overlaps = [each["data"]["problemIds"] for each in workspace.events if each["type"] == "overlap_detected"]
    assert overlaps == [[problems[c], problems[a]], [problems[c], problems[b]]]


def test_claims_show_their_commits_only_when_those_differ(workspace):
    def claim(agent, text, commit):
        return agent.call("thought", thought=f"CLAIM: {text}", gitBranch="main", gitCommit=commit)

    claim(workspace.a, "the cache is warm", "aaa")
    claim(workspace.a, "the pool is full", "aaa")
    same, other = (
        claim(workspace.b, "the cache is not warm", "aaa"),
        claim(workspace.b, "the pool is not full", "bbb"),
    )
    assert [each.get("gitCommit") for each in same["conflicts"][0]["claims"]] == [None, None]
    assert [each.get("gitCommit") for each in other["conflicts"][0]["claims"]] == ["aaa", "bbb"]

    for commit, shown in (("aaa", None), ("ccc", "aaa")):
        checked = workspace.lead.call(
            "check_claim",
            workspaceId=workspace.id,
            claim="we warm the cache",
            gitBranch="main",
            gitCommit=commit,
        )
        assert {each.get("gitCommit") for each in checked["related"]} == {shown}
