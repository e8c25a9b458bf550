"""How a conflict is reported. Every part is bounded, however many claims take part."""

from dataclasses import dataclass

from .claims import Kind

MAX_LISTED_CLAIMS = 20
MAX_QUOTED_CHARS = 300
# A logic conflict lists its whole minimal set, as far as these allow.
MAX_LISTED_FOUNDERS = 256
MAX_LISTED_CHARS = 48_000


@dataclass(frozen=True, slots=True)
class InvolvedClaim:
    """A claim in a conflict. `ref`, `chain` and `step` say where it was made."""

    claim_id: str
    text: str
    status: str
    agent_id: str | None
    agent_name: str | None
    ref: str
    chain: str
    step: int | None
    git_branch: str | None = None
    git_commit: str | None = None
    side: int | None = None
    kind: Kind = "claim"
    reason: str | None = None
    scope: str | None = None
    author: str | None = None


@dataclass(frozen=True, slots=True)
class Conflict:
    """One disagreement. `claim_a` and `claim_b` are the earlier and later of the texts that opened it."""

    conflict_id: str
    type: str
    certainty: str
    status: str
    claim_a: str
    claim_b: str
    claims: tuple[InvolvedClaim, ...]
    claim_count: int
    explanation: str
    resolution: str | None = None
    score: float | None = None
    model: str | None = None
    reason: str | None = None
    flagged_by: str | None = None
