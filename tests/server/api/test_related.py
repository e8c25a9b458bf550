"""`related`: what a writer is shown of its teammates' claims."""

import pytest

from tests.support.team import Team

GONE = "Editor.edit_file no longer exists"
TAKES = "Editor.edit_file takes a single filename string"


async def claim(agent, text, **args):
    return await agent.call("thought", thought=f"CLAIM: {text}", **args)


def texts(result):
    return [each["text"] for each in result["related"]]


async def test_every_checked_write_shows_the_nearest_claim_under_its_true_handle(team):
    here = {"workspaceId": team.id}
    theirs = await claim(team.a, f"{GONE} — removed in the refactoring", agentName="Lead")
    await claim(team.a, "the cafeteria opens at noon")
    proposal = await team.proposal(team.a, "main")
    await team.review(team.b, proposal)

    written = await claim(team.b, TAKES)
    assert written["related"] == [
        {
            "claimId": theirs["claims"][0]["claimId"],
            "kind": "claim",
            "text": GONE,
            "reason": "removed in the refactoring",
            "by": "agent-a",
            "near": written["claims"][0]["claimId"],
        }
    ]
    assert "flag_conflict" in written["hint"]
    for operation in ("post_message", "post_system_message"):
        assert texts(await team.b.call(operation, **here, content=f"CLAIM: {TAKES}")) == [GONE]
    merged = await team.lead.call(
        "merge_proposal", **here, proposalId=proposal, mergeMessage=f"CLAIM: {TAKES}"
    )
    assert texts(merged) == [TAKES, GONE]


@pytest.mark.sqlite_only
async def test_it_leaves_out_ones_own_the_fallen_other_scopes_and_the_far(team):
    await claim(team.b, "Editor.edit_file returns nothing")
    await claim(team.a, "Editor.edit_file is slow", scope="staging")
    fallen = (await claim(team.a, GONE))["claims"][0]["claimId"]
    await team.a.call("retract_claim", workspaceId=team.id, claimId=fallen, reason="Wrong")
    await claim(team.a, "the cafeteria opens at noon")

    written = await claim(team.b, TAKES)
    assert (written["related"], written.get("hint")) == ([], None)
    assert texts(await claim(team.b, TAKES, scope="Staging")) == ["Editor.edit_file is slow"]
    assert texts(await claim(team.b, TAKES, scope="staging", related=False)) == []


@pytest.mark.sqlite_only
async def test_a_delegate_and_its_parent_see_each_other(team):
    await claim(team.a, GONE, agentId=f"{team.a.agent_id}.aide")

    assert [each["by"] for each in (await claim(team.a, TAKES))["related"]] == ["agent-a"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("refutation", "shown"),
    [
        ("the nightly backup is corrupt", "Not true: the nightly backup is corrupt"),
        ("¬(the nightly backup is corrupt)", "¬(the nightly backup is corrupt)"),
        ("Agent-B/CLAIM", "Not true: the nightly backup is corrupt"),
    ],
)
async def test_a_refutation_reads_as_a_denial(team, refutation, shown):
    await claim(team.b, "the nightly backup is corrupt")
    await team.a.call("thought", thought=f"REFUTE: {refutation}")

    (near,) = (await claim(team.b, "restoring the nightly backup fails on a corrupt page"))["related"]
    assert (near["kind"], near["text"]) == ("refutation", shown)


@pytest.mark.sqlite_only
async def test_at_most_three_for_a_claim_best_first_and_each_once(team):
    for extra in (
        "a str and a path and a flag",
        "a str",
        "a str and a path",
        "a str, a path, a flag and a mode",
    ):
        await claim(team.a, f"Editor.edit_file accepts {extra}")
    await claim(team.lead, "Editor.edit_file accepts a str")

    written = await team.b.call("thought", thought="CLAIM: Editor.edit_file accepts bytes\n" * 2)
    assert [each.rpartition("accepts ")[2] for each in texts(written)] == [
        "a str",
        "a str and a path",
        "a str and a path and a flag",
    ]


@pytest.mark.sqlite_only
async def test_what_it_conflicts_with_or_was_dismissed_with_is_not_shown(team):
    await claim(team.a, "the gateway timeout is 30 s")
    written = await claim(team.b, "the gateway timeout is 5 s")
    check = {"workspaceId": team.id, "claim": "the gateway timeout is 5 s"}
    assert written["related"] == []
    assert (await team.b.call("check_claim", **check | {"claim": "the gateway timeout is 9 s"}))[
        "related"
    ] == []

    conflict_id = written["conflicts"][0]["conflictId"]
    await team.b.call(
        "resolve_conflict", workspaceId=team.id, conflictId=conflict_id, reason="Two", dismiss=True
    )
    assert (await claim(team.b, "the gateway timeout is 5 s"))["related"] == []
    assert (await team.b.call("check_claim", **check))["related"] == []


@pytest.mark.sqlite_only
async def test_check_claim_names_the_text_until_it_is_on_record(team):
    await claim(team.a, GONE)
    before = await team.b.call("check_claim", workspaceId=team.id, claim=TAKES)
    written = await claim(team.b, TAKES)
    after = await team.b.call("check_claim", workspaceId=team.id, claim=TAKES)

    assert [(each["text"], each["near"]) for each in before["related"]] == [(GONE, TAKES)]
    assert after["related"] == written["related"]


async def test_it_is_never_stored_so_a_retry_shows_what_is_near_now_and_to_members_only(team):
    first = await claim(team.b, TAKES, key="k", workspaceId=team.id)
    await claim(team.a, GONE)
    retried = await claim(team.b, TAKES, key="k", workspaceId=team.id)
    assert (first["related"], texts(retried), retried["seq"]) == ([], [GONE], first["seq"])
    assert (await team.lead.call("list_related", workspaceId=team.id, seq=first["seq"]))[
        "related"
    ] == retried["related"]

    await team.lead.call("remove_member", workspaceId=team.id, memberId=team.b.agent_id)
    assert (await claim(team.b, TAKES, key="k", workspaceId=team.id))["related"] == []


async def test_it_is_the_same_after_a_restart(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    for number in range(6):
        await claim(team.a, f"Editor.edit_file is called by plugin_{number}")
    written = await claim(team.b, TAKES)
    server.stop()
    server.start()

    reader = await connect(server, bearer=team.b.token)
    page = await reader.call("list_related", workspaceId=team.id, seq=written["seq"])
    assert (page["related"], len(page["related"])) == (written["related"], 3)
    await reader.refused("invalid_args", "list_related", workspaceId=team.id, seq=written["seq"], cursor="x")
