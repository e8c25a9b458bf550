"""Questions, messages to one agent, and what whoever supervises is told."""

import pytest

from tests.support.full_workspace import admin_of
from tests.support.team import Team
from tests.support.wire import eventually


async def notices(agent):
    return [(each["reason"], each["text"]) for each in (await agent.call("wait", timeout=0))["notices"]]


async def attention(team):
    items = (await team.lead.call("needs_attention", workspaceId=team.id))["items"]
    return [(each["kind"], each.get("status")) for each in items]


@pytest.fixture
async def person(connect, server):
    return await admin_of(connect, server)


async def test_an_answer_wakes_the_asker_alone_and_comes_whole_and_once(team, person):
    here, long = {"workspaceId": team.id}, "Use staging. " * 290
    asked = {
        **here,
        "questionId": (await team.a.call("ask", **here, question="Which database?"))["questionId"],
    }
    assert await attention(team) == [("question", None)]
    waiting = await team.a.send("wait", {"timeout": 30})
    await team.lead.refused("forbidden", "answer", **asked, content="Any")
    await person.refused("too_large", "answer", **asked, content=long * 2)
    await person.call("answer", **asked, content=long)

    (notice,) = (await team.a.reply(waiting))["result"]["notices"]
    assert (notice["reason"], long in notice["text"], await notices(team.b)) == ("answer", True, [])
    assert (
        "not sent" in (await person.refused("precondition_failed", "answer", **asked, content="No"))["hint"]
    )
    assert (await team.b.call("list_questions", **here))["questions"] == await attention(team) == []
    (answered,) = (await team.b.call("list_questions", **here, status="answered"))["questions"]
    assert answered["answer"] == long


@pytest.mark.sqlite_only
async def test_a_person_writes_to_one_agent_without_waking_the_rest(team, person):
    await person.call("post_message", workspaceId=team.id, content="Stop", to="agent-a")

    assert ([reason for reason, _ in await notices(team.a)], await notices(team.b)) == (["person"], [])
    assert (await team.b.call("catch_up"))["messages"] == []
    await person.refused("not_found", "post_message", workspaceId=team.id, content="Stop", to="nobody")


@pytest.mark.sqlite_only
async def test_the_coordinator_hears_of_its_teams_conflicts(team):
    await team.a.call("thought", thought="CLAIM: the cache is warm")
    (conflict,) = (await team.b.call("thought", thought="CLAIM: the cache is not warm"))["conflicts"]

    ((reason, text),) = await notices(team.lead)
    assert (reason, all(each["claimId"] in text for each in conflict["claims"])) == ("team_conflict", True)
    (listed,) = (await team.lead.call("catch_up"))["conflicts"]
    assert (listed["id"], "yours" in listed) == (conflict["conflictId"], False)


@pytest.mark.sqlite_only
async def test_an_owner_is_told_when_another_closes_its_problem_and_warned_as_it_writes_on(team, person):
    problem = await team.problem(owner=team.a)
    await person.call("update_problem", workspaceId=team.id, problemId=problem, status="closed")

    assert [reason for reason, _ in await notices(team.a)] == ["closed"]
    assert "is closed, so this went on main" in (await team.a.call("thought", thought="Next"))["warnings"][0]


async def test_an_expired_lease_is_announced_once_for_each_silence_even_after_a_restart(
    start_server, connect
):
    server = start_server("--lease", 1)
    team = await Team.assemble(connect, server)
    await team.problem(owner=team.a)
    server.kill()
    server.start()
    team.lead, owner = [await connect(server, bearer=each.token) for each in (team.lead, team.a)]

    async def announced():
        events = (await team.lead.call("read_events", workspaceId=team.id))["events"]
        return sum(each["type"] == "lease_expired" for each in events)

    (notice,) = (await team.lead.call("wait", timeout=30))["notices"]
    assert (notice["reason"], await attention(team), await announced()) == (
        "lease_expired",
        [("lease", None)],
        1,
    )
    await owner.call("whoami")

    async def announced_again():
        return await announced() == 2

    await eventually(announced_again)


@pytest.mark.sqlite_only
async def test_a_proposal_needs_a_person_unless_it_waits_for_its_author(team, person):
    await team.a.call("thought", thought="First try", branchId="fix", branchFromThought=0)
    proposal = await team.proposal(team.a, "fix")
    assert await attention(team) == [("proposal", "review")]
    await team.review(person, proposal, "request-changes")
    assert await attention(team) == []
    await team.a.call("thought", thought="Mended", branchId="fix")
    assert await attention(team) == [("proposal", "review again")]
    await person.call("hello", admin=True, name="Renamed")
    await team.review(person, proposal)
    assert await attention(team) == [("proposal", "merge")]

    await team.a.call("thought", thought="One more", branchId="fix")
    (listed,) = (await person.call("list_proposals", workspaceId=team.id))["proposals"]
    merged = await person.call("merge_proposal", workspaceId=team.id, proposalId=proposal, override="No need")
    assert listed["grewAfterApproval"] is merged["proposal"]["grewAfterApproval"] is True
    assert "override" not in merged["proposal"]
