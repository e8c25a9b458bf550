"""Comparing two branches, with the conflicts that were recorded between them."""

import itertools
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from thoughtbox_protocol.events import Event
from thoughtbox_protocol.operations.thoughts import Diff, DiffBranches
from thoughtbox_protocol.records import Thought
from thoughtbox_reasoning import BranchDiff, Conflict, render_split_diff
from thoughtbox_reasoning.thoughts import as_thought
from thoughtbox_server.domain.authors import signer, under_byline
from thoughtbox_server.domain.cache import until_next_event
from thoughtbox_server.domain.claim_views import conflict_view
from thoughtbox_server.domain.fallen import fallen_claims
from thoughtbox_server.domain.paging import LIST_BYTES, Window, leading_that_fit
from thoughtbox_server.domain.rules import Call, Fetch
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import Chain, Step, thought_ref
from thoughtbox_server.domain.thoughts import abridged, find_chain

MAX_SHARED_SHOWN = 20

Lineage = list[tuple[Chain, int]]


class _Comparison(NamedTuple):
    """What all the pages of one diff share.

    `seqs` lists the last shared thoughts, then the thoughts that only one side has, in the order written.
    """

    fork_point: int
    shared_count: int
    seqs: Sequence[int]
    last_shared_seq: int
    seqs_of_a: Container[int]
    conflicts: list[Conflict]
    conflict_count: int


def diff_branches(state: State, call: Call, args: DiffBranches) -> Fetch[Diff]:
    names = find_chain(state, args.branch_a).name, find_chain(state, args.branch_b).name
    compared, window = _compare(state, *names), Window.of(args)
    if len(compared.conflicts) < compared.conflict_count:
        call.warnings.append(
            f"The branches have {compared.conflict_count} conflicts; the first {len(compared.conflicts)} are shown."
        )
    conflicts = [conflict_view(state, each) for each in compared.conflicts]
    fallen, signed = fallen_claims(state), signer(state)

    def build(found: Sequence[Event]) -> Diff:
        common = signed(event for event in found if event.seq <= compared.last_shared_seq)
        ours = signed(event for event in found[len(common) :] if event.seq in compared.seqs_of_a)
        theirs = signed(event for event in found[len(common) :] if event.seq not in compared.seqs_of_a)
        drawn = (
            [as_thought(abridged(_as_drawn(thought))) for thought in side] for side in (common, ours, theirs)
        )
        diff = BranchDiff(
            compared.fork_point, next(drawn), next(drawn), next(drawn), compared.conflicts, *names
        )
        return Diff(
            fork_point=compared.fork_point,
            shared=common,
            shared_count=compared.shared_count,
            only_a=ours,
            only_b=theirs,
            conflicts=conflicts,
            rendered=render_split_diff(diff, args.width, fallen),
            next_cursor=window.next_cursor(len(found), len(compared.seqs)),
        )

    return Fetch(window.cut(compared.seqs), build)


def _as_drawn(thought: Thought) -> Thought:
    """Columns are narrow, so a name that spells its author's handle is drawn as it is."""
    name = thought.agent_name or ""
    return thought if name.isascii() and thought.author == f"@{name.lower()}" else under_byline(thought)


@until_next_event
def _compare(state: State, name_a: str, name_b: str) -> _Comparison:
    lineage_a, lineage_b = (state.thoughts.lineage(state.thoughts.chains[name]) for name in (name_a, name_b))
    shared_count = _shared_length(lineage_a, lineage_b)
    first_shown = max(shared_count - MAX_SHARED_SHOWN, 0)
    shared = list(itertools.islice(_steps(lineage_a, first_shown), shared_count - first_shown))
    only_a, only_b = list(_steps(lineage_a, shared_count)), list(_steps(lineage_b, shared_count))
    refs = (
        [thought_ref(state.log_id, step.chain, step.number) for step in side] for side in (only_a, only_b)
    )
    recorded = state.claims.ledger.conflicts_between(*refs)
    shown = len(leading_that_fit((conflict_view(state, each) for each in recorded), LIST_BYTES // 2))
    return _Comparison(
        fork_point=shared[-1].number if shared else 0,
        shared_count=shared_count,
        seqs=sorted(step.seq for step in itertools.chain(shared, only_a, only_b)),
        last_shared_seq=shared[-1].seq if shared else 0,
        seqs_of_a={step.seq for step in only_a},
        conflicts=recorded[:shown],
        conflict_count=len(recorded),
    )


def _shared_length(a: Lineage, b: Lineage) -> int:
    """Count the thoughts at the start that both lineages have."""
    length = 0
    for (chain_a, count_a), (chain_b, count_b) in zip(a, b, strict=False):
        if chain_a is not chain_b:
            break
        length += min(count_a, count_b)
        if count_a != count_b:
            break
    return length


def _steps(lineage: Lineage, skipped: int) -> Iterator[Step]:
    """Yield a lineage's steps, leaving out the first `skipped`."""
    for chain, count in lineage:
        yield from (chain.steps[index] for index in range(skipped, count))
        skipped = max(skipped - count, 0)
