"""Workspaces that are written to at once share a group commit, and nothing else."""

import asyncio

import pytest

from thoughtbox_server.engine.group_commit import MAX_LOGS_PER_GROUP

WORKSPACES = 2 * MAX_LOGS_PER_GROUP + 1
WRITES = 12


@pytest.fixture
async def owners(server, connect):
    """Agents, each with a workspace of its own."""
    made = []
    for number in range(WORKSPACES):
        wire = await (await connect(server)).register(f"Agent-{number}")
        made.append((wire, (await wire.call("create_workspace", name="w", description=""))["workspaceId"]))
    return made


async def test_each_workspace_gets_its_own_writes_refusals_and_receipts(owners):
    async def work(index, wire, workspace):
        texts = []
        for step in range(WRITES):
            text, kind = f"{index}.{step}", (index + step) % 4
            # The same key in every workspace, for other writes.
            args = {"workspaceId": workspace, "thought": text, **({"key": f"k{step}"} if kind == 1 else {})}
            if kind == 2:
                await wire.refused("not_found", "thought", **args, revisesThought=999)
            elif kind == 3:
                await wire.refused("not_member", "thought", **args | {"workspaceId": owners[index - 1][1]})
            else:
                first = await wire.call("thought", **args)
                texts.append(text)
                assert (first["sessionId"], first["thoughtNumber"]) == (workspace, len(texts))
                if kind == 1:
                    assert await wire.call("thought", **args) == first
        events = await wire.events_to(1 + len(texts))
        assert [each["data"]["thought"] for each in events if each["type"] == "thought_added"] == texts
        verdict = await wire.call("verify", workspaceId=workspace)
        assert (verdict["valid"], verdict["seq"]) == (True, 1 + len(texts))

    await asyncio.gather(*(work(index, *owner) for index, owner in enumerate(owners)))


async def test_a_read_sent_behind_writes_sees_them_all(owners):
    async def work(wire, workspace):
        writes = [
            await wire.send("thought", {"workspaceId": workspace, "thought": "x"}) for _ in range(WRITES)
        ]
        page = await wire.call("read_thoughts", workspaceId=workspace, last=1)
        assert page["thoughts"][0]["thoughtNumber"] == WRITES
        numbers = [(await wire.reply(each))["result"]["thoughtNumber"] for each in writes]
        assert numbers == list(range(1, WRITES + 1))

    await asyncio.gather(*(work(*owner) for owner in owners))
