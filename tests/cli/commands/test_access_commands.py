"""`thoughtbox grant` and `access`, and the flags that give a server its keys."""

import pytest

from tests.support.server import thoughtbox


@pytest.mark.sqlite_only
async def test_a_granted_token_works_alone_and_is_listed_until_it_is_revoked(start_server, connect, cli_for):
    server = start_server("--key", "k", "--admin-key", "a")
    cli, admin = cli_for(server), {"THOUGHTBOX_ADMIN_KEY": "a"}
    ada = await connect(server, bearer=(await cli.text("grant", "Ada", env=admin)).strip())
    await ada.call("create_workspace", name="secret", description="", private=True)
    wall = await cli.json("grant", "Wall", "--view-all", env=admin)
    bot = await cli.json("grant", "Bot", "--view", "secret", env=admin)

    for viewer in (wall, bot):
        assert "@ada" in await cli.text("status", env={"THOUGHTBOX_TOKEN": viewer["token"]})
    await cli.text("call", "revoke_token", f"holderId={bot['holderId']}", env=admin)
    _, first, second, _ = (await cli.text("access", env=admin)).splitlines()
    assert all(word in first for word in ("Ada", "agent", "admin:Admin", "online"))
    assert all(word in second for word in (wall["holderId"], "Wall", "viewer of all"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--key-file", "missing"], "No such file"),
        (["--key-file", "empty"], "must hold the key alone"),
        (["--key-file", "utf-16"], "not UTF-8"),
        (["--old-key", "a"], "needs the new key"),
        (["--key", "k", "--old-key", "a", "--admin-key", "a"], "are the same"),
    ],
)
def test_a_server_does_not_start_with_keys_that_it_cannot_use(tmp_path, flags, cause):
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "utf-16").write_text("key", encoding="utf-16")
    done = thoughtbox("serve", "--port", 0, "--data", "data", *flags, cwd=tmp_path)

    assert done.returncode != 0
    assert cause in done.stderr
