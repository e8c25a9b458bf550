"""The Prometheus metrics at `/metrics`. Every label comes from a fixed set, never from a caller."""

import functools
from importlib.metadata import version

from prometheus_client import Counter, Gauge, Histogram, Info, disable_created_metrics

from thoughtbox_protocol.events import ConflictDetected, Event

BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0)

disable_created_metrics()  # type: ignore[no-untyped-call]

UNREADABLE = "unreadable"
# Read once, since an upgrade changes the answer under a server that still runs the old code.
VERSION = version("thoughtbox")

Info("thoughtbox_build", "The version that this node runs").info({"version": VERSION})

CONNECTIONS = Gauge("thoughtbox_connections", "Open WebSockets")
LOADED_LOGS = Gauge("thoughtbox_loaded_logs", "Workspaces and sessions in memory")
STREAMS = Gauge("thoughtbox_streams", "Open streams")
STREAM_LAG = Gauge("thoughtbox_stream_lag_events", "How far the slowest stream is behind its log")
OPEN_CONFLICTS = Gauge(
    "thoughtbox_open_conflicts", "Open conflicts in the whole store, archived workspaces apart"
)
SEMANTIC_LAG = Gauge("thoughtbox_semantic_lag_claims", "Claims, new or fallen, that the model has yet to see")
SEMANTIC_JUDGED = Counter("thoughtbox_semantic_judged", "Claims put to this node's model")
SEMANTIC_RESTARTS = Counter("thoughtbox_semantic_restarts", "Times that the model's worker was started again")
JUDGE_REQUESTS = Counter("thoughtbox_judge_requests", "Requests to the judge's endpoint", ["outcome"])
JUDGE_TOKENS = Counter("thoughtbox_judge_tokens", "Tokens used, as the judge's endpoint reports them")
JUDGE_SKIPPED = Counter("thoughtbox_judge_skipped_pairs", "Pairs of claims that the judge would not answer")
WEBHOOKS = Counter("thoughtbox_webhooks", "Attempts to post a webhook", ["outcome"])

_CONFLICTS = Counter("thoughtbox_conflicts", "Conflicts raised by this node", ["type"])
_COMMITS = Counter("thoughtbox_commits", "Appends made by this node")
_EVENTS = Counter("thoughtbox_events", "Events appended by this node")
_CALLS = Counter("thoughtbox_operations", "Calls, by `ok` or error code", ["operation", "outcome"])
_LATENCY = Histogram(
    "thoughtbox_operation_seconds",
    "From reading a request to queueing its reply",
    ["operation"],
    buckets=BUCKETS_S,
)


@functools.cache
def _series_of(operation: str, outcome: str) -> tuple[Counter, Histogram]:
    return _CALLS.labels(operation, outcome), _LATENCY.labels(operation)


def count_call(operation: str, outcome: str, duration_s: float) -> None:
    calls, latency = _series_of(operation, outcome)
    calls.inc()
    latency.observe(duration_s)


def count_commit(events: list[Event]) -> None:
    _COMMITS.inc()
    _EVENTS.inc(len(events))
    for event in events:
        if isinstance(event, ConflictDetected):
            _CONFLICTS.labels(event.data.type).inc()
