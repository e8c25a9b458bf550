import re

import pytest

pytestmark = pytest.mark.sqlite_only


@pytest.mark.parametrize("count", [25, 80])
async def test_a_thought_with_many_claims_gets_all_that_is_related_and_can_flag_it(agent_a, team, count):
    def lines(ending):
        return "\n".join(f"CLAIM: option{n} of widget{n} with flag{n} {ending}" for n in range(count))

    await team.b.call("thought", thought=lines("is read once, as the process starts, from its environment"))
    written = await agent_a.call(
        "thought", workspaceId=team.id, thought=lines("gets reloaded on each request")
    )
    related = written["related"]
    seq, cursor = re.search(r'seq: (\d+), cursor: "(.+)"', written["moreRelated"]).groups()
    assert related
    while cursor:
        page = await agent_a.call("list_related", workspaceId=team.id, seq=seq, cursor=cursor)
        related, cursor = related + page["related"], page.get("nextCursor")

    assert [each["text"].split()[0] for each in related] == [f"option{n}" for n in range(count)]
    pairs = [{"claimId": each["near"], "against": each["claimId"], "reason": "When?"} for each in related]
    flagged = await agent_a.call("flag_conflict", workspaceId=team.id, pairs=pairs[:20])
    assert len({each["conflictId"] for each in flagged["conflicts"]}) == 20
