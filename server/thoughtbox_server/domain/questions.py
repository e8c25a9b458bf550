"""Agents' questions to people, and their answers."""

from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.errors import Forbidden, PreconditionFailed, TooLarge
from thoughtbox_protocol.operations.people import Answer, Answered, Ask, Asked, ListQuestions, QuestionPage
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Question
from thoughtbox_server.domain.paging import Window, take_page
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State

# The asker's notice carries all of it, and must fit a tool's result or a hook's output beside what else is there.
MAX_ANSWER_BYTES = 4000


def ask(state: State, call: Call, args: Ask) -> Decision[Asked]:
    if call.actor.principal not in state.members:
        raise Forbidden("Only a member can ask.", "To write to the agents, call post_message.")
    question = Question(
        question_id=call.new_id(),
        question=args.question,
        asked_by=call.actor.author,
        handle=state.members[call.actor.principal].handle,
        asked_at=call.now,
        status="open",
    )
    yield events.QuestionAsked(question)
    hint = (
        "The answer will come as a notice, but a person may take long. Work on if you can, or else call wait."
    )
    return Asked(question_id=question.question_id, hint=hint)


def list_questions(state: State, call: Call, args: ListQuestions) -> QuestionPage:
    start, limit = Window.of(args)
    questions, next_cursor = take_page(state.questions.numbered(args.status, start), limit)
    return QuestionPage(questions=questions, next_cursor=next_cursor)


def answer(state: State, call: Call, args: Answer) -> Decision[Answered]:
    question = state.questions[args.question_id]
    send_more = f'call post_message {{workspaceId, content, to: "{question.handle}"}}'
    if question.status == "answered":
        raise PreconditionFailed(
            f"That question was answered at {question.answered_at}: {quote(question.answer)}.",
            f"Your answer was not sent. To add it, {send_more}.",
        )
    if (size_bytes := size_of(args.content) - len('""')) > MAX_ANSWER_BYTES:
        raise TooLarge(
            f"The answer has {size_bytes:,} bytes; the limit is {MAX_ANSWER_BYTES:,}.",
            f"Answer briefly, and for the rest {send_more}.",
            argument="content",
            limit=MAX_ANSWER_BYTES,
        )
    question = replace(
        question, status="answered", answer=args.content, answered_by=call.actor.author, answered_at=call.now
    )
    yield events.QuestionAnswered(question)
    return Answered(question=question)
