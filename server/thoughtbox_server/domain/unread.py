"""Which notices an agent has yet to read in one workspace, and in what order."""

from collections.abc import Mapping
from typing import NamedTuple

from thoughtbox_server.domain.actor import Actor
from thoughtbox_server.domain.notices import Draft, draft
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.inbox import NoticeRef, Rank
from thoughtbox_server.domain.state.problems import FINISHED
from thoughtbox_server.domain.state.proposals import PENDING

# For a rank, the seq of the last notice read.
ReadTo = Mapping[Rank, int]


class Unread(NamedTuple):
    """`passed` is how far the overtaken notices ahead of the first draft reach. Once that is stored as read, no
    later call looks at them again.
    """

    drafts: list[Draft]
    passed: ReadTo


def first_unread(state: State, reader: Actor, read_to: ReadTo, limit: int) -> Unread:
    """Return up to `limit` notices, by rank and then oldest first."""
    drafts: list[Draft] = []
    passed: dict[Rank, int] = {}
    for rank in Rank if reader.principal in state.members else ():
        # A notice is only ever sent after the older ones of earlier ranks, so a cursor covers those too. That is
        # also why a cursor or an ack from before there were ranks is simply the last rank's.
        seq = max((seq for each, seq in read_to.items() if each >= rank), default=0)
        for ref in state.inbox.after(reader.author, rank, seq):
            if not is_overtaken(state, ref, reader):
                drafts.append(draft(state, ref, rank, reader))
                if len(drafts) == limit:
                    return Unread(drafts, passed)
            elif not drafts:
                passed[rank] = ref.seq
    return Unread(drafts, passed)


def is_overtaken(state: State, ref: NoticeRef, reader: Actor) -> bool:
    """Whether later events have left the reader nothing to do about a notice. Messages are never overtaken."""
    me, about = reader.principal, ref.about or ""
    ledger, problems, proposals = state.claims.ledger, state.problems, state.proposals
    match ref.reason:
        case "lease_expired":
            return problems[about].status != "in-progress" or about not in problems.expired_at
        case "closed":
            return problems[about].status not in FINISHED
        case "contradicted" | "team_conflict":
            return ledger.describe(about).status != "open"
        case "clash":
            return state.clashes.catalog[about].status != "open"
        case "undermined":
            sources = (
                ledger.claim(each).source for each in ref.involves if ledger.status(each) == "undermined"
            )
            return not any(reader.author in (each.agent_id, each.principal) for each in sources)
        case "review_wanted":
            return proposals[about].status not in PENDING or me in proposals.standings[about]
        case "review_given":
            # The author may be waiting for it, and gets no notice of the merge.
            return proposals[about].status not in PENDING and proposals.authors[about] != me
        case "unblocked":
            problem = problems[about]
            return problem.assigned_to != me or problem.status in FINISHED or problems.is_blocked(problem)
        case "overlap":
            is_over = any(problems[each].status in FINISHED for each in ref.involves)
            return is_over or problems[about].assigned_to != me
        case "taken":
            return problems[about].assigned_to == me
        case "coordinator":
            return (about == me) != (state.members.coordinator_id == me)
    return False
