"""The worker process. It holds the models and the embeddings, all of which can be rebuilt after a restart."""

import contextlib
import logging
import os
import sys
import time
import warnings
from collections import OrderedDict
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

import msgspec

from thoughtbox_reasoning.ledger import ClaimText, SuspectedConflict
from thoughtbox_reasoning.semantic import CannotLoad, Choice, load_judge
from thoughtbox_server.judging.messages import IndexRequest, JudgeRequest, WorkerHello, WorkerReply
from thoughtbox_server.logging_setup import set_up_logging

if TYPE_CHECKING:
    from thoughtbox_reasoning.semantic.judge import Judge
    from thoughtbox_reasoning.semantic.memory import Memory

# The time limit of one request, so that one log cannot starve the others.
REQUEST_S = 1.0
MAX_STATEMENTS = 100_000
MAX_LOGS = 1000
NICENESS = 5

logger = logging.getLogger("thoughtbox_server.judging")


class WorkerState:
    """The indexed statements of the most recently used logs."""

    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._memories: OrderedDict[str, Memory] = OrderedDict()

    def answer(self, request: IndexRequest | JudgeRequest) -> WorkerReply:
        deadline = time.monotonic() + REQUEST_S
        memory = self._memory_for(request)
        if isinstance(request, IndexRequest):
            self._learn(memory, request)
        judged = 0
        suspicions: list[SuspectedConflict] = []
        for claim_text in request.claim_texts if isinstance(request, JudgeRequest) or request.judge else ():
            number = request.start + judged if isinstance(request, IndexRequest) else sys.maxsize
            with _skipped_if_faulty(claim_text):
                suspicions = self._judge.suspect(memory, claim_text, number)
            judged += 1
            if suspicions or time.monotonic() > deadline:
                break
        return WorkerReply(judged, suspicions, self._evict())

    def _learn(self, memory: "Memory", request: IndexRequest) -> None:
        try:
            self._judge.learn(memory, request.claim_texts, request.start)
        except Exception:
            for number, claim_text in enumerate(request.claim_texts, request.start):
                with _skipped_if_faulty(claim_text):
                    self._judge.learn(memory, [claim_text], number)

    def _memory_for(self, request: IndexRequest | JudgeRequest) -> "Memory":
        from thoughtbox_reasoning.semantic.memory import Memory  # only once the extra is known to be there

        memory = self._memories.pop(request.log_id, None)
        if memory is None or (isinstance(request, IndexRequest) and request.afresh):
            memory = Memory()
        self._memories[request.log_id] = memory
        return memory

    def _evict(self) -> list[str]:
        forgotten = []
        while len(self._memories) > MAX_LOGS or sum(map(len, self._memories.values())) > MAX_STATEMENTS:
            forgotten.append(self._memories.popitem(last=False)[0])
        return forgotten


@contextlib.contextmanager
def _skipped_if_faulty(claim_text: ClaimText) -> Iterator[None]:
    """Skip a claim that the model fails on. Otherwise it would crash every new worker, and block all logs."""
    try:
        yield
    except Exception as error:
        logger.error("The model skipped the claim %s, after a %s.", claim_text.key, type(error).__name__)


def main(choice: Choice, replies: IO[bytes]) -> None:
    def send(message: WorkerHello | WorkerReply) -> None:
        replies.write(msgspec.json.encode(message) + b"\n")
        replies.flush()

    try:
        judge = load_judge(choice)
    except CannotLoad as failure:
        send(WorkerHello(failure=str(failure)))
        return
    if sys.platform != "win32":
        os.nice(NICENESS)  # writes come first
    send(WorkerHello(model=judge.model_name))
    state, decoder = WorkerState(judge), msgspec.json.Decoder(IndexRequest | JudgeRequest)
    for line in sys.stdin.buffer:
        send(state.answer(decoder.decode(line)))


if __name__ == "__main__":
    set_up_logging()
    warnings.simplefilter("ignore")
    # Whatever a library prints must not pass for a reply.
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    try:
        main(Choice(*sys.argv[1:]), pipe)
    except BrokenPipeError:
        os._exit(0)  # the node has gone
    except Exception:
        logger.exception("The model's worker failed")
        sys.exit(1)
