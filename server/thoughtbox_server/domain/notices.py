"""Writing the text of an agent's notices. A model reads it, so other agents' words are quoted and truncated."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from thoughtbox_protocol import events
from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.operations.team import Notice
from thoughtbox_protocol.records import Clash
from thoughtbox_reasoning import terminal_safe
from thoughtbox_reasoning.bylines import SERVER, byline, mention
from thoughtbox_reasoning.ledger import Claim
from thoughtbox_server.domain import clashes
from thoughtbox_server.domain.actor import Actor
from thoughtbox_server.domain.paging import leading_that_fit
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.inbox import NoticeRef, Rank

NAME_BYTES = 60
# The limits on a quotation that are tried in turn, until a page of notices fits.
QUOTED_BYTES = (1500, 1200, 1000, 800, 650, 500, 400, 300, 200, 120, 60)
# Five notices get half of an MCP result, and fit beside a briefing in a hook's 10,000 characters.
BYTES_PER_NOTICE = 800
MIN_PAGE_BYTES = 5 * BYTES_PER_NOTICE


class Draft(NamedTuple):
    """What a notice's text needs from the state. The rest comes from its event, which is read afterwards.

    `sides` has, for each side of a conflict, a claim's text and a note of whose it is.
    """

    ref: NoticeRef
    rank: Rank
    workspace_id: str
    reader_id: str
    sender_handle: str | None
    sides: Sequence[tuple[str, str]]
    clash: Clash | None


def draft(state: State, ref: NoticeRef, rank: Rank, reader: Actor) -> Draft:
    sides = _sides(state, ref.about, reader.author) if ref.reason in ("contradicted", "team_conflict") else ()
    clash = state.clashes.catalog[ref.about] if ref.about and ref.reason == "clash" else None
    return Draft(ref, rank, state.log_id, reader.author, state.members.handle_of(ref.sender), sides, clash)


def write_page(drafts: Sequence[tuple[Draft, events.Event]], limit: int) -> list[Notice]:
    """Write notices with the longest quotations that fit a page of `limit`. Failing that, the last are left out."""
    room_bytes = max(limit * BYTES_PER_NOTICE, MIN_PAGE_BYTES)
    for quoted_bytes in QUOTED_BYTES:
        notices = [_notice(each, event, quoted_bytes) for each, event in drafts]
        if size_of(notices) <= room_bytes:
            return notices
    if len(notices) == 1:
        return notices
    return write_page(drafts[: len(leading_that_fit(notices[:-1], room_bytes))], limit)


def excerpt(text: str, size_bytes: int) -> str:
    """Return the start of a text on one line, without characters that a terminal would act on."""
    start, is_whole = _start_of(text, size_bytes)
    return start if is_whole else f"{start}…"


def _start_of(text: str, size_bytes: int) -> tuple[str, bool]:
    line = terminal_safe(" ".join(text[: 2 * size_bytes].split()))
    start = line.encode()[:size_bytes].decode(errors="ignore")
    return start, start == line and len(text) <= 2 * size_bytes


def _quoted(text: str, size_bytes: int) -> str:
    return json.dumps(excerpt(text, size_bytes), ensure_ascii=False)


def _notice(draft: Draft, event: events.Event, quoted_bytes: int) -> Notice:
    return Notice(
        seq=event.seq,
        type=event.type,
        reason=draft.ref.reason,
        workspace_id=draft.workspace_id,
        text=_notice_text(draft, event, quoted_bytes),
        clash=draft.clash,
    )


def _who(event: events.Event, handle: str | None) -> str:
    if event.admin:
        return f"A person, {_quoted(event.agent_name or '', NAME_BYTES)},"
    return byline(mention(handle), event.on_behalf_of and event.agent_name) if handle else SERVER


def _sides(state: State, conflict_id: str | None, reader_id: str) -> list[tuple[str, str]]:
    """Return the reader's claim and an opposing one, each with the id that resolve_conflict takes."""
    assert conflict_id is not None
    ledger = state.claims.ledger
    own, other = ledger.opposed_claims(conflict_id, reader_id)
    first = own or ledger.claim(ledger.describe(conflict_id).claims[0].claim_id)
    named = [
        ("yours" if each is own else f"{state.members.label(each.source.principal)}'s", each)
        for each in ([first] if first is other else [first, other])
    ]
    commits = {(claim.source.git_branch, claim.source.git_commit) for _, claim in named}

    def where(claim: Claim) -> str:
        git = " at ".join(filter(None, (claim.source.git_branch, (claim.source.git_commit or "")[:7])))
        return f", on git {_quoted(git, NAME_BYTES)}" if git and len(commits) > 1 else ""

    return [
        (ledger.assertion(claim), f"{whose}, claimId {claim.claim_id}{where(claim)}")
        for whose, claim in named
    ]


