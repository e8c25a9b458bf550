"""The conflict engine behind `detect_conflicts` and the server. It is not part of the public API.

`LedgerState` holds what was recorded and depends on no rule. `MeaningIndex` is a cache of what today's rules read in it.
`Ledger` decides, by way of `drafting`, `conflict_search`, `propagation`, `support` and `advice`.
"""

from .drafting import MAX_MARKERS, TooManyMarkers
from .engine import Ledger
from .flags import Flag
from .records import (
    NOTHING_FOUND,
    Change,
    Claim,
    ClaimStatusChanged,
    ClaimText,
    ConflictClosed,
    ConflictOpened,
    Findings,
    Joining,
    PremiseUndermined,
    Source,
    SuspectedConflict,
)
from .related import Related

__all__ = [
    "MAX_MARKERS",
    "NOTHING_FOUND",
    "Change",
    "Claim",
    "ClaimStatusChanged",
    "ClaimText",
    "ConflictClosed",
    "ConflictOpened",
    "Findings",
    "Flag",
    "Joining",
    "Ledger",
    "PremiseUndermined",
    "Related",
    "Source",
    "SuspectedConflict",
    "TooManyMarkers",
]
