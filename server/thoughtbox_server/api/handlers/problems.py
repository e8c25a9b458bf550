"""Creating and claiming problems. A claim can wait for a problem to become ready."""

import asyncio
import contextlib
import itertools
from typing import Any, TypeVar

from thoughtbox_protocol.errors import ThoughtboxError
from thoughtbox_protocol.operation import Operation
from thoughtbox_protocol.operations.problems import (
    Claimed,
    ClaimProblem,
    CreateProblem,
    CreateSubProblem,
    NewProblem,
    SimilarProblem,
    Started,
    StartProblem,
)
from thoughtbox_protocol.records import Problem
from thoughtbox_reasoning.text import clip
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.handlers.search import draft_hits
from thoughtbox_server.api.long_poll import LongPoll, Watch
from thoughtbox_server.domain.problems import NothingReady
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State
from thoughtbox_server.search import hits
from thoughtbox_server.search.documents import BODY
from thoughtbox_server.search.hits import SNIPPET_CHARS
from thoughtbox_server.search.index import OPENING, SearchIndex
from thoughtbox_server.search.ranking import Match, SearchQuery, deduplicated, ranked
from thoughtbox_server.search.subject import Subject

R = TypeVar("R", bound=NewProblem | Claimed)

MAX_SHOWN = 3
MAX_CANDIDATES = 8
MAX_RANKED = 40
# The reply waits for an index that is nearly up to date, and not at all for any other.
MAX_EVENTS_BEHIND = 2000
INDEX_TIMEOUT_S = 0.5

# A lease expires without an event, so a waiting claim also polls.
LEASE_CHECK_S = 0.5


async def create_problem(context: Context, args: CreateProblem) -> NewProblem:
    return await with_prior_work(context, args, await context.write(args))


async def create_sub_problem(context: Context, args: CreateSubProblem) -> NewProblem:
    return await with_prior_work(context, args, await context.write(args))


async def start_problem(context: Context, args: StartProblem) -> Started:
    return await with_prior_work(context, args, await context.write(args))


async def claim_problem(context: Context, args: ClaimProblem) -> Claimed | LongPoll:
    with contextlib.suppress(NothingReady):
        return await with_prior_work(context, args, await context.write(args))
    return (
        LongPoll(lambda: _claim_when_ready(context, args)) if args.timeout else await _nothing(context, args)
    )


async def _claim_when_ready(context: Context, args: ClaimProblem) -> Claimed:
    with contextlib.closing(Watch(context.node.writers, args.timeout)) as watch:
        watch.add(context.log_id)
        while watch.has_time:
            with contextlib.suppress(NothingReady):
                return await with_prior_work(context, args, await context.write(args))
            await watch.sleep(LEASE_CHECK_S)
    return await _nothing(context, args)


async def _nothing(context: Context, args: ClaimProblem) -> Claimed:
    await context.check_access(args)
    return Claimed(problem=None, overlaps=[])


async def with_prior_work(context: Context, args: Operation[Any], result: R) -> R:
    """Add to the result what the team has already found on the problem, and any similar problems.

    This is searched for after the commit, so it is in no receipt, and a failure here does not fail the write.
    """
    if isinstance(result, NewProblem):
        problem_id = result.problem_id
    elif result.problem:
        problem_id = result.problem.id
    else:
        return result
    with contextlib.suppress(ThoughtboxError):
        await _add_prior_work(context, args, problem_id, result)
    return result


async def _add_prior_work(context: Context, args: Operation[Any], problem_id: str, result: R) -> None:
    problem = await context.query(args, lambda state, call, args: state.problems[problem_id])
    index, head = context.node.search_indexes[context.log_id], context.position
    update = index.update(head)
    if head.seq - index.position.seq <= MAX_EVENTS_BEHIND:
        await asyncio.wait([update], timeout=INDEX_TIMEOUT_S)
    if not update.done():
        context.warnings.append("Earlier work on this was not looked up in time. Call search to find it.")
        return
    update.result()
    subject = Subject.of(problem.title, problem.description)
    texts, openings = await index.run(lambda built: _candidates(built, subject, head.seq))
    drafts = await draft_hits(context, index, texts + openings)

    def answer(state: State, call: Call, args: Operation[Any]) -> None:
        others = (state.problems.find(each.event.data.id) for each in drafts[len(texts) :])
        alike = (each for each in others if each and _is_same_work(problem, subject, each))
        result.similar = [_similar(state, each) for each in itertools.islice(alike, MAX_SHOWN)]
        # The reply has these problems' resolutions already, and a claim has its problem's comments.
        shown = {problem.id, *(each.problem_id for each in result.similar)}
        news = [each for each in drafts[: len(texts)] if not _is_of_problem(each, shown)]
        result.known = hits.complete(state, news)[:MAX_SHOWN]

    await context.query(args, answer)


def _candidates(index: SearchIndex, subject: Subject, up_to_seq: int) -> tuple[list[Match], list[Match]]:
    """The texts relevant to the subject, and the problems whose titles and descriptions match it best."""

    def best(*tags: str) -> list[Match]:
        matches = itertools.islice(
            deduplicated(ranked(index, SearchQuery(subject.terms, tags, up_to_seq))), MAX_RANKED
        )
        return [each for each in matches if subject.is_touched_by(each.terms)]

    openings = best(OPENING)
    opened = {each.location for each in openings}
    return [each for each in best() if each.location not in opened][:MAX_CANDIDATES], openings[
        :MAX_CANDIDATES
    ]


def _is_same_work(problem: Problem, subject: Subject, other: Problem) -> bool:
    is_family = other.id in (problem.id, problem.parent_id) or other.parent_id == problem.id
    return not is_family and subject.is_same_work_as(Subject.of(other.title, other.description))


def _is_of_problem(draft: hits.Draft, problem_ids: set[str]) -> bool:
    """Whether the hit is part of one of these problems, or is any problem's description, which is a request and not
    a finding.
    """
    return draft.hit.kind == "problem" and (draft.part == BODY or draft.hit.problem_id in problem_ids)


def _similar(state: State, problem: Problem) -> SimilarProblem:
    return SimilarProblem(
        problem_id=problem.id,
        title=clip(problem.title, SNIPPET_CHARS),
        status=problem.status,
        owner=state.members.handle_of(problem.assigned_to),
        resolution=problem.resolution and clip(problem.resolution, SNIPPET_CHARS),
    )
