"""How much work each row does. Only `full` gives figures to publish; `tiny` only shows that a row runs."""

from typing import NamedTuple


class Size(NamedTuple):
    rounds: int
    seconds: float  # of one side's turn in a round
    writers: int
    subscribers: int
    members: int
    idle_connections: int
    replayed_events: int
    histories: tuple[int, int]
    resumed_connections: tuple[int, ...]
    churned_workspaces: int


SIZES = {
    "tiny": Size(1, 0.1, 4, 6, 4, 100, 100, (10, 100), (10,), 40),
    "quick": Size(3, 0.8, 64, 1000, 100, 2000, 10_000, (600, 60_000), (1000,), 4000),
    "full": Size(5, 4, 64, 1000, 100, 10_000, 100_000, (10_000, 1_000_000), (1000, 10_000), 50_000),
}
