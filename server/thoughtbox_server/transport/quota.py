"""A cap on how many connections, or HTTP calls, a node serves at once."""

from thoughtbox_protocol.errors import RateLimited


class Quota:
    """A counter with a limit, where 0 means no limit. `with` holds one unit, or raises RateLimited."""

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
