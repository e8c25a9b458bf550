"""What needs a person. The dashboard, `thoughtbox status` and the webhooks all go by this."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from thoughtbox_protocol.operations.people import Attention, AttentionKind, AttentionPage, NeedsAttention
from thoughtbox_protocol.records import Clash, Problem, Proposal, Question
from thoughtbox_reasoning.text import clip
from thoughtbox_server.domain.leases import has_lapsed
from thoughtbox_server.domain.paging import Window, take_page
from thoughtbox_server.domain.proposals import waits_for
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State

MAX_TEXT_CHARS = 1000
MAX_HANDLES = 20


def needs_attention(state: State, call: Call, args: NeedsAttention) -> AttentionPage:
    start, limit = Window.of(args)
    found = list(_all(state, call))
    items, next_cursor = take_page(
        ((at, make()) for at, (_, make) in islice(enumerate(found), start, None)), limit
    )
    return AttentionPage(items=items, counts=Counter(kind for kind, _ in found), next_cursor=next_cursor)


def _all(state: State, call: Call) -> Iterator[tuple[AttentionKind, Callable[[], Attention]]]:
    """In order of urgency. Each is counted, but only those on the page are put into words."""
    for question in state.questions.tagged("open"):
        yield "question", partial(of_question, question)
    for conflict_id in state.claims.ledger.open_conflict_ids():
        yield "conflict", partial(of_conflict, state, conflict_id)
    for clash in state.clashes.catalog.tagged("open"):
        yield "clash", partial(of_clash, clash)
    for proposal in state.proposals.pending():
        if waits_for(state, proposal):
            yield "proposal", partial(of_proposal, state, proposal)
    for problem in state.problems.in_progress():
        if problem.assigned_to and has_lapsed(call, problem):
            yield "lease", partial(of_lease, state, problem)


def of_question(question: Question) -> Attention:
    text = clip(question.question, MAX_TEXT_CHARS)
    return Attention(
        kind="question",
        id=question.question_id,
        text=text,
        handles=[question.handle],
        since=question.asked_at,
    )


def of_conflict(state: State, conflict_id: str) -> Attention:
    ledger = state.claims.ledger
    conflict = ledger.describe(conflict_id)
    authors = (ledger.claim(each.claim_id).source.principal for each in conflict.claims)
    return Attention(
        kind="conflict",
        id=conflict_id,
        text=clip(conflict.explanation, MAX_TEXT_CHARS),
        handles=list(dict.fromkeys(map(state.members.signature, authors)))[:MAX_HANDLES],
        status="flagged" if conflict.flagged_by else conflict.certainty,
        since=state.claims.opened_at[conflict_id],
    )


def of_clash(clash: Clash) -> Attention:
    text = clip(", ".join(file.path for file in clash.files), MAX_TEXT_CHARS)
    return Attention(
        kind="clash", id=clash.clash_id, text=text, handles=clash.handles, since=clash.detected_at
    )


def of_proposal(state: State, proposal: Proposal) -> Attention:
    return Attention(
        kind="proposal",
        id=proposal.id,
        text=proposal.title,
        handles=[state.members.signature(state.proposals.authors[proposal.id])],
        status=waits_for(state, proposal),
        since=proposal.updated_at,
    )


def of_lease(state: State, problem: Problem) -> Attention:
    return Attention(
        kind="lease",
        id=problem.id,
        text=problem.title,
        handles=[state.members.signature(problem.assigned_to)],
        since=state.problems.expired_at.get(problem.id),
    )
