"""Who the SDK says it is."""

import asyncio
import shutil
import stat
import uuid

import pytest

from tests.support.proxy import Proxy
from thoughtbox_client.addresses import DEFAULT_URL, socket_urls
from thoughtbox_protocol import Forbidden, Unauthenticated

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def agent_id():
    return f"../odd/{uuid.uuid4()}"


def token_files(tmp_path):
    return [file for file in (tmp_path / "state").rglob("*") if file.is_file()]


async def test_an_id_in_the_environment_registers_once_and_comes_back(
    server, client, monkeypatch, tmp_path, agent_id
):
    monkeypatch.setenv("THOUGHTBOX_URL", server.ws_url)
    monkeypatch.setenv("THOUGHTBOX_AGENT_ID", agent_id)
    first, twin = await asyncio.gather(client(None), client(None))
    workspace = (await first.create_workspace("w", "")).workspace_id
    monkeypatch.setenv("THOUGHTBOX_AGENT_NAME", "Renamed")
    later = await client(None)
    thought = await later.thought("back")

    assert (first.name, twin.token) == (agent_id, first.token)
    assert (thought.agent_id, thought.agent_name, thought.session_id) == (agent_id, "Renamed", workspace)
    (file,) = token_files(tmp_path)
    assert (stat.S_IMODE(file.stat().st_mode), file.read_text().strip()) == (0o600, first.token)


async def test_a_name_alone_is_a_new_agent_each_time(server, client, monkeypatch):
    monkeypatch.setenv("THOUGHTBOX_AGENT_NAME", "Ada")
    first, second = await client(server), await client(server)

    assert (first.name, second.name) == ("Ada", "Ada")
    assert first.agent_id != second.agent_id
    assert (await client(server, agent_id=first.agent_id)).token == first.token


async def test_a_token_alone_is_enough(server, client, monkeypatch, agent_id):
    token = (await client(server, agent_id=agent_id, name="Ada")).token
    monkeypatch.setenv("THOUGHTBOX_TOKEN", token)
    back = await client(server)

    assert (back.agent_id, back.name) == (agent_id, "Ada")
    assert (await client(server, agent_id=f"{agent_id}-2")).token != token


async def test_a_wrong_token_or_a_taken_id_fails_at_once(server, client, tmp_path, agent_id):
    ada = await client(server, agent_id=agent_id)

    with pytest.raises(Forbidden):
        await client(server, agent_id=agent_id, state_dir=tmp_path / "another user")
    with pytest.raises(Unauthenticated):
        await client(server, token="never issued by this server")
    with pytest.raises(Unauthenticated, match="not of"):
        await client(server, agent_id="someone else", token=ada.token)


async def test_a_token_follows_its_store_and_is_shown_to_no_other(server, start_server, client, agent_id):
    here = await client(server, agent_id=agent_id)
    async with Proxy(server.port) as another_port:
        assert (await client(another_port, agent_id=agent_id)).token == here.token
    assert (await client(start_server(), agent_id=agent_id)).token != here.token


async def test_an_agent_that_outlives_its_store_can_come_back_to_the_next(start_server, client):
    server = start_server()
    running = await client(server, agent_id="ada")
    first_token = running.token
    server.kill()
    shutil.rmtree(server.data)
    server.start()

    assert (await running.whoami()).agent_id == "ada"
    assert (await client(server, agent_id="ada")).token == running.token != first_token


async def test_space_around_a_variable_is_ignored(server, client, monkeypatch, tmp_path):
    monkeypatch.setenv("THOUGHTBOX_STATE_DIR", f"{tmp_path / 'state'}\r")
    await client(server, name="Ada")
    monkeypatch.setenv("THOUGHTBOX_URL", " ")

    assert len(token_files(tmp_path)) == 1
    assert socket_urls(None) == socket_urls(DEFAULT_URL)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_token_file_is_read_as_an_editor_saves_it(server, client, tmp_path, agent_id, encoding):
    token = (await client(server, agent_id=agent_id)).token
    (file,) = token_files(tmp_path)
    file.write_bytes(f"\r\n{token} \r\n".encode(encoding))
    assert (await client(server, agent_id=agent_id)).token == token

    file.write_bytes(b"")
    with pytest.raises(ValueError, match="should hold one token"):
        await client(server, agent_id=agent_id)


async def test_the_key_lets_it_register(start_server, client, monkeypatch):
    server = start_server("--key", "k", "--admin-key", "boss")
    with pytest.raises(Unauthenticated):
        await client(server, name="Ada")
    monkeypatch.setenv("THOUGHTBOX_KEY", "k")
    monkeypatch.setenv("THOUGHTBOX_ADMIN_KEY", "boss")

    assert (await (await client(server, name="Ada")).whoami()).name == "Ada"
    assert (await (await client(server, admin=True, name="Grace")).hello()).admin


async def test_every_identity_on_the_connection_survives_a_reconnect(server, client):
    async with Proxy(server.port) as proxy:
        agent = await client(proxy)
        as_guest = await agent.thought("before registering")
        first = await agent.register("First")
        second, _ = await asyncio.gather(agent.register("Second"), proxy.lose_next_reply())
        proxy.cut()

        assert (await agent.whoami()).agent_id == second.agent_id == agent.agent_id
        assert (await agent.whoami(agent_id=first.agent_id)).parent_id is None
        assert (await agent.read_thoughts(session_id=as_guest.session_id)).count == 1


async def test_an_unnamed_admin_is_the_same_author_after_a_reconnect(team, server, client):
    async with Proxy(server.port) as proxy:
        admin = await client(proxy, admin=True)
        await asyncio.gather(admin.post_message(team.id, "once"), proxy.lose_next_reply())

        assert len((await admin.read_channel(team.id)).messages) == 1
