"""`flag_conflict`."""

import asyncio

import pytest

from tests.support.full_workspace import admin_of

GONE = "Editor.edit_file no longer exists"
TAKES = "Editor.edit_file takes a single filename string"


async def claim(agent, text, **args):
    return (await agent.call("thought", thought=f"CLAIM: {text}", **args))["claims"][0]["claimId"]


def pairs(*ids):
    return [{"claimId": one, "against": other, "reason": "One or the other"} for one, other in ids]


async def flag(team, agent, one, other):
    (conflict,) = (await agent.call("flag_conflict", workspaceId=team.id, pairs=pairs((one, other))))[
        "conflicts"
    ]
    return conflict


async def settle(team, agent, conflict, **verdict):
    here = {"workspaceId": team.id, "conflictId": conflict["conflictId"]}
    return await agent.call("resolve_conflict", **here, reason="Looked again", **verdict)


async def open_types(team):
    listed = await team.lead.call("list_conflicts", workspaceId=team.id, status="open")
    return [each["type"] for each in listed["conflicts"]]


async def notices(agent):
    return (await agent.call("wait", timeout=0))["notices"]


async def test_both_authors_hear_who_flagged_it_why_and_the_ids_to_settle_it(team):
    ours, theirs = await claim(team.a, GONE), await claim(team.b, TAKES)
    conflict = await flag(team, team.lead, theirs, ours)

    expected = {"type": "flagged", "certainty": "likely", "flaggedBy": team.lead.agent_id}
    assert conflict.items() >= (expected | {"reason": "One or the other", "claimA": GONE}).items()
    for author, own, other in ((team.a, ours, theirs), (team.b, theirs, ours)):
        assert (await author.event("conflict_detected"))["data"]["conflictId"] == conflict["conflictId"]
        (notice,) = await notices(author)
        for words in (
            "flagged by @lead",
            "One or the other",
            f"(yours, claimId {own})",
            f"'s, claimId {other})",
        ):
            assert words in notice["text"]
    assert (await settle(team, team.a, conflict, keep=theirs))["conflict"]["status"] == "resolved"


@pytest.mark.sqlite_only
async def test_it_holds_up_a_merge_until_it_is_settled(team):
    ours, theirs = await claim(team.a, GONE, branchId="a", branchFromThought=0), await claim(team.b, TAKES)
    merge = {"workspaceId": team.id, "proposalId": await team.proposal(team.a, "a")}
    await team.review(team.b, merge["proposalId"])
    conflict = await flag(team, team.b, theirs, ours)

    refusal = await team.lead.refused("precondition_failed", "merge_proposal", **merge)
    assert conflict["conflictId"] in refusal["message"]
    await settle(team, team.a, conflict, dismiss=True)
    assert (await team.lead.call("merge_proposal", **merge))["proposal"]["status"] == "merged"


@pytest.mark.sqlite_only
async def test_a_dismissal_tells_the_flagger_and_only_a_person_can_flag_again(team, connect, server):
    ours, theirs = await claim(team.a, GONE), await claim(team.b, TAKES)
    first = await flag(team, team.lead, ours, theirs)
    await settle(team, team.a, first, dismiss=True)

    (notice,) = await notices(team.lead)
    assert (notice["reason"], "@agent-a dismissed" in notice["text"]) == ("dismissed", True)
    again = await team.lead.call("flag_conflict", workspaceId=team.id, pairs=pairs((theirs, ours)))
    assert (again["conflicts"][0]["status"], "only a person" in again["warnings"][0]) == ("dismissed", True)
    assert await open_types(team) == []

    reopened = await flag(team, await admin_of(connect, server), ours, theirs)
    assert (reopened["status"], await open_types(team)) == ("open", ["flagged"])
    assert (await flag(team, team.b, ours, theirs))["conflictId"] == reopened["conflictId"]


async def test_a_pair_opens_once_whoever_flags_it_and_in_whichever_words_it_is_restated(team):
    ours, theirs, restated = (
        await claim(team.a, GONE),
        await claim(team.b, TAKES),
        await claim(team.lead, TAKES),
    )
    found = await asyncio.gather(
        flag(team, team.a, ours, theirs),
        flag(team, team.b, theirs, ours),
        flag(team, team.lead, restated, ours),
    )

    assert len({each["conflictId"] for each in found}) == 1
    assert await open_types(team) == ["flagged"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("one", "other", "left_open"),
    [
        ("the timeout is 30 s", "the timeout is 5 s", "flagged"),
        ("the job fails because the disk is full", "the job fails because the token has expired", "flagged"),
        ("the cache is warm", "the cache is not warm", "negation"),
    ],
)
async def test_it_takes_over_a_weaker_conflict_but_not_a_certain_one(team, one, other, left_open):
    conflict = await flag(team, team.lead, await claim(team.a, one), await claim(team.b, other))

    assert (conflict["type"], await open_types(team)) == (left_open, [left_open])


@pytest.mark.sqlite_only
async def test_a_bad_pair_is_named_and_nothing_is_written(team):
    ours, theirs, twin = await claim(team.a, GONE), await claim(team.b, TAKES), await claim(team.b, GONE)
    fallen = await claim(team.b, "the editor is vi")
    await team.b.call("retract_claim", workspaceId=team.id, claimId=fallen, reason="No")
    head = await team.head()

    for code, other, words in (
        ("not_found", "nothing", "no claim 'nothing'"),
        ("precondition_failed", fallen, "is retracted"),
        ("invalid_args", ours, "paired with itself"),
        ("invalid_args", twin, "says the same"),
    ):
        bad = pairs((ours, theirs), (ours, other))
        assert (
            words in (await team.b.refused(code, "flag_conflict", workspaceId=team.id, pairs=bad))["message"]
        )
    for bad in ([], [{"claimId": ours}]):
        refusal = await team.b.refused("invalid_args", "flag_conflict", workspaceId=team.id, pairs=bad)
        assert "against" in refusal["message"]
    assert await team.head() == head
