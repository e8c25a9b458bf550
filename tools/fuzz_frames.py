"""Fuzz the path from a frame's bytes to its reply, through a real dispatcher and store.

Run it with `make fuzz`, which installs atheris. A frame that fails is saved in .venv/, as crash-HASH.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["thoughtbox_protocol", "thoughtbox_server"]):
    from thoughtbox_protocol.codecs import JSON, MSGPACK
    from thoughtbox_protocol.errors import InvalidRequest
    from thoughtbox_protocol.limits import MAX_FRAME_BYTES
    from thoughtbox_protocol.operations import OPERATIONS
    from thoughtbox_server.api.dispatcher import Dispatcher
    from thoughtbox_server.api.rate_limits import RateLimiter
    from thoughtbox_server.identity.caller import Caller
    from thoughtbox_server.node import open_node
    from thoughtbox_server.settings import Settings
    from thoughtbox_server.transport.replies import reply_frame

FRAMES_PER_WORKSPACE = 200
ODD_VALUES = [None, True, 0, 1, 2, -1, 2**63, 0.5, float("nan"), "", "main", "\ud800", "\0", [], {}, [1, 2]]


class Target:
    """Two members of a workspace, which is replaced now and then so that its state stays reachable."""

    def __init__(self, node):
        self._node = node
        self._count = 0

    async def feed(self, data):
        if self._count % FRAMES_PER_WORKSPACE == 0:
            await self._start_over()
        self._count += 1
        source = atheris.FuzzedDataProvider(data)
        caller = source.PickValueInList(self._callers)
        try:
            frame = self._frame_from(source)
        except InvalidRequest:
            return
        reply_to, outcome = await self._send(caller, frame)
        assert getattr(outcome, "code", None) not in ("internal", "unavailable"), frame
        for codec in (JSON, MSGPACK):
            encoded = reply_frame(codec, reply_to, outcome)
            assert len(encoded) <= MAX_FRAME_BYTES
            reply = codec.decode(encoded)
        self._known |= {name: value for name, value in reply.get("result", {}).items() if name.endswith("Id")}

    def _frame_from(self, source):
        if source.ConsumeIntInRange(0, 7) == 0:
            return source.PickValueInList([JSON, MSGPACK]).decode(
                source.ConsumeBytes(source.remaining_bytes())
            )
        declaration = source.PickValueInList(list(OPERATIONS.values()))
        names = list(declaration.args.__struct_encode_fields__)
        args = {name: self._known[name] for name in names if name in self._known and name != "agentId"}
        while source.remaining_bytes():
            text = source.ConsumeUnicode(source.ConsumeIntInRange(0, 24))
            choices = [text, f"CLAIM: {text}", *ODD_VALUES, *self._known.values()]
            args[source.PickValueInList(names)] = source.PickValueInList(choices)
        args.pop("timeout", None)
        args |= {"timeout": 0} if "timeout" in names else {}
        return JSON.decode(json.dumps({"id": 1, "operation": declaration.name, "args": args}))

    async def _start_over(self):
        self._callers = [Caller(self._node.settings, self._node.agents) for _ in range(2)]
        texts = ("name", "title", "description", "thought", "content", "reason", "reasoning", "claim")
        self._known = dict.fromkeys(texts, "text") | {"sourceBranch": "main", "verdict": "approve"}
        for caller, operation in zip(self._callers, ("create_workspace", "join_workspace"), strict=True):
            await self._send(caller, {"operation": "register", "name": "Agent"})
            _, result = await self._send(caller, {"operation": operation, **self._known})
            self._known.setdefault("workspaceId", getattr(result, "workspace_id", None))

    async def _send(self, caller, frame):
        replies = []
        dispatcher = Dispatcher(self._node, RateLimiter(0), caller, lambda *reply: replies.append(reply))
        await dispatcher.dispatch(frame)
        dispatcher.close()
        await dispatcher.finish()
        (reply,) = replies
        return reply


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as runner:
        limits = {"lease_s": 60, "writes_per_second": 0, "max_workspace_bytes": 0, "max_connections": 0}
        opening = open_node(Settings(host="127.0.0.1", port=0, data_dir=Path(folder), **limits))
        target = Target(runner.run(opening.__aenter__()))
        atheris.Setup(sys.argv, lambda data: runner.run(target.feed(data)))
        atheris.Fuzz()
