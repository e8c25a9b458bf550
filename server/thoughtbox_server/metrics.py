"""The Prometheus metrics at `/metrics`. Every label comes from a fixed set, never from a caller."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator

from prometheus_client import REGISTRY, Counter, Gauge, Metric, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from thoughtbox_protocol.events import ConflictDetected, Event

BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0)


class _Calls:
    """The counts and latencies of one operation."""

    def __init__(self) -> None:
        self.by_outcome: defaultdict[str, int] = defaultdict(int)
        self.by_bucket = [0] * (len(BUCKETS_S) + 1)
        self.total_s = 0.0


class CallMetrics(Collector):
    """The metrics that every call and commit updates.

    They are plain numbers that only the event loop touches. prometheus_client's own counters take a lock at each
    increment, which measurably slows a write.
    """

    def __init__(self) -> None:
        self.commits = self.events = 0
        self._calls: defaultdict[str, _Calls] = defaultdict(_Calls)

    def count_call(self, operation: str, outcome: str, duration_s: float) -> None:
        calls = self._calls[operation]
        calls.by_outcome[outcome] += 1
        calls.by_bucket[bisect.bisect_left(BUCKETS_S, duration_s)] += 1
        calls.total_s += duration_s

    def collect(self) -> Iterator[Metric]:
        yield CounterMetricFamily("thoughtbox_commits", "Appends made by this node", self.commits)
        yield CounterMetricFamily("thoughtbox_events", "Events appended by this node", self.events)
        calls = CounterMetricFamily(
            "thoughtbox_operations", "Calls, by `ok` or error code", labels=["operation", "outcome"]
        )
        for operation, each in self._calls.items():
            for outcome, count in each.by_outcome.items():
                calls.add_metric([operation, outcome], count)
        yield calls
        latency = HistogramMetricFamily(
            "thoughtbox_operation_seconds",
            "From reading a request to queueing its reply",
            labels=["operation"],
        )
        for operation, each in self._calls.items():
            buckets = zip([*map(str, BUCKETS_S), "+Inf"], itertools.accumulate(each.by_bucket), strict=True)
            latency.add_metric([operation], list(buckets), each.total_s)
        yield latency


CALL_METRICS = CallMetrics()
REGISTRY.register(CALL_METRICS)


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

count_call = CALL_METRICS.count_call


def count_commit(events: list[Event]) -> None:
    CALL_METRICS.commits += 1
    CALL_METRICS.events += len(events)
    for event in events:
        if isinstance(event, ConflictDetected):
            _CONFLICTS.labels(event.data.type).inc()
