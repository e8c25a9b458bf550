"""Write the samples of the current format version: `python -m tests.formats.write`."""

import asyncio
import base64
import contextlib
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from tests.support.full_workspace import build
from tests.support.redis import RedisServer
from tests.support.server import Server, thoughtbox
from tests.support.wire import Wire
from thoughtbox_server.storage.ports import FORMAT_VERSION

LAST_RELEASED_VERSION = 1
# Idempotency keys would expire in a day. The samples' last until 2200.
FAR_OFF_S = 7_258_118_400


async def fill(server):
    wires = []

    async def connect(server):
        wires.append(await Wire.open(server))
        return wires[-1]

    workspace_id, tokens = await build(connect, server, with_expired_lease=True)
    for wire in wires:
        await wire.close()
    return {"workspaceId": workspace_id, "tokens": tokens}


def run(*arguments):
    done = thoughtbox(*arguments)
    assert done.returncode == 0, done.stderr


def as_text(data):
    with contextlib.suppress(UnicodeDecodeError):
        if data.decode().isprintable():
            return data.decode()
    return None


def sql_of(file):
    def readable(blob):
        text = as_text(bytes.fromhex(blob[1]))
        return blob[0] if not text else "CAST('{}' AS BLOB)".format(text.replace("'", "''"))

    with contextlib.closing(sqlite3.connect(file)) as store:
        for name in ("application_id", "user_version"):
            yield f"PRAGMA {name} = {store.execute(f'PRAGMA {name}').fetchone()[0]};\n"
        for statement in store.iterdump():
            yield re.sub(r"X'([0-9A-F]*)'", readable, statement) + "\n"


def commands_of(redis):
    """The commands that would write each key again."""
    for key in sorted(redis.scan_iter()):
        match redis.type(key):
            case b"string":
                yield b"SET", key, redis.get(key)
            case b"hash":
                yield from ((b"HSET", key, *pair) for pair in sorted(redis.hgetall(key).items()))
            case b"zset":
                scored = redis.zrange(key, 0, -1, withscores=True)
                yield from ((b"ZADD", key, b"%d" % score, member) for member, score in scored)
            case b"stream":
                for entry_id, fields in redis.xrange(key):
                    yield b"XADD", key, entry_id, *(word for pair in fields.items() for word in pair)
            case other:
                raise NotImplementedError(other)


def line_of(command):
    words = [as_text(word) or {"base64": base64.b64encode(word).decode()} for word in command]
    return json.dumps(words, ensure_ascii=False) + "\n"


def main(scratch, folder):
    with Server(scratch / "server", "--lease", 2) as server:
        known = asyncio.run(fill(server))
        server.stop()
        with contextlib.closing(sqlite3.connect(server.data / "thoughtbox.db")) as store, store:
            for table in ("receipts", "pins"):
                store.execute(f"UPDATE {table} SET expires_at = ?", [FAR_OFF_S])
        folder.mkdir()
        (folder / "known.json").write_text(json.dumps(known, indent=2) + "\n")
        (folder / "sqlite.sql").write_text("".join(sql_of(server.data / "thoughtbox.db")), "utf-8")
        server.flags = ()
        server.start()
        for command in ("export", "backup"):
            run(command, "--url", server.url, "-o", folder / f"{command}.jsonl")
    with RedisServer(scratch / "redis") as redis, redis.client() as client:
        run("restore", folder / "backup.jsonl", "--redis", redis.url)
        (folder / "redis.jsonl").write_text("".join(map(line_of, commands_of(client))), "utf-8")


if __name__ == "__main__":
    target = Path(__file__).with_name(str(FORMAT_VERSION))
    if FORMAT_VERSION <= LAST_RELEASED_VERSION:
        sys.exit("A released version's samples never change: raise FORMAT_VERSION.")
    shutil.rmtree(target, ignore_errors=True)
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), target)
