"""The reply to `catch_up`: a summary of a workspace, small enough for an agent that has lost its context."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, get_origin

from msgspec.structs import fields

from thoughtbox_protocol import events
from thoughtbox_protocol.claims import Conflict, InvolvedClaim
from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.operations.team import Briefing, CatchUp, Item, Notices, Teammate
from thoughtbox_protocol.records import Clash, ConsensusMarker, Problem, Proposal
from thoughtbox_server.domain import claims, clashes
from thoughtbox_server.domain.actor import Actor
from thoughtbox_server.domain.claim_views import conflict_view
from thoughtbox_server.domain.consensus import marker_view
from thoughtbox_server.domain.leases import ready
from thoughtbox_server.domain.notices import NAME_BYTES, excerpt
from thoughtbox_server.domain.rules import Call, Fetch
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import thought_ref

T = TypeVar("T")

# 8 KB, less room for the frame around it and for clients that indent it.
MAX_BRIEFING_BYTES = 7000
# A hook gives a model the rest of the briefing and then a page of notices, in 10,000 characters.
MAX_BYTES_BESIDE_NOTICES = 6000
MAX_TEAMMATES = 10
QUESTION_BYTES = 600
TEAMMATE_TEXT_BYTES = 120
ITEMS_PER_LIST = 5
ITEM_BYTES = 200
THOUGHT_BYTES = 400

_LISTS = [field for field in fields(Briefing) if field.required and get_origin(field.type) is list]


def bare_briefing(actor: Actor) -> Briefing:
    """Return a briefing with every list empty, which is all that an agent in no workspace gets."""
    lists: dict[str, Any] = {each.name: [] for each in _LISTS}
    return Briefing(agent_id=actor.author, name=excerpt(actor.label, ITEM_BYTES), **lists)


def catch_up(state: State, call: Call, args: CatchUp) -> Fetch[Briefing]:
    assert state.workspace is not None
    me, briefing = call.actor.principal, bare_briefing(call.actor)
    briefing.workspace_id, briefing.workspace_name = state.log_id, excerpt(state.workspace.name, ITEM_BYTES)
    briefing.question = excerpt(state.workspace.description, QUESTION_BYTES) or None
    if me in state.members:
        briefing.handle, briefing.role = state.members[me].handle, state.members[me].role
    briefing.problems = [_problem(each) for each in _first(state.problems.in_progress(me))]
    briefing.ready = [_problem(each) for _, each in _first(ready(state, call))]
    briefing.conflicts = [_conflict(state, each, me) for each in _conflicts_to_settle(state, call)]
    briefing.clashes = [_clash(each, me) for each in _first(state.clashes.open_of(me))]
    briefing.undermined = [_claim(each) for each in claims.undermined_claims_of(state, me, ITEMS_PER_LIST)]
    briefing.claims = [_claim(each) for each in claims.newest_live_claims(state, 2 * ITEMS_PER_LIST)]
    briefing.reviews_waiting = [_proposal(each) for each in _first(_awaiting_review(state, me))]
    briefing.proposals = [_proposal(each) for each in _first(_proposals_to_follow_up(state, call))]
    briefing.agreed = [_marker(marker_view(state, each)) for each in state.markers.newest(ITEMS_PER_LIST)]
    teammates = _teammates(state, me, MAX_TEAMMATES + 1)
    if teammates[MAX_TEAMMATES:]:
        briefing.shortened = ("teammates",)
    by_last_thought: dict[int, Teammate] = {}
    for agent_id in teammates[:MAX_TEAMMATES]:
        briefing.teammates.append(teammate := _teammate(state, agent_id))
        by_last_thought |= {step.seq: teammate for step in state.thoughts.latest_of(agent_id)[-1:]}

    def build(found: Sequence[events.Event]) -> Briefing:
        thoughts = [each for each in found if isinstance(each, events.ThoughtAdded)]
        briefing.last_thoughts = [_thought(each) for each in thoughts if each.seq not in by_last_thought]
        for each in thoughts:
            if each.seq in by_last_thought:
                by_last_thought[each.seq].last_thought = excerpt(each.data.thought, TEAMMATE_TEXT_BYTES)
        briefing.messages = [
            _item(each.data.id, each.data.content, by=each.data.agent_name)
            for each in found
            if isinstance(each, events.MessagePosted)
        ]
        return briefing

    seqs = [*(step.seq for step in state.thoughts.latest_of(me)), *state.channels.latest_from_people]
    # Teammates' thoughts go last, since a read that is too large loses its end.
    return Fetch([*sorted(seqs, reverse=True), *by_last_thought], build)


def with_notices(briefing: Briefing, unread: Notices) -> Briefing:
    """Add the notices to a briefing, and shorten it to fit."""
    _shorten(briefing, MAX_BYTES_BESIDE_NOTICES)
    briefing.notices = unread.notices
    if unread.more:
        briefing.shortened += ("notices",)
    _shorten(briefing, MAX_BRIEFING_BYTES)
    return briefing


def _shorten(briefing: Briefing, size_bytes: int) -> None:
    """Drop items from the end of the largest list until the briefing fits. Each list is in order of importance."""
    while size_of(briefing) > size_bytes:
        lists = {each.encode_name: getattr(briefing, each.name) for each in _LISTS}
        name = max(lists, key=lambda each: (len(lists[each]) > 1, size_of(lists[each])))
        lists[name].pop()
        briefing.shortened = tuple(dict.fromkeys((*briefing.shortened, name)))


def _conflicts_to_settle(state: State, call: Call) -> list[Conflict]:
    """Return the caller's own open conflicts and, for the coordinator, the team's after those."""
    ledger = state.claims.ledger
    found = claims.open_conflicts_of(state, call.actor.principal, ITEMS_PER_LIST)
    if call.coordinates(state):
        own = {each.conflict_id for each in found}
        others = (each for each in ledger.open_conflict_ids() if each not in own)
        found += (conflict_view(state, ledger.describe(each)) for each in _first(others))
    return found[:ITEMS_PER_LIST]


def _teammates(state: State, me: str, limit: int) -> list[str]:
    """Return other members' ids: the coordinator, those with a problem in progress, and then the newest."""
    members = state.members
    working = (each.assigned_to for each in state.problems.in_progress())
    found: dict[str, None] = {}
    for agent_id in itertools.chain([members.coordinator_id], working, reversed(members.ids)):
        if agent_id and agent_id != me and agent_id in members:
            found[agent_id] = None
        if len(found) == limit:
            break
    return list(found)


