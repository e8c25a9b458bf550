"""From a match and its event to a hit."""

from typing import NamedTuple

from thoughtbox_protocol import events
from thoughtbox_protocol.operations.search import Hit
from thoughtbox_server.search.documents import FIRST_CLAIM, RESOLUTION, document
from thoughtbox_server.search.index import Index
from thoughtbox_server.search.ranking import Match
from thoughtbox_server.search.snippets import snippet
from thoughtbox_server.state import State
from thoughtbox_server.state.thoughts import thought_ref

REVISED = "revised"


class Draft(NamedTuple):
    """A hit that lacks what only the state knows."""

    hit: Hit
    event: events.Event
    part: int


def draft(index: Index, match: Match, event: events.Event) -> Draft:
    """Runs on the index's thread, because a long text takes time to cut a snippet from."""
    part = match.place.part
    kind, text, label = document(event, part)
    hit = Hit(kind=kind, seq=event.seq, author="", status="", snippet=label + snippet(text, match.terms))
    if event.on_behalf_of and not event.admin:
        hit.delegate = event.agent_name
    if isinstance(event, events.ThoughtAdded):
        thought = event.data
        hit.thought_number, hit.branch_id = thought.thought_number, thought.branch_id
        hit.thought_ref = thought_ref(thought.session_id, thought.branch_id, thought.thought_number)
        hit.revised_by = index.revised_by(thought.branch_id, thought.thought_number)
        hit.status = REVISED if hit.revised_by else "current"
    elif isinstance(event, events.MessagePosted):
        hit.message_id, hit.problem_id, hit.status = event.data.id, event.data.problem_id, "posted"
    else:
        hit.problem_id = event.data.id
    if kind == "claim":
        hit.claim_id = event.data.claims[part - FIRST_CLAIM].claim_id
    return Draft(hit, event, part)


def complete(state: State, drafts: list[Draft]) -> list[Hit]:
    """What a damaged log has kept out of the state is left out."""
    hits, ledger = [], state.claims.ledger
    for hit, event, part in drafts:
        hit.author = state.members.signature(event.principal)
        if hit.claim_id:
            if not ledger.has_claim(hit.claim_id):
                continue
            hit.status = ledger.status(hit.claim_id)
        elif hit.kind == "problem":
            if (problem := state.problems.find(event.data.id)) is None:
                continue
            is_replaced = part == RESOLUTION and problem.resolution != event.data.resolution
            hit.status = REVISED if is_replaced else problem.status
        hits.append(hit)
    return hits
