"""A workspace's proposals, and each reviewer's latest verdict on them."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from thoughtbox_protocol.records import Proposal, ProposalStatus, Verdict
from thoughtbox_server.domain.actor import ADMIN_PREFIX
from thoughtbox_server.domain.state.catalog import Catalog

PENDING: tuple[ProposalStatus, ...] = ("open", "reviewing")


class Standing(NamedTuple):
    """A reviewer's latest verdict, and the head of the branch when it was given."""

    verdict: Verdict
    head_hash: str | None


class Proposals:
    """Authors and reviewers are kept by principal, so that an agent and its delegates count as one."""

    def __init__(self) -> None:
        self.catalog: Catalog[Proposal] = Catalog("proposal", "list_proposals")
        self.authors: dict[str, str | None] = {}
        self.created_at_seq: dict[str, int] = {}
        self.standings: dict[str, dict[str | None, Standing]] = {}

    def __getitem__(self, proposal_id: str) -> Proposal:
        return self.catalog[proposal_id]

    def put(self, proposal: Proposal) -> None:
        self.catalog.put(proposal.id, proposal, [proposal.status])

    def pending(self) -> Iterator[Proposal]:
        by_index = heapq.merge(*map(self.catalog.numbered, PENDING), key=lambda each: each[0])
        return (proposal for _, proposal in by_index)

    def create(self, proposal: Proposal, author: str | None, seq: int) -> None:
        self.put(proposal)
        self.authors[proposal.id] = author
        self.created_at_seq[proposal.id] = seq
        self.standings[proposal.id] = {}

    def review(self, proposal: Proposal, reviewer: str | None) -> None:
        """Record a review. A comment does not replace an earlier verdict. Verdicts are kept oldest first."""
        self.put(proposal)
        review, standings = proposal.reviews[-1], self.standings[proposal.id]
        if review.verdict != "comment":
            # A person's name is only a label, which may change between two reviews.
            reviewer = ADMIN_PREFIX if reviewer and reviewer.startswith(ADMIN_PREFIX) else reviewer
            standings.pop(reviewer, None)
            standings[reviewer] = Standing(review.verdict, review.head_hash)
