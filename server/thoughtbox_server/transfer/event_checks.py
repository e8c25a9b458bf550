"""Checks on an imported event: the limits of live input, and the invariants that the rules would have enforced."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from thoughtbox_protocol import events
from thoughtbox_protocol.claims import ClaimState, Conflict, ConflictState
from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.limits import MAX_NAME_CHARS, MAX_TEXT_BYTES, MAX_TITLE_CHARS
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import ChannelMessage, Clash, Member, Problem, Proposal, Question, Thought
from thoughtbox_reasoning.ledger import MAX_MARKERS
from thoughtbox_server.domain.actor import ADMIN_PREFIX
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.members import MAX_HANDLE_CHARS
from thoughtbox_server.domain.state.thoughts import MAIN
from thoughtbox_server.domain.timestamps import milliseconds, timestamp

# A field's limits follow from its name, in whichever record it appears.
_TIME = re.compile(r"at|timestamp|\w+At")
_NAME = re.compile(r"id|name|scope|assignedTo|onBehalfOf|sourceBranch|branchFromBranch|\w+(Id|Name|By)")
_TEXTS = ("thought", "content", "description", "reasoning")
_SHAPES = {
    **{
        f"{kind}Hash": "[0-9a-f]{64}" for kind in ("content", "parent", "merged", "invite", "head", "thought")
    },
    "mark": "[0-9a-f]{8}",
    "handle": rf"[a-z0-9-]{{1,{MAX_HANDLE_CHARS}}}(-[0-9]{{1,9}})?",
}


def faults_in_values(value: Any, name: str = "") -> Iterator[str]:
    """The strings that break their field's limits. `value` must have passed `check_plain`, which bounds its depth."""
    if isinstance(value, dict):
        for inner_name, item in value.items():
            yield from faults_in_values(item, inner_name)
    elif isinstance(value, list):
        for item in value:
            yield from faults_in_values(item, name)
    elif isinstance(value, str) and (fault := _fault_in_text(value, name)):
        yield f"{name} {fault}: {quote(value)}."


def _fault_in_text(text: str, name: str) -> str | None:
    if name in _SHAPES:
        return None if re.fullmatch(_SHAPES[name], text) else "is malformed"
    if _TIME.fullmatch(name):
        return None if _is_timestamp(text) else "is not a time such as 2026-01-01T10:00:00.000Z"
    if _NAME.fullmatch(name) and not 0 < len(text.removeprefix(ADMIN_PREFIX)) <= MAX_NAME_CHARS:
        return f"must have from 1 to {MAX_NAME_CHARS} characters"
    if name == "title" and len(text) > MAX_TITLE_CHARS:
        return f"has more than {MAX_TITLE_CHARS:,} characters"
    if name in _TEXTS and size_of(text) - len('""') > MAX_TEXT_BYTES:
        return f"has more than {MAX_TEXT_BYTES:,} bytes as JSON"
    return None


def _is_timestamp(text: str) -> bool:
    try:
        return timestamp(milliseconds(text)) == text
    except (ValueError, OverflowError):
        return False


def faults_in_event(state: State, event: events.Event) -> Iterator[str]:
    """Why `event` cannot be the next one of this log."""
    data = event.data
    if not (event.mark and event.at):
        yield "The event lacks its mark or its time."
    if event.admin != (event.agent_id or "").startswith(ADMIN_PREFIX):
        yield "Only the admin's events, and all of them, are marked as the admin's."
    owners = ("id", "main_session_id") if isinstance(event, events.WorkspaceCreated) else ()
    for name in (*owners, "workspace_id", "session_id"):
        if getattr(data, name, state.log_id) != state.log_id:
            yield "The event is of another workspace."
    if isinstance(event, events.SessionStarted):
        if state.session:
            yield "The session has begun already."
    elif isinstance(event, events.WorkspaceCreated):
        if state.workspace or len(data.agents) != 1 or data.created_at != event.at:
            yield "A workspace is created once, by one member, at the time of its event."
        for member in data.agents:
            yield from _faults_in_member(state, member)
    elif state.session is None:
        yield "The log does not begin with its workspace or its session."
    else:
        yield from _faults_in_record(state, event)


