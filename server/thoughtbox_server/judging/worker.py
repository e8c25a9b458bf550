"""A node's handle on the model's worker process: sending it requests, and restarting it when it dies."""

import asyncio
import contextlib
import logging
import sys
from asyncio.subprocess import PIPE, Process
from typing import TypeVar

import msgspec

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_reasoning.semantic import CannotLoad, Choice
from thoughtbox_server import metrics
from thoughtbox_server.judging.messages import IndexRequest, JudgeRequest, WorkerHello, WorkerReply

T = TypeVar("T")

# A worker that says nothing for this long has hung.
ANSWER_TIMEOUT_S = 120.0
RESTART_TIMEOUT_S = 600.0
FIRST_PAUSE_S = 0.25
MAX_PAUSE_S = 60.0
MAX_LINE_BYTES = 1024 * 1024

logger = logging.getLogger(__name__)


class Worker:
    """The worker process. `indexed_to` says how much of each log's group changes it has indexed."""

    def __init__(self, choice: Choice) -> None:
        self.model = ""
        self.indexed_to: dict[str, int] = {}
        self.is_ready = False
        self._choice = choice
        self._process: Process | None = None
        self._pause_s = FIRST_PAUSE_S

    async def start(self) -> None:
        """Returns once the models are loaded, which may mean a download. Raises CannotLoad."""
        # -P: a folder that the server happens to be run in must not supply its modules.
        command = (sys.executable, "-P", "-m", "thoughtbox_server.judging.worker_main", *self._choice)
        # In a session of its own, it is spared the terminal's Ctrl+C. It ends when its input does.
        process = self._process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, limit=MAX_LINE_BYTES, start_new_session=True
        )
        try:
            hello = await _read_message(process, WorkerHello)
        except msgspec.DecodeError:
            raise CannotLoad(
                f"the worker ended with code {await process.wait()} as it loaded {self._choice.model!r}. "
                "Check that there is enough memory, or choose a smaller model."
            ) from None
        if hello.failure:
            raise CannotLoad(hello.failure)
        self.model, self.indexed_to, self.is_ready = hello.model, {}, True

    async def stop(self) -> None:
        self._kill()
        if self._process:
            await self._process.wait()

    async def keep_alive(self) -> None:
        """Restart the process whenever it ends, with exponential backoff."""
        while self._process:
            code = await self._process.wait()
            self.is_ready = False
            logger.warning(
                "The model's worker ended with code %d. Another starts in %g s.", code, self._pause_s
            )
            await asyncio.sleep(self._pause_s)
            self._pause_s = min(2 * self._pause_s, MAX_PAUSE_S)
            metrics.SEMANTIC_RESTARTS.inc()
            try:
                await asyncio.wait_for(self.start(), RESTART_TIMEOUT_S)
            except (CannotLoad, OSError) as failure:
                logger.error("The model's worker did not start: %s", str(failure) or "it took too long")
                self._kill()

    async def ask(self, request: IndexRequest | JudgeRequest) -> WorkerReply:
        """Send a request and read its reply. Call it one at a time, and cancel it only when about to stop the
        worker.
        """
        process = self._process
        # A request planned for an earlier process assumes an index that this one lacks.
        has_index = request.log_id in self.indexed_to or (
            isinstance(request, IndexRequest) and request.afresh
        )
        if not (self.is_ready and has_index and process and process.stdin):
            raise _restarting()
        try:
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                process.stdin.write(msgspec.json.encode(request) + b"\n")
                reply = await _read_message(process, WorkerReply)
        except (
            OSError,
            RuntimeError,
            msgspec.DecodeError,
        ):  # uvloop raises RuntimeError for a closed pipe
            if process is self._process:
                self._kill()
            raise _restarting() from None
        if reply.judged:
            self._pause_s = FIRST_PAUSE_S
        if isinstance(request, IndexRequest):
            known = 0 if request.afresh else self.indexed_to.get(request.log_id, 0)
            self.indexed_to[request.log_id] = max(known, request.start + len(request.claim_texts))
        for log_id in reply.forgotten:
            self.indexed_to.pop(log_id, None)
        return reply

    def _kill(self) -> None:
        self.is_ready = False
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()


async def _read_message(process: Process, kind: type[T]) -> T:
    assert process.stdout is not None
    return msgspec.json.decode(await process.stdout.readline(), type=kind)


def _restarting() -> Unavailable:
    return Unavailable("The model's worker is restarting.", "Try again soon, or leave out semantic.")
