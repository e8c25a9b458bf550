import pytest

pytestmark = pytest.mark.sqlite_only


async def test_search(own):
    _, team, cli = own
    problem = await team.problem("Check the network", team.a)
    await team.a.call("thought", thought="DNS is \x1b[2Jfine")
    await team.b.call("post_message", workspaceId=team.id, content="DNS again")

    shown = await cli.text("search", "did anyone check DNS?", "--branch", "agent-a", "-n", "1")
    assert shown.endswith(f"  @agent-a  thought S1 on agent-a/{problem}\n       DNS is \\x1b[2Jfine\n")
    found = await cli.json("search", "incident", "--agent", "agent-b", "dns")
    assert [hit["snippet"] for hit in found["hits"]] == ["DNS again"]
    assert await cli.text("search", "zebra") == "Nothing found in incident.\n"


async def test_a_workspace_that_is_imported_again_is_searched_as_it_was_exported(own, tmp_path):
    _, team, cli = own
    await team.a.call("post_message", workspaceId=team.id, content="early word")
    await cli.text("export", "-o", tmp_path / "export")
    await team.a.call("post_message", workspaceId=team.id, content="late word")
    assert len((await cli.json("search", "word"))["hits"]) == 2

    await cli.text("call", "delete_workspace", f"workspaceId={team.id}")
    await cli.text("import", tmp_path / "export")

    assert [hit["snippet"] for hit in (await cli.json("search", "word"))["hits"]] == ["early word"]
