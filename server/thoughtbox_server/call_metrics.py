"""The metrics that every call and commit adds to.

They are plain numbers that only the event loop touches. prometheus_client's own counters take a lock at each step,
and that shows in the cost of a write.
"""

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

from prometheus_client import REGISTRY, Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0)


class Tally(Collector):
    def __init__(self) -> None:
        self.commits = self.events = 0
        self._calls: Counter[tuple[str, str]] = Counter()
        self._by_bucket: defaultdict[str, list[int]] = defaultdict(lambda: [0] * (len(BUCKETS_S) + 1))
        self._total_s: defaultdict[str, float] = defaultdict(float)

    def count_call(self, operation: str, outcome: str, duration_s: float) -> None:
        self._calls[operation, outcome] += 1
        self._by_bucket[operation][bisect.bisect_left(BUCKETS_S, duration_s)] += 1
        self._total_s[operation] += duration_s

    def collect(self) -> Iterator[Metric]:
        yield CounterMetricFamily("thoughtbox_commits", "Appends made by this node", self.commits)
        yield CounterMetricFamily("thoughtbox_events", "Events appended by this node", self.events)
        calls = CounterMetricFamily(
            "thoughtbox_operations", "Calls, by `ok` or error code", labels=["operation", "outcome"]
        )
        for labels, count in self._calls.items():
            calls.add_metric(labels, count)
        yield calls
        latency = HistogramMetricFamily(
            "thoughtbox_operation_seconds",
            "From reading a request to queueing its reply",
            labels=["operation"],
        )
        for operation, counts in self._by_bucket.items():
            buckets = zip([*map(str, BUCKETS_S), "+Inf"], itertools.accumulate(counts), strict=True)
            latency.add_metric([operation], list(buckets), self._total_s[operation])
        yield latency


TALLY = Tally()
REGISTRY.register(TALLY)