def _teammate(state: State, agent_id: str) -> Teammate:
    member, problem = state.members[agent_id], next(state.problems.in_progress(agent_id), None)
    return Teammate(
        handle=member.handle,
        role=member.role,
        problem_id=problem.id if problem else None,
        working_on=excerpt(problem.title, TEAMMATE_TEXT_BYTES) if problem else None,
    )


def _first(items: Iterable[T]) -> Iterable[T]:
    return itertools.islice(items, ITEMS_PER_LIST)


def _awaiting_review(state: State, me: str) -> Iterable[Proposal]:
    proposals = state.proposals
    return (
        each
        for each in proposals.pending()
        if proposals.authors[each.id] != me and me not in proposals.standings[each.id]
    )


def _proposals_to_follow_up(state: State, call: Call) -> Iterable[Proposal]:
    """Yield the caller's pending proposals and, for the coordinator, any that have an approval."""
    for each in state.proposals.pending():
        verdicts = [given.verdict for given in state.proposals.standings[each.id].values()]
        if state.proposals.authors[each.id] == call.actor.principal or (
            "approve" in verdicts and call.coordinates(state)
        ):
            yield each


def _item(
    item_id: str, text: str, *, by: str | None = None, status: str | None = None, branch_id: str | None = None
) -> Item:
    return Item(
        id=item_id,
        text=excerpt(text, ITEM_BYTES),
        by=by and excerpt(by, NAME_BYTES),
        status=status,
        branch_id=branch_id,
    )


def _problem(problem: Problem) -> Item:
    text = f"{problem.title}: {problem.description}" if problem.description else problem.title
    return _item(problem.id, text, status=problem.status, branch_id=problem.branch_id)


def _proposal(proposal: Proposal) -> Item:
    status = proposal.reviews[-1].verdict if proposal.reviews else proposal.status
    return _item(proposal.id, proposal.title, status=status, branch_id=proposal.source_branch)


def _conflict(state: State, conflict: Conflict, me: str) -> Item:
    own, other = state.claims.ledger.opposed_claims(conflict.conflict_id, me)
    return Item(
        id=conflict.conflict_id,
        text=excerpt(conflict.explanation, THOUGHT_BYTES),
        status=conflict.certainty,
        type=conflict.type,
        yours=own.claim_id if own else None,
        theirs=other.claim_id,
    )


def _marker(marker: ConsensusMarker) -> Item:
    status = "fallen" if marker.fallen else "contested" if marker.contested else None
    return _item(marker.id, f"{marker.name}: {marker.description}", status=status)


def _clash(clash: Clash, me: str) -> Item:
    handle, places = clashes.describe(clash, me)
    return _item(clash.clash_id, places, by=handle)


def _claim(claim: InvolvedClaim) -> Item:
    return Item(id=claim.claim_id, text=excerpt(claim.text, ITEM_BYTES), by=claim.author)


def _thought(event: events.ThoughtAdded) -> Item:
    thought = event.data
    ref = thought_ref(thought.session_id, thought.branch_id, thought.thought_number)
    return Item(id=ref, text=excerpt(thought.thought, THOUGHT_BYTES))
