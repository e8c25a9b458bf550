"""Each node's search index follows the log, whatever becomes of it."""

import os
from pathlib import Path

import pytest

from tests.e2e.cluster.helpers import post, post_many, until_readiness
from tests.support.team import Team
from tests.support.wire import eventually


async def found(wire, team, query):
    return [hit["snippet"] for hit in (await wire.call("search", workspaceId=team.id, query=query))["hits"]]


@pytest.mark.parametrize("rewritten", [1, 3, 5])
async def test_lost_history_is_not_found(start_redis, start_node, assemble, connect, rewritten):
    team = await assemble(node := start_node(redis := start_redis()))
    await post(team.a, team, "kept")
    redis.command("SAVE")
    await post_many(team.a, team, ["lost"] * 3)
    assert len(await found(team.b, team, "lost")) == 3

    redis.restart()
    await post_many(await connect(start_node(redis), bearer=team.a.token), team, ["fresh"] * rewritten)
    await until_readiness(node, 200)

    assert await found(team.b, team, "lost") == []
    assert sorted(await found(team.b, team, "kept fresh")) == [*["fresh"] * rewritten, "kept"]


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="reads a process's open files in /proc")
async def test_deleting_a_workspace_erases_its_index_on_every_node(redis, start_process, connect, tmp_path):
    (spill := tmp_path / "spill").mkdir()
    # SQLite reads this variable as it loads, so these cannot be forks. A wrapper gets each a new interpreter.
    env = {"SQLITE_TMPDIR": str(spill)}
    nodes = [start_process("--redis", redis.url, env=env, wrapper=["env"]) for _ in range(2)]
    places = iter([nodes[0], nodes[0], nodes[1]])
    team = await Team.assemble(lambda _: connect(next(places)), None)

    def has_index_file(node):
        files = Path(f"/proc/{node.process.pid}/fd").iterdir()
        return any(os.path.realpath(each).startswith(str(spill)) for each in files)

    async def is_erased():
        return not any(map(has_index_file, nodes))

    # More than an index keeps in memory.
    for text in range(12):
        await post(team.a, team, " ".join(f"{word}x{text}{'q' * 30}" for word in range(5000)) + " secret")
    for wire in (team.a, team.b):
        assert await found(wire, team, "secret")
    assert all(map(has_index_file, nodes))
    assert list(spill.iterdir()) == []

    admin = await connect(nodes[0])
    await admin.call("hello", admin=True)
    await admin.call("delete_workspace", workspaceId=team.id)

    await eventually(is_erased)
    await team.b.refused("not_found", "search", workspaceId=team.id, query="secret")
