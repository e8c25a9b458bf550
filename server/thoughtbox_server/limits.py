"""How fast one caller may write: a token bucket for each, on each node.

How many of something a node holds at once.
"""

import time

from thoughtbox_protocol.errors import RateLimited

BURST_S = 10


class Rates:
    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        # When each bucket will be full again. A full one needs no entry.
        self._full_at: dict[str, float] = {}

    def spend(self, bucket: str, what: str) -> None:
        if not self._per_second:
            return
        now, cost_s = time.monotonic(), 1 / self._per_second
        full_at = max(self._full_at.get(bucket, now), now) + cost_s
        if (wait_s := full_at - now - max(BURST_S, cost_s)) > 1e-6:
            raise RateLimited(
                f"The limit is {self._per_second:,g} {what} a second, in bursts of {BURST_S * self._per_second:,g}.",
                "Wait for retryAfter seconds. The server's --rate sets the limit.",
                retryAfter=round(wait_s + 0.001, 3),
            )
        self._full_at[bucket] = full_at

    def tidy(self) -> None:
        now = time.monotonic()
        self._full_at = {bucket: full_at for bucket, full_at in self._full_at.items() if full_at > now}


class Quota:
    """A limit of 0 is none. `with` takes one, or raises RateLimited."""

    def __init__(self, limit: int, what: str) -> None:
        self.taken = 0
        self._limit = limit
        self._what = what

    def __enter__(self) -> None:
        if 0 < self._limit <= self.taken:
            raise RateLimited(
                f"This node has its limit of {self._limit:,} {self._what}.",
                "Try again, or try another node. The server's --max-connections sets the limit.",
                retryAfter=1,
            )
        self.taken += 1

    def __exit__(self, *outcome: object) -> None:
        self.taken -= 1
