import asyncio

from tests.support.wire import eventually


async def test_values_are_put_replaced_and_deleted_by_shelf_and_outlast_reopening(open_stores):
    async with open_stores() as stores:
        await stores.directory.put("a", "key", b"first")
        await stores.directory.put("a", "key", b"\x00\xff")
        await stores.directory.put("b", "key", b"")
        await stores.directory.put("c", "key", b"gone")
        await stores.directory.delete("c", "key")
        await stores.directory.delete("c", "never there")
    async with open_stores() as stores:
        assert [await stores.directory.get(namespace, "key") for namespace in "abc"] == [
            b"\x00\xff",
            b"",
            None,
        ]
        assert await stores.directory.scan("c", None, 10) == []


async def test_racing_claims_agree_on_one_value(stores):
    standing = await asyncio.gather(*(stores.directory.claim("a", "key", b"%d" % each) for each in range(20)))

    assert set(standing) == {await stores.directory.get("a", "key")}
    assert await stores.directory.scan("a", None, 10) == [("key", standing[0])]


async def test_a_scan_pages_through_one_namespace_in_either_direction(stores):
    for key in ("b", "é", "a", "{x} *", "c"):
        await stores.directory.put("a/1", key, key.encode())
    await stores.directory.put("a/12", "other", b"")

    async def keys(after, limit, **options):
        return [key for key, _ in await stores.directory.scan("a/1", after, limit, **options)]

    assert await keys(None, 9) == ["a", "b", "c", "{x} *", "é"]
    assert await keys("a", 2) == ["b", "c"]
    assert await keys(None, 2, reverse=True) == ["é", "{x} *"]
    assert await keys("c", 9, reverse=True) == ["b", "a"]


async def test_a_pin_holds_for_its_lifetime_only(stores):
    assert await stores.directory.put_if_absent_expiring("long", b"first", 600) == b"first"
    await stores.directory.put_if_absent_expiring("short", b"first", 0.05)

    async def is_replaced():
        return await stores.directory.put_if_absent_expiring("short", b"second", 600) == b"second"

    await eventually(is_replaced)
    assert await stores.directory.put_if_absent_expiring("long", b"second", 600) == b"first"
