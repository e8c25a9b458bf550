"""Turning a match and its event into a hit, with a snippet that shows why it was found."""

import re
from collections.abc import Collection
from typing import NamedTuple

from thoughtbox_protocol import events
from thoughtbox_protocol.operations.search import Hit
from thoughtbox_reasoning.text import clip, fold
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import thought_ref
from thoughtbox_server.domain.terms import findable_by, may_have
from thoughtbox_server.search.documents import BODY, FIRST_CLAIM, RESOLUTION, document
from thoughtbox_server.search.index import SearchIndex
from thoughtbox_server.search.ranking import Match

SNIPPET_CHARS = 200

# A sentence or a line. A long one comes in pieces, cut between words if it has spaces.
_PASSAGE = re.compile(r"\S.{0,150}?(?:[.!?](?=\s)|[。！？]|$)|\S.{0,150}(?=\s)|\S.{0,150}", re.M)

REVISED = "revised"


def snippet(text: str, wanted: Collection[str]) -> str:
    """A one-line excerpt, starting at the first passage that has the most of the `wanted` terms."""
    start = _best_start(text, set(wanted)) if len(text) > SNIPPET_CHARS else 0
    shown = " ".join(text[start:].split(maxsplit=SNIPPET_CHARS))
    return clip(f"…{shown}" if text[:start].strip() else shown, SNIPPET_CHARS)


def _best_start(text: str, wanted: set[str]) -> int:
    start = most = 0
    for passage in _PASSAGE.finditer(text):
        folded = fold(passage[0])
        could_be_better = sum(may_have(folded, term) for term in wanted) > most
        if could_be_better and (count := len(wanted & findable_by(passage[0]))) > most:
            start, most = passage.start(), count
        if most == len(wanted):
            break
    return start


class Draft(NamedTuple):
    """A hit that still lacks the fields that come from the log's state, such as its author's handle."""

    hit: Hit
    event: events.Event
    part: int


def draft(index: SearchIndex, match: Match, event: events.Event) -> Draft:
    """Runs on the index's thread, because a long text takes time to cut a snippet from."""
    part = match.location.part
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
    """Fill in the drafts from the state, dropping any whose claim or problem is missing because the log is damaged."""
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
            is_edited = (problem.title, problem.description) != (event.data.title, event.data.description)
            is_replaced = {BODY: is_edited, RESOLUTION: problem.resolution != event.data.resolution}.get(part)
            hit.status = REVISED if is_replaced else problem.status
        hits.append(hit)
    return hits
