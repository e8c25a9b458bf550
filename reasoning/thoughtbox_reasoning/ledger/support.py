"""Follows dependencies between claims, to find what a claim's fall undermines."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence

from .entries import ClaimEntry, ClaimGroup
from .records import LIVE, UNDERMINED
from .state import LedgerState


def resting_on(
    state: LedgerState, roots: Sequence[ClaimEntry], seen: set[Hashable], *, even_if_backed: bool = False
) -> Iterator[ClaimEntry]:
    """The live and undermined claims that depend on `roots`, nearest first. `seen` is skipped and added to.

    A dependent is spared while another live claim states the same proposition, unless `even_if_backed`.
    """
    seen.update(roots)
    waiting = deque(roots)
    lost: Counter[tuple[ClaimGroup, bool]] = Counter()
    while waiting:
        entry = waiting.popleft()
        group = entry.groups[0]
        lost[group, entry.is_premise] += entry.status == LIVE
        unbacked = even_if_backed or lost[group, False] >= group.backers
        unstated = even_if_backed or lost[group, False] + lost[group, True] >= len(group.members)
        dependents: dict[Hashable, Iterable[ClaimEntry]] = {}
        if entry.is_premise:
            ref = entry.claim.source.ref
            dependents[ref] = (other for other in state.by_ref[ref] if not other.is_premise)
        elif unbacked:
            dependents["premises", group] = state.dependents["premises", group]
        if unstated or (unbacked and not entry.is_premise):
            dependents[group] = state.dependents[group]
        for name, others in dependents.items():
            if name in seen:
                continue
            seen.add(name)
            for other in others:
                if other not in seen and other.status in (LIVE, UNDERMINED):
                    seen.add(other)
                    waiting.append(other)
                    yield other
