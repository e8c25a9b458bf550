"""Consensus markers, which record the thoughts that a team agrees on."""

from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.operations.consensus import (
    EndorseConsensus,
    ListConsensus,
    MarkConsensus,
    MarkerPage,
    MarkerResult,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import ConsensusMarker
from thoughtbox_server.domain.paging import Window, take_page
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import thought_ref
from thoughtbox_server.domain.thoughts import find_step


def mark_consensus(state: State, call: Call, args: MarkConsensus) -> Decision[MarkerResult]:
    step = find_step(state, args.thought_ref, args.branch_id)
    if step is None:
        call.warnings.append(
            f"thoughtRef {quote(args.thought_ref)} names no thought of this workspace, so no hash is pinned."
        )
    marker = ConsensusMarker(
        id=call.new_id(),
        workspace_id=state.log_id,
        name=args.name,
        description=args.description,
        thought_ref=args.thought_ref,
        thought_hash=step.hash if step else None,
        branch_id=args.branch_id,
        agreed_by=[call.actor.principal],
        created_at=call.now,
    )
    yield events.ConsensusMarked(marker)
    return MarkerResult(consensus_id=marker.id, marker=marker_view(state, marker))


def endorse_consensus(state: State, call: Call, args: EndorseConsensus) -> Decision[MarkerResult]:
    marker = state.markers[args.consensus_id]
    if call.actor.principal not in marker.agreed_by:
        marker = replace(marker, agreed_by=[*marker.agreed_by, call.actor.principal])
        yield events.ConsensusEndorsed(marker)
    return MarkerResult(consensus_id=marker.id, marker=marker_view(state, marker))


def list_consensus(state: State, call: Call, args: ListConsensus) -> MarkerPage:
    start, limit = Window.of(args)
    views = ((index, marker_view(state, marker)) for index, marker in state.markers.numbered(start=start))
    markers, next_cursor = take_page(views, limit)
    return MarkerPage(markers=markers, next_cursor=next_cursor)


def marker_view(state: State, marker: ConsensusMarker) -> ConsensusMarker:
    """Add how the marked thought's claims stand now. That can change, so it is computed on each read."""
    step = state.thoughts.by_hash(marker.thought_hash) if marker.thought_hash else None
    if step is None:
        return marker
    ledger, ref = state.claims.ledger, thought_ref(state.log_id, step.chain, step.number)
    return replace(marker, contested=ledger.is_contested(ref), fallen=ledger.has_fallen_claim(ref))
