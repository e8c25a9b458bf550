"""Proposing a branch, reviewing it and merging it."""

from collections.abc import Iterator

from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import Forbidden, InvalidArgs, PreconditionFailed
from thoughtbox_protocol.operations.proposals import (
    CreateProposal,
    ListProposals,
    Merged,
    MergeProposal,
    NewProposal,
    ProposalPage,
    Reviewed,
    ReviewProposal,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Proposal, Review
from thoughtbox_server.domain.authors import author_of
from thoughtbox_server.domain.claim_checks import emit_checked
from thoughtbox_server.domain.claims import merge_objections
from thoughtbox_server.domain.leases import require_not_displaced
from thoughtbox_server.domain.paging import Window, newest_that_fit, take_page
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.problems import FINISHED
from thoughtbox_server.domain.state.proposals import PENDING, Standing
from thoughtbox_server.domain.thoughts import next_thought


def create_proposal(state: State, call: Call, args: CreateProposal) -> Decision[NewProposal]:
    if args.problem_id:
        require_not_displaced(state, call, state.problems[args.problem_id])
    branch, problem_id = args.source_branch, args.problem_id
    if branch is None:
        branch, problem_id = _own_branch(state, call, problem_id)
    if branch not in state.thoughts.chains:
        call.warnings.append(f"This workspace has no branch {quote(branch)} so far.")
    proposal = Proposal(
        id=call.new_id(),
        workspace_id=state.log_id,
        title=args.title,
        description=args.description,
        created_by=call.actor.author,
        author=author_of(state, call),
        source_branch=branch,
        problem_id=problem_id,
        git_branch=args.git_branch,
        git_commit=args.git_commit,
        status="open",
        reviews=[],
        review_count=0,
        created_at=call.now,
        updated_at=call.now,
    )
    yield events.ProposalCreated(proposal)
    return NewProposal(proposal_id=proposal.id)


def review_proposal(state: State, call: Call, args: ReviewProposal) -> Decision[Reviewed]:
    proposal = _pending(state, args.proposal_id)
    if state.proposals.authors[proposal.id] == call.actor.principal:
        raise Forbidden("You cannot review your own proposal.", "Ask another member, with post_message.")
    review = Review(
        id=call.new_id(),
        proposal_id=proposal.id,
        reviewer_id=call.actor.author,
        author=author_of(state, call),
        verdict=args.verdict,
        reasoning=args.reasoning,
        thought_refs=args.thought_refs,
        head_hash=_head_hash(state, proposal),
        created_at=call.now,
    )
    yield events.ProposalReviewed(
        replace(
            proposal,
            status="reviewing",
            reviews=newest_that_fit([*proposal.reviews, review]),
            review_count=proposal.review_count + 1,
            updated_at=call.now,
        )
    )
    return Reviewed(review=review, proposal_status="reviewing")


def merge_proposal(state: State, call: Call, args: MergeProposal) -> Decision[Merged]:
    proposal = _pending(state, args.proposal_id)
    approval = _latest_approval(state, proposal)
    objection = next(_objections(state, proposal), None)
    override = _reason_to_override(args.override)
    if objection and not override:
        raise PreconditionFailed(
            objection, 'Settle that first, or call merge_proposal with override: "the reason".'
        )
    if has_grown := approval.head_hash != _head_hash(state, proposal):
        call.warnings.append("The branch has grown since it was approved; only the approved part is merged.")

    text = args.merge_message or proposal.title
    thought = next_thought(state, call, state.thoughts.main, text, merged_hash=approval.head_hash)
    findings = yield from emit_checked(state, call, events.ThoughtAdded(thought))
    proposal = replace(
        proposal,
        status="merged",
        merge_thought_number=thought.thought_number,
        override=override if objection else None,
        grew_after_approval=has_grown,
        updated_at=call.now,
    )
    yield events.ProposalMerged(proposal)
    if proposal.problem_id and (problem := state.problems[proposal.problem_id]).status not in FINISHED:
        yield events.ProblemStatusChanged(
            replace(problem, status="resolved", resolution=text, updated_at=call.now)
        )
    return Merged(
        merge_thought_number=thought.thought_number,
        content_hash=thought.content_hash,
        proposal=proposal,
        **findings,
    )


def list_proposals(state: State, call: Call, args: ListProposals) -> ProposalPage:
    start, limit = Window.of(args)
    numbered = state.proposals.catalog.numbered(args.status, start)
    proposals, next_cursor = take_page(((index, _view(state, each)) for index, each in numbered), limit)
    return ProposalPage(proposals=proposals, next_cursor=next_cursor)


def waits_for(state: State, proposal: Proposal) -> str | None:
    """What a pending proposal needs from someone other than its author, if anything."""
    standings, head_hash = state.proposals.standings[proposal.id].values(), _head_hash(state, proposal)
    if objections := [each for each in standings if each.verdict != "approve"]:
        return "review again" if all(each.head_hash != head_hash for each in objections) else None
    return "merge" if standings else "review"


def _view(state: State, proposal: Proposal) -> Proposal:
    approvals = [
        each for each in state.proposals.standings[proposal.id].values() if each.verdict == "approve"
    ]
    if proposal.status in PENDING and approvals and approvals[-1].head_hash != _head_hash(state, proposal):
        return replace(proposal, grew_after_approval=True)
    return proposal


def _own_branch(state: State, call: Call, problem_id: str | None) -> tuple[str, str | None]:
    """Return the branch that a proposal means if it names none, and the problem that merging it resolves."""
    principal = call.actor.principal
    work = [state.problems[problem_id]] if problem_id else list(state.problems.in_progress(principal))
    if len(work) == 1 and work[0].branch_id:
        return work[0].branch_id, work[0].id
    if len(work) <= 1 and (latest := state.thoughts.latest_of(principal)):
        return latest[-1].chain, problem_id
    raise InvalidArgs(
        "You have several problems in progress." if len(work) > 1 else "You have no branch to propose yet.",
        "Pass sourceBranch, or the problemId of a problem that you own.",
        argument="sourceBranch",
    )


def _reason_to_override(given: str | None) -> str | None:
    """Return the reason given for an override. Models often mistake it for a flag, and send "true" or "false"."""
    word = (given or "").strip().lower()
    if word in ("true", "yes", "1"):
        raise InvalidArgs(
            "override takes a reason, not a yes.", "Say why the merge can't wait.", argument="override"
        )
    return None if word in ("false", "no", "0", "none", "null") else given


def _pending(state: State, proposal_id: str) -> Proposal:
    proposal = state.proposals[proposal_id]
    if proposal.status not in PENDING:
        raise PreconditionFailed(
            f"That proposal is {proposal.status} already.", "Call create_proposal for a new one."
        )
    return proposal


def _head_hash(state: State, proposal: Proposal) -> str | None:
    branch = state.thoughts.chains.get(proposal.source_branch)
    return branch.head_hash if branch and branch.steps else None


def _latest_approval(state: State, proposal: Proposal) -> Standing:
    for standing in reversed(state.proposals.standings[proposal.id].values()):
        if standing.verdict == "approve":
            return standing
    raise PreconditionFailed(
        "That proposal has no approval.",
        'Have a member other than its author call review_proposal with verdict: "approve".',
    )


def _objections(state: State, proposal: Proposal) -> Iterator[str]:
    """Yield each reason not to merge: reviewers' verdicts, then conflicts and undermined claims."""
    for reviewer, standing in state.proposals.standings[proposal.id].items():
        if standing.verdict != "approve":
            yield f"The latest verdict of {state.members.label(reviewer)} is {standing.verdict}."
    problem_branch = state.problems[proposal.problem_id].branch_id if proposal.problem_id else None
    yield from merge_objections(state, dict.fromkeys(filter(None, (proposal.source_branch, problem_branch))))
