"""Rate limits on writes, `check_claim` and registrations: a token bucket for each caller, on each node."""

import time

from thoughtbox_protocol.errors import RateLimited

BURST_S = 10
PRUNE_INTERVAL_S = 1.0


class RateLimiter:
    """Token buckets that refill at `per_second` and hold BURST_S seconds' worth. A rate of 0 means no limit."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        # When each bucket will be full again. A full one needs no entry.
        self._full_at: dict[str, float] = {}
        self._prune_at = 0.0

    def spend(self, bucket: str, what: str) -> None:
        """Take one token from `bucket`, or raise RateLimited. `what` names the calls in the error."""
        if not self._per_second:
            return
        now, cost_s = time.monotonic(), 1 / self._per_second
        if now >= self._prune_at:
            self._prune(now)
        full_at = max(self._full_at.get(bucket, now), now) + cost_s
        if (wait_s := full_at - now - max(BURST_S, cost_s)) > 1e-6:
            raise RateLimited(
                f"The limit is {self._per_second:,g} {what} a second, in bursts of {BURST_S * self._per_second:,g}.",
                "Wait for retryAfter seconds. The server's --rate sets the limit.",
                retryAfter=round(wait_s + 0.001, 3),
            )
        self._full_at[bucket] = full_at

    def refund(self, bucket: str) -> None:
        if bucket in self._full_at:
            self._full_at[bucket] -= 1 / self._per_second

    def _prune(self, now: float) -> None:
        self._prune_at = now + PRUNE_INTERVAL_S
        self._full_at = {bucket: full_at for bucket, full_at in self._full_at.items() if full_at > now}
