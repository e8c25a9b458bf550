"""The messages between a node and its worker process: one line of JSON for each request and each reply."""

from msgspec import Struct

from thoughtbox_reasoning.ledger import ClaimText, SuspectedConflict


class WorkerHello(Struct):
    """The worker's first line: its model's name, or why it has none."""

    model: str = ""
    failure: str = ""


class IndexRequest(Struct, tag=True):
    """Index a log's group changes from `start` on. With `afresh`, first discard what was indexed for that log.

    With `judge`, also judge each statement in order, until one is contradicted or the request's time is up.
    """

    log_id: str
    start: int
    claim_texts: list[ClaimText]
    afresh: bool = False
    judge: bool = False


class JudgeRequest(Struct, tag=True):
    """Judge statements against a log's without indexing them, as many as there is time for."""

    log_id: str
    claim_texts: list[ClaimText]


class WorkerReply(Struct):
    """`judged` is how many of the leading statements were judged. `forgotten` lists the logs evicted from memory."""

    judged: int
    suspicions: list[SuspectedConflict]
    forgotten: list[str]
