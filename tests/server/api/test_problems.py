"""One owner for each problem, and the order in which problems can be done."""

import asyncio


def on(team, problem, **args):
    return {"workspaceId": team.id, "problemId": problem, **args}


async def test_of_simultaneous_claims_one_wins_and_the_others_hear_who(team):
    for _ in range(20):
        problem, rivals = await team.problem(), (team.lead, team.a, team.b)
        replies = await asyncio.gather(*(wire.ask("claim_problem", **on(team, problem)) for wire in rivals))

        ((winner, won),) = [
            (wire, reply["result"]) for wire, reply in zip(rivals, replies, strict=True) if "result" in reply
        ]
        errors = [
            (reply["error"]["code"], reply["error"]["assignedTo"]) for reply in replies if "error" in reply
        ]
        assert errors == [("already_claimed", winner.agent_id)] * 2
        assert await winner.call("claim_problem", **on(team, problem)) == won


async def test_with_no_id_a_claim_takes_the_next_ready_problem_or_waits_for_one(team):
    here = {"workspaceId": team.id}
    assert (await team.a.call("claim_problem", **here, key="k"))["problem"] is None
    assert (await team.a.call("claim_problem", **here, timeout=0.05))["problem"] is None

    waiting = [
        (wire, await wire.send("claim_problem", here | {"timeout": 20}, key="k")) for wire in (team.a, team.b)
    ]
    await team.a.call("whoami")
    problems = {await team.problem(), await team.problem()}
    assert {(await wire.reply(asked))["result"]["problem"]["id"] for wire, asked in waiting} == problems
