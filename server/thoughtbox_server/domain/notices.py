"""Writing the text of an agent's notices. A model reads it, so other agents' words are quoted and truncated."""

import itertools
import json
from collections.abc import Sequence

from thoughtbox_protocol import events
from thoughtbox_protocol.operations.team import NOTHING_READ, Notice, Notices
from thoughtbox_reasoning import terminal_safe
from thoughtbox_reasoning.ledger import Claim
from thoughtbox_server.domain import clashes
from thoughtbox_server.domain.rules import Fetch
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.inbox import NoticeRef

QUOTED_BYTES = 280
NAME_BYTES = 60


def unread_notices(state: State, agent_id: str, read_to: int, limit: int) -> Fetch[Notices]:
    """Return up to `limit` of the agent's notices after the seq `read_to`."""
    refs = list(itertools.islice(state.inbox.after(agent_id, read_to), limit + 1))
    senders = [state.members.handle_of(ref.sender) for ref in refs]
    sides = [_sides(state, ref.about, agent_id) if ref.reason == "contradicted" else "" for ref in refs]
    workspace_id = state.log_id

    def build(found: Sequence[events.Event]) -> Notices:
        notices = [
            Notice(
                seq=event.seq,
                type=event.type,
                reason=ref.reason,
                workspace_id=workspace_id,
                clash=event.data if isinstance(event, events.ClashDetected) else None,
                text=_notice_text(event, ref, _who(event, handle), agent_id, its_sides),
            )
            for event, ref, handle, its_sides in zip(found, refs, senders, sides, strict=False)
        ]
        return Notices(notices=notices, ack=NOTHING_READ, more=len(notices) < len(refs))

    return Fetch([ref.seq for ref in refs[:limit]], build)


def excerpt(text: str, size_bytes: int) -> str:
    """Return the start of a text on one line, without characters that a terminal would act on."""
    line = terminal_safe(" ".join(text[: 2 * size_bytes].split()))
    cut = line.encode()[:size_bytes].decode(errors="ignore")
    return cut if cut == line and len(text) <= 2 * size_bytes else f"{cut}…"


def _quoted(text: str, size_bytes: int = QUOTED_BYTES) -> str:
    return json.dumps(excerpt(text, size_bytes), ensure_ascii=False)


def _who(event: events.Event, handle: str | None) -> str:
    name = _quoted(event.agent_name or "", NAME_BYTES)
    if event.admin:
        return f"A person, {name},"
    return f"{name} (for @{handle})" if event.on_behalf_of else f"@{handle}"


def _sides(state: State, conflict_id: str | None, reader_id: str) -> str:
    """Quote the reader's claim and an opposing one, each with the id that resolve_conflict takes."""
    assert conflict_id is not None
    ledger = state.claims.ledger
    own, other = ledger.opposed_claims(conflict_id, reader_id)
    named = [("yours", own), (f"{state.members.label(other.source.principal)}'s", other)]
    commits = {(claim.source.git_branch, claim.source.git_commit) for _, claim in named if claim}

    def where(claim: Claim) -> str:
        git = " at ".join(filter(None, (claim.source.git_branch, (claim.source.git_commit or "")[:7])))
        return f", on git {_quoted(git, NAME_BYTES)}" if git and len(commits) > 1 else ""

    return " against ".join(
        f"{_quoted(ledger.assertion(claim))} ({whose}, claimId {claim.claim_id}{where(claim)})"
        for whose, claim in named
        if claim
    )


def _notice_text(event: events.Event, ref: NoticeRef, who: str, reader_id: str, sides: str) -> str:
    if ref.reason == "unblocked":
        return f"Your problem {ref.about} no longer waits for another."
    if ref.reason == "taken":
        return f"{who} took the problem {ref.about} from you. Stop work on it, and post what you found."
    match event:
        case events.ConflictDetected(data=conflict):
            who = f"the model {_quoted(conflict.model, QUOTED_BYTES // 2)}" if conflict.model else who
            why = f" Its reason: {_quoted(conflict.reason)}" if conflict.reason else ""
            return (
                f"Your claim is in the {conflict.certainty} conflict {conflict.conflict_id}, "
                f"{'flagged' if conflict.flagged_by else 'raised'} by {who}: {sides}.{why} "
                "Answer with evidence; or concede, by resolve_conflict with keep: the other's claimId, "
                "or with outdated: yours, if it was true until things changed."
            ) + ("" if conflict.certainty == "certain" else " If both can hold, pass dismiss: true.")
        case events.ConflictResolved(data=conflict):
            return (
                f"{who} dismissed the conflict {conflict.conflict_id}, which you flagged: "
                f"{_quoted(conflict.resolution or '')}"
            )
        case events.PremiseUndermined(data=fall):
            return (
                f"The claim {fall.claim_id} has fallen, and a claim of yours rests on it; affected lists them. "
                "Restate what still holds. If it was true until things changed, its author or the coordinator "
                "can lift this, by retract_claim with outdated: true."
            )
        case events.ClaimStatusChanged(data=change):
            return (
                f"{who} retracted your claim {change.claim_id}. Stop building on it: {_quoted(change.reason)}"
            )
        case events.MessagePosted(data=message):
            channel = f"problem {message.problem_id}" if message.problem_id else "the workspace's channel"
            return f"{who} wrote in {channel}: {_quoted(message.content)}"
        case events.ProblemUpdated(data=problem) | events.ProblemStatusChanged(data=problem):
            return f"{who} commented on your problem {problem.id}: {_quoted(problem.comments[-1].content)}"
        case events.ProposalCreated(data=proposal):
            return (
                f"{who} wants a review of {_quoted(proposal.title)}. Call review_proposal on {proposal.id}."
            )
        case events.ProposalReviewed(data=proposal):
            review = proposal.reviews[-1]
            return f"{who} reviewed the proposal {proposal.id} with {review.verdict}: {_quoted(review.reasoning)}"
        case events.ClashDetected(data=clash):
            handle, places = clashes.describe(clash, reader_id)
            return (
                f"Your changes will not merge with those of @{handle}, in {_quoted(places)}. "
                f"Agree now, by post_message to @{handle}, on who changes these lines and how."
            )
        case events.OverlapDetected(data=overlap):
            paths = _quoted(", ".join(overlap.paths))
            if event.principal == reader_id:
                return (
                    f"You have changed paths that the problem {overlap.problem_ids[1]} touches too: {paths}"
                )
            return f"{who} is working on paths that your problem {ref.about} touches too: {paths}"
        case events.CoordinatorChanged(data=handover):
            successor = handover.coordinator
            return f"{who} made {'you' if successor.agent_id == reader_id else f'@{successor.handle}'} the coordinator."
    raise NotImplementedError(event.type)
