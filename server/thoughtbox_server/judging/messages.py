"""What a node and its worker say to each other: one line of JSON each way, in turn."""

from msgspec import Struct

from thoughtbox_reasoning.ledger import ClaimText, SuspectedConflict


class WorkerHello(Struct):
    """The worker's first line: its model's name, or why it has none."""

    model: str = ""
    failure: str = ""


class IndexRequest(Struct, tag=True):
    """Take in a log's turnover from `start` on. With `afresh`, forget what came before.

    With `judge`, also judge each, in order, until one has a rival or the time for one request is up.
    """

    log_id: str
    start: int
    claim_texts: list[ClaimText]
    afresh: bool = False
    judge: bool = False


class JudgeRequest(Struct, tag=True):
    """Judge statements against a log's without keeping them, as many as there is time for."""

    log_id: str
    claim_texts: list[ClaimText]


class WorkerReply(Struct):
    """`judged` counts from the request's first. To make room, the worker has `forgotten` some other logs."""

    judged: int
    suspicions: list[SuspectedConflict]
    forgotten: list[str]
