"""What `/metrics` shows. Every label comes from a fixed set, never from a caller."""

from prometheus_client import Counter, Gauge, disable_created_metrics

from thoughtbox_protocol.events import ConflictDetected, Event
from thoughtbox_server.call_metrics import TALLY

disable_created_metrics()  # type: ignore[no-untyped-call]

UNREADABLE = "unreadable"

CONNECTIONS = Gauge("thoughtbox_connections", "Open WebSockets")
LOADED_LOGS = Gauge("thoughtbox_loaded_logs", "Workspaces and sessions in memory")
STREAMS = Gauge("thoughtbox_streams", "Open streams")
STREAM_LAG = Gauge("thoughtbox_stream_lag_events", "How far the slowest stream is behind its log")
SEMANTIC_LAG = Gauge("thoughtbox_semantic_lag_claims", "Claims, new or fallen, that the model has yet to see")
SEMANTIC_JUDGED = Counter("thoughtbox_semantic_judged", "Claims put to this node's model")
SEMANTIC_RESTARTS = Counter("thoughtbox_semantic_restarts", "Times that the model's worker was started again")
JUDGE_REQUESTS = Counter("thoughtbox_judge_requests", "Requests to the judge's endpoint", ["outcome"])
JUDGE_TOKENS = Counter("thoughtbox_judge_tokens", "Tokens used, as the judge's endpoint reports them")
JUDGE_SKIPPED = Counter("thoughtbox_judge_skipped_pairs", "Pairs of claims that the judge would not answer")

_CONFLICTS = Counter("thoughtbox_conflicts", "Conflicts raised by this node", ["type"])

count_call = TALLY.count_call


def count_commit(events: list[Event]) -> None:
    TALLY.commits += 1
    TALLY.events += len(events)
    for event in events:
        if isinstance(event, ConflictDetected):
            _CONFLICTS.labels(event.data.type).inc()
