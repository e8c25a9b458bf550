"""A team keeps going when its members die or fall silent."""

import time

import pytest

from tests.support import rules
from tests.support.team import Team
from tests.support.wire import eventually

LEASE_S = 1.5


@pytest.fixture
async def hasty_team(start_server, connect):
    return await Team.assemble(connect, start_server("--lease", LEASE_S))


async def test_ordinary_calls_renew_a_lease_and_a_late_finish_is_refused_with_the_reason(hasty_team):
    team = hasty_team
    here, problem = {"workspaceId": team.id}, await team.problem(owner=team.a)
    mine, claimed_at = here | {"problemId": problem}, time.monotonic()

    async def is_still_held_past_a_lease():
        await team.a.call("read_thoughts")
        await team.b.refused("already_claimed", "claim_problem", **mine)
        return time.monotonic() - claimed_at > 1.5 * LEASE_S

    async def ready_in_spite_of_polls():
        await team.a.call("wait", timeout=0)
        return (await team.b.call("ready_problems", **here))["problems"]

    await eventually(is_still_held_past_a_lease)
    (ready,) = await eventually(ready_in_spite_of_polls)
    assert (ready["id"], ready["leaseExpired"]) == (problem, True)
    assert "leaseExpired" not in (await team.b.call("claim_problem", **here))["problem"]

    for operation, args in (
        ("update_problem", mine | {"status": "resolved"}),
        ("release_problem", mine),
        ("thought", {"thought": "done", "branchId": f"agent-a/{problem}"}),
        ("create_proposal", mine | {"title": "t", "description": "", "sourceBranch": "main"}),
    ):
        message = (await team.a.refused("forbidden", operation, **args))["message"]
        assert "lease" in message
        assert "@agent-b" in message
    assert "went on main" in (await team.a.call("thought", thought="unaware"))["warnings"][0]
    assert [notice["reason"] for notice in (await team.a.call("wait"))["notices"]] == ["taken"]


async def test_a_waiting_claim_takes_over_when_a_lease_runs_out(hasty_team):
    problem = await hasty_team.problem(owner=hasty_team.a)
    claimed = await hasty_team.b.call("claim_problem", workspaceId=hasty_team.id, timeout=20)

    assert claimed["problem"]["id"] == problem


def test_a_silent_coordinators_role_can_be_taken(workspace):
    takeover = {"workspaceId": workspace.id, "to": "@Agent-A"}
    workspace.advance_clock(2 * rules.LEASE_S)
    workspace.lead.call("read_thoughts")
    workspace.advance_clock(rules.LEASE_S - 1)
    workspace.a.refused("forbidden", "transfer_coordinator", **takeover)

    workspace.advance_clock(2)
    assert (
        workspace.a.call("transfer_coordinator", **takeover)["coordinator"]["agentId"] == workspace.a.agent_id
    )
    problem = {"workspaceId": workspace.id, "title": "t", "description": ""}
    workspace.a.call("create_problem", **problem)
    workspace.lead.refused("forbidden", "create_problem", **problem)
    workspace.a.refused("not_found", "transfer_coordinator", workspaceId=workspace.id, to="nobody")


async def test_a_dead_owner_and_an_idle_one_look_different(team):
    problems = [await team.problem(owner=owner) for owner in (team.a, team.b)]
    await team.proposal(team.b, "main")
    team.a.socket.transport.abort()

    gone = {"agentId": team.a.agent_id, "status": "offline"}
    await team.lead.until(lambda: any(gone in push["presence"] for push in team.lead.pushes))
    digest = await team.lead.call("workspace_digest", workspaceId=team.id)
    status = await team.lead.call("workspace_status", workspaceId=team.id)
    for agents in (digest["agents"], status["agents"]):
        assert [(each["status"], each.get("currentWork")) for each in agents] == [
            ("online", None),
            ("offline", problems[0]),
            ("online", problems[1]),
        ]
    assert digest["problemSummary"] == {"total": 2, "open": 0, "inProgress": 2, "resolved": 0, "closed": 0}
    assert [each["reviewCount"] for each in digest["pendingProposals"]] == [0]
    assert (status["openProblems"], status["openProposals"]) == (2, 1)
