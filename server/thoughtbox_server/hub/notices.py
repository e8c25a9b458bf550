"""Putting notices into words. They reach a model, so whatever another agent wrote is quoted and cut short."""

import itertools
import json
from collections.abc import Sequence

from thoughtbox_protocol import events
from thoughtbox_protocol.operations.team import NOTHING_READ, Notice, Notices
from thoughtbox_reasoning import terminal_safe
from thoughtbox_server.rules import Fetch
from thoughtbox_server.state import State
from thoughtbox_server.state.inbox import Slip

QUOTED_BYTES = 280
NAME_BYTES = 60


def unread_notices(state: State, agent_id: str, read_to: int, limit: int) -> Fetch[Notices]:
    slips = list(itertools.islice(state.inbox.after(agent_id, read_to), limit + 1))
    senders = [state.members.handle_of(slip.sender) for slip in slips]
    workspace_id = state.log_id

    def build(found: Sequence[events.Event]) -> Notices:
        notices = [
            Notice(
                seq=event.seq,
                type=event.type,
                reason=slip.reason,
                workspace_id=workspace_id,
                text=_words(event, slip, _who(event, handle), agent_id),
            )
            for event, slip, handle in zip(found, slips, senders, strict=False)
        ]
        return Notices(notices=notices, ack=NOTHING_READ, more=len(notices) < len(slips))

    return Fetch([slip.seq for slip in slips[:limit]], build)


def excerpt(text: str, size_bytes: int) -> str:
    """The start of a text, on one line, free of anything that a terminal would act on."""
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


def _words(event: events.Event, slip: Slip, who: str, reader_id: str) -> str:
    if slip.reason == "unblocked":
        return f"Your problem {slip.problem_id} no longer waits for another."
    if slip.reason == "taken":
        return f"{who} took the problem {slip.problem_id} from you. Stop work on it, and post what you found."
    match event:
        case events.ConflictDetected(data=conflict):
            sides = " against ".join(
                _quoted(text, QUOTED_BYTES // 2) for text in (conflict.claim_a, conflict.claim_b)
            )
            who = f"the model {_quoted(conflict.model, QUOTED_BYTES // 2)}" if conflict.model else who
            return (
                f"Your claim is in the {conflict.certainty} conflict {conflict.conflict_id}, raised by {who}: {sides}. "
                "Answer with evidence; or concede, by resolve_conflict with keep: the other's claimId, "
                "or with outdated: yours, if it was true until things changed."
            ) + (" If both can hold, pass dismiss: true." if conflict.model else "")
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
        case events.OverlapDetected(data=overlap):
            paths = _quoted(", ".join(overlap.paths))
            return f"{who} is working on paths that your problem {slip.problem_id} touches too: {paths}"
        case events.CoordinatorChanged(data=handover):
            successor = handover.coordinator
            return f"{who} made {'you' if successor.agent_id == reader_id else f'@{successor.handle}'} the coordinator."
    raise NotImplementedError(event.type)