def _faults_in_record(state: State, event: events.Event) -> Iterator[str]:
    match event.data:
        case Thought() as thought:
            yield from _faults_in_claims(state, thought)
            yield from _faults_in_thought(state, thought, event)
        case ChannelMessage() as message:
            yield from _faults_in_claims(state, message)
            yield from _missing_problems(state, message.problem_id)
        case Member() as member:
            yield from _faults_in_member(state, member)
        case events.Handover(coordinator=new, previous=old):
            if new.agent_id not in state.members or old.agent_id not in state.members:
                yield "The coordinator's role passes only between members."
            yield from (fault for each in (new, old) for fault in _faults_in_member(state, each))
        case Problem() as problem:
            yield from _faults_in_problem(state, problem, event)
        case Clash(agent_ids=pair, handles=handles):
            if len(set(pair)) != 2 or handles != list(map(state.members.handle_of, pair)):
                yield "A clash is between two members, under their own handles."
        case Question() as question:
            is_new = question.question_id not in state.questions
            if is_new != isinstance(event, events.QuestionAsked) or is_new == event.admin:
                yield "A question is asked once, by a member, and then answered by a person."
        case events.Redaction(seq=seq):
            is_start = isinstance(event, events.RedactionStarted)
            if not 0 < seq <= state.position.seq or is_start == bool(state.redacting):
                yield "A redaction names an earlier event, and is started and then finished."
        case Proposal() as proposal:
            yield from _missing_problems(state, proposal.problem_id)
            if isinstance(event, events.ProposalCreated) == (proposal.id in state.proposals.catalog):
                yield "A proposal is created once, before all else that happens to it."
        case Conflict(status=status) if status not in get_args(ConflictState):
            yield f"A conflict cannot be {quote(status)}."
        case moved if isinstance(event, events.ClaimStatusChanged) and moved.status not in get_args(
            ClaimState
        ):
            yield f"A claim cannot be {quote(moved.status)}."


def _faults_in_member(state: State, member: Member) -> Iterator[str]:
    if state.members.with_handle(member.handle) not in (None, member.agent_id):
        yield f"Two members have the handle {member.handle}."


def _faults_in_problem(state: State, problem: Problem, event: events.Event) -> Iterator[str]:
    yield from _missing_problems(state, problem.parent_id, *problem.depends_on or ())
    if isinstance(event, events.ProblemClaimed) and problem.assigned_to not in state.members:
        yield "The problem is claimed by no member."
    # Its owner's notice is written from the event's last comment.
    brings_comment = problem.comments and isinstance(
        event, events.ProblemUpdated | events.ProblemStatusChanged
    )
    if (
        problem.comment_count > (state.problems.find(problem.id) or problem).comment_count
        and not brings_comment
    ):
        yield "The problem counts a new comment, which the event does not bring."


def _faults_in_thought(state: State, thought: Thought, event: events.Event) -> Iterator[str]:
    chain = state.thoughts.chains.get(thought.branch_id or MAIN)
    taken = chain.by_number if chain else {}
    if thought.agent_id != event.agent_id:
        yield "The thought and its event have different authors."
    if thought.thought_number < 1 or thought.thought_number in taken:
        yield f"Thought number {thought.thought_number} is not free on its chain."
    if thought.revises_thought and thought.revises_thought not in taken:
        yield f"There is no thought {thought.revises_thought} on its chain to revise."


def _faults_in_claims(state: State, text: Thought | ChannelMessage) -> Iterator[str]:
    if len(text.claims) > MAX_MARKERS:
        yield f"The text has more than {MAX_MARKERS} claims."
    if any(claim.seq != state.position.seq + 1 for claim in text.claims):
        yield "A claim names another event as its own."


def _missing_problems(state: State, *problem_ids: str | None) -> Iterator[str]:
    for each in problem_ids:
        if each is not None and each not in state.problems.catalog:
            yield f"There is no problem {quote(each)} yet."
