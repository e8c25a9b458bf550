"""The one place where the server reads the time of day, and the clocks that guard against its jumps."""

import functools
import os
import time
from pathlib import Path

# The longest time between two ticks of `Uptime` that counts in full.
MAX_TICK_S = 1.0
# A smaller change to the time of day is a correction, not a jump.
MIN_JUMP_S = 60.0
# For this long after a start or a jump, nothing expires.
EXPIRY_GRACE_S = 3600.0


def now_ms() -> int:
    now = time.time_ns() // 1_000_000
    if file := _offset_file():
        return now + round(1000 * float(file.read_text() or 0))
    return now


@functools.cache
def _offset_file() -> Path | None:
    """For tests: a file that holds the seconds to add to the time of day."""
    name = os.environ.get("THOUGHTBOX_CLOCK_OFFSET_FILE")
    return Path(name) if name else None


class Uptime:
    """The time in which calls could be served. It stands still when the ticks stop, and never goes back."""

    def __init__(self) -> None:
        self._ms = 0.0
        self._ticked_at = time.monotonic()

    @property
    def ms(self) -> int:
        return int(self._ms + self._ms_since_tick(time.monotonic()))

    def tick(self) -> None:
        now = time.monotonic()
        self._ms += self._ms_since_tick(now)
        self._ticked_at = now

    def advance_to(self, ms: int) -> None:
        self._ms += max(ms - self.ms, 0)

    def _ms_since_tick(self, now: float) -> float:
        return 1000 * min(now - self._ticked_at, MAX_TICK_S)


class ExpiryClock:
    """Says which deadlines have passed. After a start or a jump, what looks old may have been written just now."""

    def __init__(self) -> None:
        self._steady_since = time.monotonic()
        self._skew_s = now_ms() / 1000 - self._steady_since

    def cutoff_s(self, lifetime_s: float) -> float:
        """The time of day, or 0 until it has run steadily for a while."""
        now, monotonic = now_ms() / 1000, time.monotonic()
        if abs(now - monotonic - self._skew_s) > MIN_JUMP_S:
            self._steady_since, self._skew_s = monotonic, now - monotonic
        return now if monotonic - self._steady_since >= min(lifetime_s, EXPIRY_GRACE_S) else 0

    def has_passed(self, deadline_s: float) -> bool:
        """A deadline that a jump or a stop skipped passes only once the clock has run steadily for a while."""
        cutoff = self.cutoff_s(EXPIRY_GRACE_S)
        return deadline_s <= cutoff or self._steady_since + self._skew_s <= deadline_s <= now_ms() / 1000
