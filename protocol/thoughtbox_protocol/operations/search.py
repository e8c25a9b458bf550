"""Finding what the team has written."""

from typing import Literal

from thoughtbox_protocol.fields import Id, Record, Title
from thoughtbox_protocol.operation import Access, Listing, Page, operation

HitKind = Literal["thought", "message", "problem", "claim"]


class Hit(Record, kw_only=True):
    """A text that was found, written at `seq` by the member with the handle `author`, or by its `delegate`.

    `status` is as of now. A thought is `current` or `revised`, and a message `posted`. A claim or a problem has
    its own status, and a resolution that was replaced is `revised`. A claim also says where it was made.
    """

    kind: HitKind
    seq: int
    author: str
    delegate: str | None = None
    status: str
    snippet: str
    thought_ref: str | None = None
    thought_number: int | None = None
    branch_id: str | None = None
    revised_by: int | None = None
    message_id: str | None = None
    problem_id: str | None = None
    claim_id: str | None = None


class HitPage(Page, kw_only=True):
    hits: list[Hit]


@operation("search", "hub", Access.MEMBER)
class Search(Listing[HitPage]):
    """Find thoughts, messages, problems and claims by their words, best first. `query` may be a plain question.

    `agent` is a member's handle or id. `branchId` keeps the thoughts on that branch, and their claims.
    A page has 10 hits unless `limit` is given.
    """

    workspace_id: Id
    query: Title
    kind: HitKind | None = None
    agent: Id | None = None
    branch_id: Id | None = None
