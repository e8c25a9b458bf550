import pytest

from thoughtbox_server.search.subject import Subject

TEMPLATE = "Read the module, change it, add tests and run the whole suite before you propose it."


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Fix pool exhaustion", "Connection pool is exhausted under load", True),
        ("Investigate the slow checkout API", "Why is the checkout endpoint slow?", True),
        ("Check DNS", "Look into DNS", True),
        ("修复连接池耗尽", "连接池耗尽的原因", True),
        ("Check the database", "Check the logs", False),
        ("Add a timeout to Editor", "Add a timeout to Pager", False),
        ("Fix it", "Look into it", True),
    ],
)
def test_the_same_work(one, other, is_same):
    one, other = Subject.of(one, TEMPLATE), Subject.of(other, TEMPLATE)
    assert one.is_same_work_as(other) == other.is_same_work_as(one) == is_same
