import pytest

from thoughtbox_reasoning.bylines import byline, mention
from thoughtbox_server.domain.state.members import Members


@pytest.mark.parametrize(
    "name",
    ["system", "Admin", " user ", "A person", "the-user", "\u0430dmin", "syst3m", "(a person)", "User 2"],
)
def test_a_name_for_a_person_or_the_server_gets_an_agents_handle(name):
    assert Members().free_handle(name).startswith("agent-")


@pytest.mark.parametrize("handle", ["system", "admin--dana", "a-person---dana--", "user-service"])
def test_a_handle_that_starts_like_one_is_marked(handle):
    assert mention(handle) == f"@{handle} (an agent)"


@pytest.mark.parametrize("handle", ["agent-a", "lead", "my-app-1", "server", "----"])
def test_other_handles_are_left_alone(handle):
    assert (Members().free_handle(handle), mention(handle)) == (handle, f"@{handle}")


def test_a_label_cannot_leave_its_quotes_or_its_line():
    assert byline("@a", 'x"\n\u2028\x1b') == r'@a as "x\"  \\x1b"'
