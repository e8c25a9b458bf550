"""The metrics that every call and commit adds to.

They are plain numbers that only the event loop touches. prometheus_client's own counters take a lock at each step,
and that shows in the cost of a write.
"""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator

from prometheus_client import REGISTRY, Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0)


class _Calls:
    """Those of one operation."""

    def __init__(self) -> None:
        self.by_outcome: defaultdict[str, int] = defaultdict(int)
        self.by_bucket = [0] * (len(BUCKETS_S) + 1)
        self.total_s = 0.0


class Tally(Collector):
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


TALLY = Tally()
REGISTRY.register(TALLY)
