"""What needs a person. The dashboard, `thoughtbox status` and the webhooks all go by this."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from thoughtbox_protocol import events
from thoughtbox_protocol.operations.people import Attention, AttentionKind, AttentionPage, NeedsAttention
from thoughtbox_protocol.records import Clash, Problem, Proposal, Question
from thoughtbox_reasoning.text import clip
from thoughtbox_server.domain.leases import has_lapsed
from thoughtbox_server.domain.paging import Window, take_page
from thoughtbox_server.domain.proposals import waits_for
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import MAIN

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


def raised_by(state: State, new: Sequence[events.Event]) -> Iterator[tuple[events.Event, Attention]]:
    """What has come to need a person through the `new` events, which `state` has applied, each with its cause."""
    moved: dict[str, events.Event] = {}
    thoughts: list[events.ThoughtAdded] = []
    for event in new:
        match event:
            case events.ThoughtAdded():
                thoughts.append(event)
            case events.QuestionAsked():
                yield event, of_question(event.data)
            case events.ConflictDetected():
                yield event, of_conflict(state, event.data.conflict_id)
            case events.ClashDetected():
                yield event, of_clash(event.data)
            case events.LeaseExpired():
                yield event, of_lease(state, event.data)
            case events.ProposalCreated():
                moved[event.data.id] = event
            case events.ProposalReviewed() if _may_start_a_wait(event.data):
                moved[event.data.id] = event
    for proposal in state.proposals.pending() if moved or thoughts else ():
        cause = moved.get(proposal.id) or _reply_to_objection(state, proposal, thoughts)
        if cause and waits_for(state, proposal):
            yield cause, of_proposal(state, proposal)


def seq_of_text(state: State, cause: events.Event, item: Attention) -> int:
    """The event from which `text_in` reads a raised item's text. A proposal's cause may be only a thought."""
    return state.proposals.created_at_seq[item.id] if item.kind == "proposal" else cause.seq


def text_in(event: events.Event) -> str:
    match event:
        case events.QuestionAsked():
            return of_question(event.data).text
        case events.ConflictDetected():
            return clip(event.data.explanation, MAX_TEXT_CHARS)
        case events.ClashDetected():
            return of_clash(event.data).text
        case events.LeaseExpired() | events.ProposalCreated():
            return event.data.title
    return ""


def _may_start_a_wait(proposal: Proposal) -> bool:
    """Whether its newest review is an approval, and not just one more for a proposal that could be merged."""
    *earlier, newest = proposal.reviews
    verdicts = {each.reviewer_id: each.verdict for each in earlier if each.verdict != "comment"}
    was_approved = set(verdicts.values()) == {"approve"} and len(proposal.reviews) == proposal.review_count
    return newest.verdict == "approve" and not was_approved


def _reply_to_objection(
    state: State, proposal: Proposal, thoughts: Sequence[events.ThoughtAdded]
) -> events.Event | None:
    """The thought, if it is among these, that took the proposal's branch past where a reviewer objected."""
    standings = state.proposals.standings[proposal.id].values()
    objected_at = {each.head_hash for each in standings if each.verdict != "approve"}
    for event in thoughts if objected_at else ():
        if (event.data.branch_id or MAIN) == proposal.source_branch:
            is_first = state.thoughts.chains[proposal.source_branch].steps[0].seq == event.seq
            if (None if is_first else event.data.parent_hash) in objected_at:
                return event
    return None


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
