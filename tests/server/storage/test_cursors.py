from tests.support.wire import eventually


async def test_cursors_only_move_forward_and_outlast_reopening(open_stores):
    async with open_stores() as stores:
        await stores.cursors.advance("read", {"a": 5, "b": 1_800_000_000_001})
        await stores.cursors.advance("read", {"a": 10, "b": 2})
        await stores.cursors.advance("other", {"c": 1})
    async with open_stores() as stores:
        assert await stores.cursors.read("read", ["a", "b", "c"]) == {"a": 10, "b": 1_800_000_000_001}
        assert await stores.cursors.read("read", []) == {}


async def test_an_agent_is_present_while_any_node_has_it(stores):
    cursors = stores.cursors
    first = await cursors.announce("one", ["a", "b"], [], 600)
    await cursors.announce("two", ["b"], [], 600)
    changed = await cursors.announce("one", [], ["a", "b"], 600)

    assert await cursors.present(["a", "b", "c"]) == {"b"}
    assert (first.known, changed.known) == (False, True)
    assert changed.version != first.version
    assert await cursors.announce("one", [], [], 600) == changed


async def test_a_silent_node_is_forgotten_with_its_agents(stores):
    cursors = stores.cursors
    await cursors.announce("lives", ["b"], [], 600)
    before = await cursors.announce("dies", ["a"], [], 0.05)

    async def is_gone():
        return await cursors.present(["a", "b"]) == {"b"}

    await eventually(is_gone)
    assert (await cursors.announce("lives", [], [], 600)).version != before.version
    assert not (await cursors.announce("dies", [], [], 600)).known
    assert await cursors.present(["a"]) == set()
