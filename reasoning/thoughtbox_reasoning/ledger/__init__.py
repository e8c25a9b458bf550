"""The conflict engine behind `detect_conflicts` and the server. It is not part of the public API.

The ledger is a truth maintenance system. Claims that state the same proposition form a group, a conflict sets
groups against each other, and a claim *falls* when it stops being live. What rests on a fallen claim is
*undermined*.

Start at `engine.Ledger`, which decides. `state` applies the recorded decisions and depends on no rule; `indexes`
caches what the current rules read in each claim, from the first time that it is needed. A write passes through
`drafting` (link statements to earlier claims), then `propagation` (work out the consequences), which calls
`conflict_search` and `support`.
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
