"""What any release stored opens in this one. The tokens in `known.json` open these samples and nothing else."""

import base64
import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from tests.support.full_workspace import KEYED_WRITE, admin_of, readings, values_in
from tests.support.server import thoughtbox
from thoughtbox_protocol.events import EVENTS
from thoughtbox_server.storage.ports import FORMAT_VERSION
from thoughtbox_server.storage.redis import keys

SAMPLES = Path(__file__).parent


def events_of(version):
    return values_in((SAMPLES / str(version) / "export.jsonl").read_text("utf-8"))[1:-1]


def test_the_current_version_has_samples_of_every_type_of_event():
    assert (SAMPLES / str(FORMAT_VERSION)).is_dir(), "Write them: python -m tests.formats.write"
    assert {each["type"] for each in events_of(FORMAT_VERSION)} == set(EVENTS)


def lay_out(sample, data, request):
    """Returns the flags of a server on the sample."""
    if sample.name == "redis.jsonl":
        redis = request.getfixturevalue("shared_redis")
        url = redis.new_database()
        with redis.client(int(url.rpartition("/")[2])) as client:
            for words in values_in(sample.read_text("utf-8")):
                client.execute_command(
                    *(w if isinstance(w, str) else base64.b64decode(w["base64"]) for w in words)
                )
        return "--redis", url
    if sample.name == "sqlite.sql":
        data.mkdir()
        with contextlib.closing(sqlite3.connect(data / "thoughtbox.db")) as store:
            store.executescript(sample.read_text("utf-8"))
    if sample.name == "backup.jsonl":
        assert thoughtbox("restore", sample, "--data", data).returncode == 0
    return "--data", data


@pytest.mark.parametrize("name", ["sqlite.sql", "redis.jsonl"])
def test_an_older_store_takes_the_current_version_on_opening(name, start_process, tmp_path, request):
    flag, place = lay_out(SAMPLES / "1" / name, tmp_path / "data", request)
    start_process(flag, place).stop()

    if flag == "--redis":
        with request.getfixturevalue("shared_redis").client(int(place.rpartition("/")[2])) as client:
            assert int(client.get(keys.FORMAT)) == FORMAT_VERSION
    else:
        with contextlib.closing(sqlite3.connect(place / "thoughtbox.db")) as store:
            assert store.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)


@pytest.mark.parametrize("name", ["sqlite.sql", "redis.jsonl", "backup.jsonl", "export.jsonl"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
async def test_a_sample_opens_whole(version, name, start_process, connect, tmp_path, request):
    sample = SAMPLES / str(version) / name
    known = json.loads(sample.with_name("known.json").read_text())
    here, token = {"workspaceId": known["workspaceId"]}, known["tokens"]["ada"]
    # The samples' owners have long been silent, and an expired lease would be one more event.
    server = start_process(*lay_out(sample, tmp_path / "data", request), "--lease", 10**10)
    if name == "export.jsonl":
        assert thoughtbox("import", sample, "--url", server.url).returncode == 0
        token = (await (await admin_of(connect, server)).call("reissue_token", agentId="ada"))["token"]

    ada = await connect(server, bearer=token)
    seen = await readings(ada, known["workspaceId"])
    assert [each["id"] for each in (await ada.call("list_workspaces"))["workspaces"]] == [
        known["workspaceId"]
    ]
    assert seen["read_events"]["events"] == events_of(version)
    assert (seen["verify"]["valid"], seen["verify"]["checked"]) == (True, 9)
    assert [each for each in seen.values() if each.get("warnings")] == []
    open_types = [each["type"] for each in seen["list_conflicts"]["conflicts"] if each["status"] == "open"]
    assert open_types == (["value"] if version == 1 else ["value", "flagged"])
    assert [each["status"] for each in seen["list_problems"]["problems"]] == ["in-progress", "resolved"]

    is_repeat = name != "export.jsonl"
    assert (await ada.call("thought", **here, **KEYED_WRITE))["seq"] == len(events_of(version)) + (
        not is_repeat
    )
    assert (await ada.call("thought", **here, thought="CLAIM: the timeout is 9 s"))["conflicts"]
