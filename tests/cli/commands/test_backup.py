"""`backup` and `restore`."""

import asyncio
import itertools
import signal
import stat
import subprocess
import sys

import pytest

from tests.support.full_workspace import KEYED_WRITE, admin_of, build, readings
from tests.support.server import COMMAND, clean_environment


async def test_a_server_moves_whole_to_the_other_back_end(
    start_server, start_process, backend, shared_redis, connect, cli_for, tmp_path
):
    source, file = start_server(), tmp_path / "all.jsonl"
    workspace_id, tokens = await build(connect, source)
    cli, bo = cli_for(source), await connect(source, bearer=tokens["bo"])
    await bo.call("wait", timeout=0, ack=(await bo.call("wait", timeout=0))["ack"])
    await (await admin_of(connect, source)).call("revoke_token", agentId="lead")
    await cli.text("backup", "-o", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not any(token in file.read_text() for token in tokens.values())
    assert "the backup is whole" in await cli.text("verify", file)

    store = (
        ("--redis", shared_redis.new_database()) if backend == "sqlite" else ("--data", tmp_path / "moved")
    )
    cut = await cli("restore", "-", *store, input="".join(file.read_text().splitlines(True)[:-1]))
    assert (cut.returncode, "cut short" in cut.stderr) == (1, True)
    await cli.text("restore", file, *store)
    assert "holds data already" in (await cli("restore", file, *store)).stderr

    target = start_process(*store)

    async def as_ada(server):
        ada = await connect(server)
        greeting = await ada.call("hello", token=tokens["ada"])
        repeated = await ada.call("thought", workspaceId=workspace_id, **KEYED_WRITE)
        return greeting, repeated, await readings(ada, workspace_id), await ada.call("wait", timeout=0)

    assert await as_ada(target) == await as_ada(source)
    assert (await (await connect(target, bearer=tokens["bo"])).call("wait", timeout=0))["notices"] == []
    await (await connect(target)).refused("unauthenticated", "hello", token=tokens["lead"])


async def test_a_backup_under_writes_loses_none_and_repeats_none(own, start_process, connect, tmp_path):
    _, team, cli = own
    acknowledged = 200

    def write(wire, number):
        return wire.call("thought", workspaceId=team.id, thought=f"{number} " + "x" * 2000, key=str(number))

    for number in range(1, acknowledged + 1):
        await write(team.a, number)
    backing_up = asyncio.create_task(cli.text("backup", "-o", tmp_path / "all.jsonl"))
    for last in itertools.count(acknowledged + 1):
        await write(team.a, last)
        if backing_up.done():
            break
    await backing_up
    await cli.text("restore", tmp_path / "all.jsonl", "--data", tmp_path / "copy")

    agent = await connect(start_process("--data", tmp_path / "copy"), bearer=team.a.token)
    verified = await agent.call("verify", workspaceId=team.id)
    assert (verified["valid"], verified["checked"] >= acknowledged) == (True, True)
    for number in (verified["checked"], verified["checked"] + 1):
        assert (await write(agent, number))["thoughtNumber"] == number


@pytest.mark.sqlite_only
async def test_a_folder_in_use_is_not_restored_into(own, tmp_path):
    server, _, cli = own
    await cli.text("backup", cwd=tmp_path)
    (file,) = tmp_path.glob("thoughtbox-*.backup.jsonl")
    assert "another server is using" in (await cli("restore", file, "--data", server.data)).stderr
    assert "thoughtbox restore" in (await cli("import", file)).stderr


@pytest.mark.sqlite_only
async def test_a_folder_whose_restore_was_killed_is_not_served(own, start_process, connect, tmp_path):
    _, team, cli = own
    file, folder = tmp_path / "all.jsonl", tmp_path / "copy"
    await team.a.call("thought", workspaceId=team.id, thought="x" * 100_000)
    await team.a.call("thought", workspaceId=team.id, thought="y" * 100_000)
    await cli.text("backup", "-o", file)
    restore = await asyncio.create_subprocess_exec(
        *COMMAND, "restore", "-", "--data", folder, stdin=subprocess.PIPE, env=clean_environment()
    )
    restore.stdin.write(b"".join(file.read_bytes().splitlines(True)[:-1]))
    # More than a pipe holds, so once this is taken the rows are being stored.
    restore.stdin.transport.set_write_buffer_limits(0)
    await restore.stdin.drain()
    restore.kill()
    await restore.wait()

    refused = await cli("serve", "--data", folder, "--port", 0)
    assert (refused.returncode, "restore into it has not finished" in refused.stderr) == (1, True)
    await cli.text("restore", file, "--data", folder)
    agent = await connect(start_process("--data", folder), bearer=team.a.token)
    assert (await agent.call("verify", workspaceId=team.id))["checked"] == 2


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_write_leaves_the_old_file_and_no_draft(tmp_path, ending):
    (folder := tmp_path / "out").mkdir()
    (file := folder / "all.jsonl").write_text("old")
    program = f"""
import signal
from thoughtbox_cli.output import json_output
signal.signal({ending:d}, signal.SIG_DFL)
with json_output({str(file)!r}) as write:
    write("new")
    signal.raise_signal({ending:d})
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -ending
    assert {each.name: each.read_text() for each in folder.iterdir()} == {"all.jsonl": "old"}


async def test_a_deletion_is_not_logged_as_lost_history(own, connect):
    server, team, _ = own
    await (await admin_of(connect, server)).call("delete_workspace", workspaceId=team.id)
    await team.a.stream_error()

    assert f"Workspace {team.id} was deleted" in server.stderr
    assert "lost history" not in server.stderr
