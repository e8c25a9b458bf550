"""Getting a branch reviewed and merged."""

from thoughtbox_protocol.claims import Checked
from thoughtbox_protocol.fields import Id, Name, Text, ThoughtNumbers, Title
from thoughtbox_protocol.operation import Access, Listing, Page, Result, Write, operation
from thoughtbox_protocol.records import Proposal, ProposalStatus, Review, Verdict


class NewProposal(Result, kw_only=True):
    proposal_id: str


@operation("create_proposal", "hub", Access.MEMBER)
class CreateProposal(Write[NewProposal]):
    """Propose that a branch be merged into the main chain.

    By default it is the branch of `problemId`, or else of your problem in progress, or else the one you last wrote on.
    """

    workspace_id: Id
    title: Title
    description: str
    source_branch: Id | None = None
    problem_id: Id | None = None
    git_branch: Name | None = None
    git_commit: Name | None = None


class Reviewed(Result, kw_only=True):
    review: Review
    proposal_status: ProposalStatus


@operation("review_proposal", "hub", Access.MEMBER)
class ReviewProposal(Write[Reviewed]):
    """Give a verdict on someone else's proposal. An approval covers the branch as it is now."""

    workspace_id: Id
    proposal_id: Id
    verdict: Verdict
    reasoning: str
    thought_refs: ThoughtNumbers | None = None


class Merged(Checked, kw_only=True):
    merge_thought_number: int
    content_hash: str
    proposal: Proposal


@operation("merge_proposal", "hub", Access.COORDINATOR)
class MergeProposal(Write[Merged]):
    """Merge an approved proposal as one thought on the main chain, and resolve its problem.

    `override` gives a reason to merge in spite of an objection, and is recorded.
    """

    workspace_id: Id
    proposal_id: Id
    merge_message: Text | None = None
    override: Title | None = None
    related: bool = True


class ProposalPage(Page, kw_only=True):
    proposals: list[Proposal]


@operation("list_proposals", "hub", Access.MEMBER)
class ListProposals(Listing[ProposalPage]):
    """List proposals, oldest first."""

    workspace_id: Id
    status: ProposalStatus | None = None
