from thoughtbox_server.storage.key_filter import KeyFilter


def test_it_has_each_key_that_was_added_and_no_other():
    added = [f"key {number}" for number in range(5000)]
    known = KeyFilter(added)

    assert all(known.may_have_any(["new", each]) for each in added)
    assert not known.may_have_any(f"other {number}" for number in range(5000))
