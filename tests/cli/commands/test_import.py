"""`export`, `import` and `verify FILE`."""

import asyncio
import contextlib
import json
import sqlite3
import stat

import pytest

from tests.support.full_workspace import admin_of, build, readings, values_in
from thoughtbox_cli import progress
from thoughtbox_cli.main import main

SESSION_ID = "5d1c7a52-90be-4a53-8d3c-0f6a1b2c3d4e"


@pytest.fixture
async def exported(start_server, connect, cli_for, tmp_path):
    """A server, the full workspace's id, and its export."""
    server, file = start_server(), tmp_path / "incident.jsonl"
    workspace_id, _ = await build(connect, server)
    assert await cli_for(server).text("export", "incident", "-o", file) == ""
    return server, workspace_id, file


async def test_a_workspace_comes_back_the_same_and_its_ids_are_kept(exported, start_server, connect, cli_for):
    source, workspace_id, file = exported
    target = start_server()
    cli, admin = cli_for(target), await admin_of(connect, target)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert await cli.json("verify", file, "--url", "not a server") == {"valid": True, "checked": 9}
    assert (await cli.json("import", file))["reserved"] == ["lead", "ada", "bo", "guest"]
    assert await readings(admin, workspace_id) == await readings(
        await admin_of(connect, source), workspace_id
    )
    assert values_in(await cli.text("export"))[1:-1] == values_in(file.read_text())[1:-1]
    assert "exists on this server already" in (await cli("import", file)).stderr

    stranger = await connect(target)
    for taken in ("ada", "aide"):
        await stranger.refused("forbidden", "register", name="Ada", agentId=taken)
    ada = await connect(target, bearer=(await admin.call("reissue_token", agentId="ada"))["token"])
    assert (await ada.call("whoami"))["workspaces"] == [workspace_id]
    said = await ada.call(
        "thought", workspaceId=workspace_id, thought="CLAIM: the timeout is 5 s", agentId="aide"
    )
    assert said["branchId"].startswith("ada/")
    assert [each["type"] for each in said["conflicts"]] == ["value"]


@pytest.mark.sqlite_only
async def test_a_namesake_gets_no_place_unless_the_admin_says_so(exported, start_server, connect, cli_for):
    source, workspace_id, file = exported
    target = start_server()
    squatter = await (await connect(target)).register("Not Ada", agentId="ada")
    refused = await cli_for(target)("import", file)
    assert (refused.returncode, "'ada'" in refused.stderr, "--trust-ids" in refused.stderr) == (1, True, True)
    await (await connect(target)).register("Still free", agentId="guest")
    await squatter.refused("not_found", "list_problems", workspaceId=workspace_id)
    await cli_for(target).text("import", file, "--trust-ids")
    await squatter.call("list_problems", workspaceId=workspace_id)

    await cli_for(source).text("call", "delete_workspace", "workspace=incident")
    assert (await cli_for(source).json("import", file))["reserved"] == []


async def test_an_import_that_is_cut_off_leaves_nothing(exported, start_server, connect, cli_for):
    _, workspace_id, file = exported
    target, text = start_server(), file.read_text()
    await (await admin_of(connect, target)).call("import_workspace", text=text)
    admin = await admin_of(connect, target.restart())
    await admin.refused("precondition_failed", "import_workspace", part=1, last=True)
    cut = await cli_for(target)("import", "-", input=text[: text.rindex('{"end"')])
    assert (cut.returncode, "cut short" in cut.stderr) == (1, True)
    zeroed = await cli_for(target)("import", "-", input=text[:-9] + "\0" * 9)
    assert f"line {len(text.splitlines())}: The line holds a NUL" in zeroed.stderr
    await admin.refused("not_found", "read_events", workspaceId=workspace_id)
    await (await connect(target)).register("Ada", agentId="ada")


@pytest.mark.sqlite_only
async def test_a_file_reads_the_same_however_it_is_saved(exported, cli_for):
    server, _, file = exported
    spaced = "\r\n\r\n".join(json.dumps(each, sort_keys=True) for each in values_in(file.read_text()))
    for text, encoding in ((spaced, "utf-8-sig"), (file.read_text().replace("\n", "\r"), "utf-16")):
        file.write_bytes(text.encode(encoding))
        assert await cli_for(server).json("verify", file) == {"valid": True, "checked": 9}
    file.write_text(spaced.replace("half empty", "half full"))
    done = await cli_for(server)("verify", file)
    assert (done.returncode, "thought 3 of bo/" in done.stdout) == (3, True)


@pytest.mark.sqlite_only
async def test_large_events_cross_in_parts_and_an_archived_workspace_is_found(own):
    _, team, cli = own
    for filler in ("\x01", "😀", '"'):
        await team.a.call("thought", thought="x" + filler * 40_000)
    await team.lead.call("archive_workspace", workspaceId=team.id)
    text = await cli.text("export", "incident")
    await cli.text("call", "delete_workspace", f"workspace={team.id}")
    await cli.text("import", "-", input=text)
    assert await cli.text("export", "incident") == text