def _notice_text(draft: Draft, event: events.Event, size_bytes: int) -> str:
    ref, reader_id, who = draft.ref, draft.reader_id, _who(event, draft.sender_handle)

    def words(text: str) -> str:
        """Quote what the event's author wrote, with the call that gives all of it if it is cut."""
        if _start_of(text, size_bytes)[1]:
            return _quoted(text, size_bytes)
        args = json.dumps({"workspaceId": draft.workspace_id, "since": event.seq - 1, "limit": 1})
        return f"{_quoted(text, size_bytes)} Read it all: read_events {args} (hub)."

    if draft.clash:
        handle, places = clashes.describe(draft.clash, reader_id)
        return (
            f"Your changes will not merge with those of {mention(handle)}, in {_quoted(places, size_bytes)}. "
            f"Agree now, by post_message to @{handle}, on who changes these lines and how."
        )
    if ref.reason == "unblocked":
        return f"Your problem {ref.about} no longer waits for another."
    if ref.reason == "taken":
        return f"{who} took the problem {ref.about} from you. Stop work on it, and post what you found."
    if ref.reason == "closed":
        return f"{who} marked your problem {ref.about} {event.data.status}. Stop work on it."
    match event:
        case events.QuestionAnswered(data=question):
            whole = json.dumps(terminal_safe(question.answer or ""), ensure_ascii=False)
            return f"{who} answered your question {_quoted(question.question, NAME_BYTES)}: {whole}"
        case events.LeaseExpired(data=problem):
            title = _quoted(problem.title, 2 * NAME_BYTES)
            return (
                f"The lease on the problem {problem.id}, {title}, has run out: its owner has made no call since. "
                "Until the owner does, any member can take it with claim_problem."
            )
        case events.ConflictDetected(data=conflict):
            who = f"the model {_quoted(conflict.model, 2 * NAME_BYTES)}" if conflict.model else who
            why = f" Its reason: {_quoted(conflict.reason, size_bytes)}" if conflict.reason else ""
            sides = " against ".join(f"{_quoted(text, size_bytes)} ({note})" for text, note in draft.sides)
            if ref.reason == "team_conflict":
                return (
                    f"Your team has the {conflict.certainty} conflict {conflict.conflict_id}: {sides}.{why} "
                    "Its authors know. If they cannot settle it, you can as coordinator, by resolve_conflict."
                )
            return (
                f"Your claim is in the {conflict.certainty} conflict {conflict.conflict_id}, "
                f"{'flagged' if conflict.flagged_by else 'raised'} by {who}: {sides}.{why} "
                "Answer with evidence; or concede, by resolve_conflict with keep: the other's claimId, "
                "or with outdated: yours, if it was true until things changed."
            ) + ("" if conflict.certainty == "certain" else " If both can hold, pass dismiss: true.")
        case events.ConflictResolved(data=conflict):
            return (
                f"{who} dismissed the conflict {conflict.conflict_id}, which you flagged: "
                f"{words(conflict.resolution or '')}"
            )
        case events.PremiseUndermined(data=fall):
            return (
                f"The claim {fall.claim_id} has fallen, and a claim of yours rests on it; affected lists them. "
                "Restate what still holds. If it was true until things changed, its author or the coordinator "
                "can lift this, by retract_claim with outdated: true."
            )
        case events.ClaimStatusChanged(data=change):
            return (
                f"{who} retracted your claim {change.claim_id}. Stop building on it: {words(change.reason)}"
            )
        case events.MessagePosted(data=message):
            channel = f"problem {message.problem_id}" if message.problem_id else "the workspace's channel"
            return f"{who} wrote in {channel}: {words(message.content)}"
        case events.ProblemUpdated(data=problem) | events.ProblemStatusChanged(data=problem):
            return f"{who} commented on your problem {problem.id}: {words(problem.comments[-1].content)}"
        case events.ProposalCreated(data=proposal):
            title = _quoted(proposal.title, size_bytes)
            return f"{who} wants a review of {title}. Call review_proposal on {proposal.id}."
        case events.ProposalReviewed(data=proposal):
            review = proposal.reviews[-1]
            return (
                f"{who} reviewed the proposal {proposal.id} with {review.verdict}: {words(review.reasoning)}"
            )
        case events.OverlapDetected(data=overlap):
            paths = _quoted(", ".join(overlap.paths), size_bytes)
            if event.principal == reader_id:
                return (
                    f"You have changed paths that the problem {overlap.problem_ids[1]} touches too: {paths}"
                )
            return f"{who} is working on paths that your problem {ref.about} touches too: {paths}"
        case events.CoordinatorChanged(data=handover):
            successor = handover.coordinator
            whom = "you" if successor.agent_id == reader_id else mention(successor.handle)
            return f"{who} made {whom} the coordinator."
    raise NotImplementedError(event.type)
