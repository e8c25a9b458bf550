"""Between agents and the people who supervise them: questions, and what needs a person."""

from typing import Literal

from thoughtbox_protocol.fields import Id, Record, Text
from thoughtbox_protocol.operation import Access, Listing, Page, Result, Write, operation
from thoughtbox_protocol.records import Question, QuestionStatus

AttentionKind = Literal["question", "conflict", "clash", "proposal", "lease"]


class Asked(Result, kw_only=True):
    question_id: str
    hint: str


@operation("ask", "hub", Access.MEMBER)
class Ask(Write[Asked]):
    """Ask the people who supervise the team. The answer comes as a notice: call wait for it, or work on."""

    workspace_id: Id
    question: Text


class QuestionPage(Page, kw_only=True):
    questions: list[Question]


@operation("list_questions", "hub", Access.MEMBER)
class ListQuestions(Listing[QuestionPage]):
    """List the open questions, oldest first, or the `answered` ones with their answers."""

    workspace_id: Id
    status: QuestionStatus = "open"


class Answered(Result, kw_only=True):
    question: Question


@operation("answer", "hub", Access.ADMIN)
class Answer(Write[Answered]):
    """Answer a question, once, as a person. The asker gets all of it as a notice, so it is at most 4,000 bytes."""

    workspace_id: Id
    question_id: Id
    content: Text


class Attention(Record, kw_only=True):
    """Something that needs a person. `id` is that of the question, conflict, clash, proposal or problem.

    `status` is a conflict's certainty or `flagged`, or why a proposal waits: `review`, `review again` or `merge`.
    `text` holds agents' words, cut short, and `handles` names the members concerned.
    """

    kind: AttentionKind
    id: str
    text: str
    handles: list[str]
    status: str | None = None
    since: str | None = None


class AttentionPage(Page, kw_only=True):
    """`counts` has the number of each kind, on all pages."""

    items: list[Attention]
    counts: dict[str, int]


@operation("needs_attention", "hub", Access.MEMBER)
class NeedsAttention(Listing[AttentionPage]):
    """List what needs a person: questions, conflicts, clashes, proposals that wait, and leases that ran out."""

    workspace_id: Id