@pytest.mark.sqlite_only
async def test_progress_goes_to_standard_error(exported, connect, monkeypatch, capsys):
    server, workspace_id, file = exported
    monkeypatch.setattr(progress, "LOG_INTERVAL_S", 0)
    monkeypatch.setenv("THOUGHTBOX_URL", server.url)
    lines = len(file.read_text().splitlines())

    async def shown(*arguments):
        assert await asyncio.to_thread(main, arguments) == 0
        return capsys.readouterr().err

    assert f"Exporting: 1 of {lines - 2} events" in await shown("export", "incident")
    assert f"Verifying: {lines} lines" in await shown("verify", str(file))
    await (await admin_of(connect, server)).call("delete_workspace", workspaceId=workspace_id)
    assert f"Importing: {lines} lines" in await shown("import", str(file))


@pytest.mark.sqlite_only
async def test_a_failed_export_leaves_the_old_file(own, tmp_path):
    server, _, cli = own
    (folder := tmp_path / "out").mkdir()
    (file := folder / "kept.jsonl").write_text("old")
    server.stop()
    with contextlib.closing(sqlite3.connect(server.data / "thoughtbox.db")) as store, store:
        store.execute("DELETE FROM events WHERE seq = 2")
    server.start()
    assert "damaged" in (await cli("export", "-o", file)).stderr
    assert (list(folder.iterdir()), file.read_text()) == ([file], "old")


@pytest.mark.sqlite_only
async def test_our_own_session_json_keeps_its_hashes(exported, start_server, connect, cli_for, tmp_path):
    source, workspace_id, _ = exported
    target, file = start_server(), tmp_path / "session.json"
    ask = ("call", "session_export", f"sessionId={workspace_id}", "format=json")
    file.write_text(await cli_for(source).text(*ask, "limit=4"))
    assert "Thoughts are missing" in (await cli_for(target)("import", file)).stderr
    file.write_text(await cli_for(source).text(*ask))
    done = await cli_for(target)("import", file, "--private")
    assert (done.returncode, "no place for" in done.stdout + done.stderr) == (0, False)

    async def hashes(server):
        return [each["contentHash"] for each in (await cli_for(server).json("timeline"))["thoughts"]]

    assert await hashes(target) == await hashes(source)
    await (await (await connect(target)).register("New")).refused(
        "forbidden", "join_workspace", workspaceId=workspace_id
    )
    file.write_text(file.read_text().replace("half empty", "half full"))
    assert (await cli_for(target)("verify", file)).returncode == 3


@pytest.mark.sqlite_only
async def test_a_typescript_session_becomes_a_workspace(start_server, connect, cli_for, tmp_path):
    def node(second, number, thought, **more):
        data = {"thought": thought, "thoughtNumber": number, "totalThoughts": 3, "nextThoughtNeeded": True}
        written = {"timestamp": f"2025-03-01T10:00:0{second}.000Z", **more}
        return {
            "id": f"{SESSION_ID}:{number}",
            "data": data | written,
            "prev": None,
            "next": [],
            "branchId": None,
        }

    foreign_hashes = {"contentHash": "of another kind", "parentHash": "genesis"}
    nodes = [
        node(3, 2, "CLAIM: ¬(the cache is warm)", branchId="doubt", branchFromThought=5, agentId="bo"),
        node(1, 5, "CLAIM: the cache is warm", agentId="ada", agentName="Ada", **foreign_hashes),
        node(2, 4, "Counting down", isRevision=True, revisesThought=9, critique={"text": "Why?"}),
    ]
    session = {
        "id": SESSION_ID,
        "title": "Cache",
        "tags": ["project:x"],
        "thoughtCount": "2",
        "createdAt": "2025-03-01T10:00:00.000Z",
    }
    file = tmp_path / "session.json"
    file.write_text(json.dumps({"version": "1.0", "session": session, "nodes": nodes}, indent=2), "utf-16")
    server = start_server()
    done = await cli_for(server)("import", file)
    assert (done.returncode, "node 3: It revises no earlier thought" in done.stderr) == (0, True)
    assert "no place for 'critique'." in done.stderr

    heir = await (await connect(server)).register("Heir")
    joined = await heir.call("join_workspace", workspaceId=SESSION_ID)
    assert [each["role"] for each in joined["workspace"]["agents"]] == ["coordinator"]
    seen = await readings(heir, SESSION_ID)
    assert [
        (each["thoughtNumber"], each.get("agentId"), each["timestamp"])
        for each in seen["timeline"]["thoughts"]
    ] == [
        (5, "ada", "2025-03-01T10:00:01.000Z"),
        (4, None, "2025-03-01T10:00:02.000Z"),
        (2, "bo", "2025-03-01T10:00:03.000Z"),
    ]
    assert seen["verify"]["valid"]
    assert [each["type"] for each in seen["list_conflicts"]["conflicts"]] == ["negation"]
    assert [each["tags"] for each in (await heir.call("session_list"))["sessions"]] == [["project:x"]]
