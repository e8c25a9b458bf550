"""Adding thoughts to a session, reading them back, and finding the branch or thought that a caller names."""

import bisect
import itertools
import re
from collections.abc import Sequence

from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import Forbidden, InvalidArgs, NotFound
from thoughtbox_protocol.events import Event
from thoughtbox_protocol.operations.thoughts import (
    AddThought,
    ReadThoughts,
    ThoughtPage,
    ThoughtResult,
    Timeline,
    TimelinePage,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Thought
from thoughtbox_reasoning import compute_hash, extended_cipher, render_timeline
from thoughtbox_server.domain.authors import signer, under_byline
from thoughtbox_server.domain.claim_checks import emit_checked
from thoughtbox_server.domain.fallen import fallen_claims
from thoughtbox_server.domain.paging import Window
from thoughtbox_server.domain.rules import Call, Decision, Fetch, Topic
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import MAIN, MIN_HASH_DIGITS, Chain, Step, thought_ref

MAX_LISTED_BRANCHES = 100

_HASH = re.compile(f"[0-9a-f]{{{MIN_HASH_DIGITS},64}}")
_NUMBERED = re.compile(
    r"(?:(?P<session>[^/#]+)(?:/(?P<branch>.+))?#|thought-|[#S])?(?P<number>[0-9]{1,10})", re.S
)

DEFAULT_LAST = 5
MAX_RENDERED_CHARS = 4000
MAX_RENDERED_LINES = 100


def add_thought(state: State, call: Call, args: AddThought) -> Decision[ThoughtResult]:
    """Append a thought to its chain and check its claims. The first thought also starts the session."""
    chain = _choose_chain(state, call, args)
    revised = _revised_step(chain, call, args)
    thought = next_thought(state, call, chain, args.thought, number=args.thought_number)
    if args.total_thoughts:
        thought.total_thoughts = max(thought.thought_number, args.total_thoughts)
    thought.next_thought_needed = args.next_thought_needed
    thought.needs_more_thoughts = args.needs_more_thoughts
    thought.scope = args.scope
    thought.git_branch, thought.git_commit = args.git_branch, args.git_commit
    if revised:
        thought.is_revision, thought.revises_thought = True, revised.number

    if state.session is None:
        yield events.SessionStarted(_session_start(state, call, args))
    supersedes = _superseded_ref(state, call, revised) if revised else None
    findings = yield from emit_checked(state, call, events.ThoughtAdded(thought), supersedes)
    result = ThoughtResult(
        session_id=state.log_id,
        branch_id=thought.branch_id,
        thought_number=thought.thought_number,
        thought_ref=thought_ref(state.log_id, chain.name, thought.thought_number),
        agent_id=thought.agent_id,
        agent_name=thought.agent_name,
        content_hash=thought.content_hash,
        parent_hash=thought.parent_hash,
        guide=extended_cipher() if args.include_guide else None,
        **findings,
    )
    if args.verbose or not args.next_thought_needed:
        result.total_thoughts, result.next_thought_needed = thought.total_thoughts, args.next_thought_needed
        result.branches, result.thought_history_length = branch_names(state), len(state.thoughts.in_order)
    if not args.next_thought_needed:
        result.session_id, result.export_path = None, None
        result.session_closed, result.closed_session_id = True, state.log_id
    return result


def read_thoughts(state: State, call: Call, args: ReadThoughts) -> Fetch[ThoughtPage]:
    chain = find_chain(state, args.branch_id)
    asked, steps, window, end = _select(chain, args)
    session_id, branches, signed = state.log_id, branch_names(state), signer(state)

    def build(found: Sequence[Event]) -> ThoughtPage:
        return ThoughtPage(
            session_id=session_id,
            query=f"{asked} of {chain.name}",
            count=len(found),
            thoughts=signed(found),
            available_branches=branches or None,
            next_cursor=window.next_cursor(len(found), end),
        )

    return Fetch([step.seq for step in steps], build)


def timeline(state: State, call: Call, args: Timeline) -> Fetch[TimelinePage]:
    window, session_id, total = Window.of(args), state.log_id, len(state.thoughts.in_order)
    signed, fallen = signer(state), fallen_claims(state)

    def build(found: Sequence[Event]) -> TimelinePage:
        thoughts = signed(found)
        return TimelinePage(
            session_id=session_id,
            thoughts=thoughts,
            rendered=render_timeline((abridged(under_byline(each)) for each in thoughts), fallen),
            next_cursor=window.next_cursor(len(found), total),
        )

    return Fetch([step.seq for step in window.cut(state.thoughts.in_order)], build)


def branch_names(state: State) -> list[str]:
    """Return the names of the most recent branches, in the order created."""
    newest = itertools.islice(reversed(state.thoughts.chains), MAX_LISTED_BRANCHES)
    return [name for name in newest if name != MAIN][::-1]


def find_chain(state: State, name: str | None) -> Chain:
    if chain := state.thoughts.chains.get(name or MAIN):
        return chain
    known = ", ".join(map(quote, [MAIN, *branch_names(state)[-10:]]))
    raise NotFound(f"This session has no branch {quote(name)}.", f"It has {known}.")


def find_step(state: State, ref: int | str, branch_id: str | None = None) -> Step | None:
    """Find a thought by ref, hash or number. A bare number is looked up on `branch_id`, or on the main chain."""
    text = str(ref).strip()
    if _HASH.fullmatch(text.lower()) and (step := state.thoughts.by_hash(text.lower())):
        return step
    parts = _NUMBERED.fullmatch(text)
    if parts is None or parts["session"] not in (None, state.log_id):
        return None
    chain = state.thoughts.chains.get(parts["branch"] or branch_id or MAIN)
    return chain.by_number.get(int(parts["number"])) if chain else None


def next_thought(
    state: State,
    call: Call,
    chain: Chain,
    text: str,
    *,
    number: int | None = None,
    merged_hash: str | None = None,
) -> Thought:
    """Build and hash the thought that would follow a chain's head. Its claims are filled in later."""
    if number is None:
        number = chain.next_number
    elif number in chain.by_number:
        taken, number = number, chain.next_number
        call.warnings.append(f"Number {taken} is taken on this chain; the thought is number {number}.")
    is_branch, parent_hash = chain.name != MAIN, chain.head_hash
    return Thought(
        session_id=state.log_id,
        branch_id=chain.name if is_branch else None,
        branch_from_thought=chain.fork_number if is_branch else None,
        branch_from_branch=chain.parent_branch,
        thought_number=number,
        total_thoughts=number,
        thought=text,
        next_thought_needed=True,
        is_revision=False,
        agent_id=call.actor.agent_id,
        agent_name=call.actor.name,
        timestamp=call.now,
        content_hash=compute_hash(text, number, call.actor.agent_id, parent_hash, merged_hash),
        parent_hash=parent_hash,
        merged_hash=merged_hash,
        claims=[],
    )


def abridged(thought: Thought) -> Thought:
    """Truncate a long thought for rendering. The result holds the whole thought next to the rendering."""
    text = "\n".join(thought.thought[:MAX_RENDERED_CHARS].splitlines()[:MAX_RENDERED_LINES])
    is_long = (
        len(thought.thought) > MAX_RENDERED_CHARS or len(thought.thought.splitlines()) > MAX_RENDERED_LINES
    )
    return replace(thought, thought=f"{text} […]") if is_long else thought


def _session_start(state: State, call: Call, args: AddThought) -> events.SessionStart:
    topic = call.new_session or Topic()
    if topic.is_hidden_from_team:
        call.warnings.append(
            "This thought starts a session of your own, which your team does not see. "
            "Pass workspaceId, or call join_workspace again, to think in a workspace."
        )
    return events.SessionStart(
        session_id=state.log_id,
        owner_id=call.actor.principal,
        title=args.session_title or topic.title or f"Session of {call.now}",
        tags=list(dict.fromkeys([*topic.tags, *(args.session_tags or ())])),
    )


def _choose_chain(state: State, call: Call, args: AddThought) -> Chain:
    """Return the chain to write to, which may be new. Only a problem's owner may write to its branch."""
    name = args.branch_id or _default_chain_name(state, call)
    chain = state.thoughts.chains.get(name)
    if chain is None:
        return Chain(name, _fork_of_new_branch(state, call, args))
    if chain.problem_id and (owner := state.problems[chain.problem_id].assigned_to) != call.actor.principal:
        held = f"that {state.members.label(owner)} owns" if owner else "that nobody owns now"
        if state.problems.was_taken_from(state.problems[chain.problem_id], call.actor.principal):
            held += ", since your lease ran out"
        raise Forbidden(
            f"The branch {quote(name)} belongs to a problem {held}.",
            "Fork it under a new branchId, with branchFromBranch and branchFromThought, or use post_message.",
        )
    if args.branch_from_thought not in (None, chain.fork_number):
        fork = "has no fork" if name == MAIN else f"forks at {chain.fork_number}"
        call.warnings.append(
            f"Ignored branchFromThought: {quote(name)} {fork}. A new branchId starts a new branch."
        )
    return chain


def _default_chain_name(state: State, call: Call) -> str:
    """Return the branch of the caller's problem if it has exactly one in progress, and otherwise main."""
    if not state.problems.catalog:
        return MAIN
    work = list(itertools.islice(state.problems.in_progress(call.actor.principal), 2))
    if not work and state.problems.is_displaced(call.actor.principal):
        call.warnings.append("Your lease ran out and another has taken your problem, so this went on main.")
    elif not work and (closed := state.problems.closed_for.get(call.actor.principal)):
        status = state.problems[closed].status
        call.warnings.append(f"Your problem {closed} is {status}, so this went on main.")
    if len(work) > 1:
        call.warnings.append(
            "You have several problems in progress, so this went on main. Pass branchId to choose."
        )
    return (work[0].branch_id if len(work) == 1 else None) or MAIN


def _fork_of_new_branch(state: State, call: Call, args: AddThought) -> Step | None:
    number, main = args.branch_from_thought, state.thoughts.main
    main_head = main.head.number if main.head else 0
    if number is None:
        raise InvalidArgs(
            f"There is no branch {quote(args.branch_id)} yet, and a new one needs branchFromThought.",
            f"To fork at the head of main, pass branchFromThought: {main_head}.",
            argument="branchFromThought",
        )
    if number == 0:
        return None
    # With no parent named, the number is on the main chain, or else on the chain the caller last wrote to.
    latest = state.thoughts.latest_of(None if call.actor.is_guest else call.actor.principal)
    guesses = [main, state.thoughts.chains[latest[-1].chain] if latest else main]
    for parent in [find_chain(state, args.branch_from_branch)] if args.branch_from_branch else guesses:
        if number in parent.by_number:
            return parent.by_number[number]
    raise NotFound(
        f"There is no thought {number} on {quote(args.branch_from_branch or MAIN)} to branch from.",
        f"The head of main is {main_head}. To fork a branch, name it in branchFromBranch.",
    )


def _revised_step(chain: Chain, call: Call, args: AddThought) -> Step | None:
    if args.is_revision is False or not (args.is_revision or args.revises_thought):
        if args.revises_thought:
            call.warnings.append("Ignored revisesThought, because isRevision is false.")
        return None
    if not args.revises_thought:
        raise InvalidArgs(
            "A revision needs revisesThought.",
            "Pass the number of the thought it revises.",
            argument="revisesThought",
        )
    if args.revises_thought not in chain.by_number:
        raise NotFound(
            f"There is no thought {args.revises_thought} on {quote(chain.name)} to revise.",
            "A revision goes on the chain of the thought it revises: name that in branchId.",
        )
    return chain.by_number[args.revises_thought]


def _superseded_ref(state: State, call: Call, revised: Step) -> str | None:
    """Return the revised thought's ref, unless it is a teammate's, whose claims a revision cannot replace."""
    if state.workspace and revised.principal not in (None, call.actor.principal):
        call.warnings.append(
            "The revised thought is another agent's, so its claims stand. REFUTE: disputes them."
        )
        return None
    return thought_ref(state.log_id, revised.chain, revised.number)


def _select(chain: Chain, args: ReadThoughts) -> tuple[str, Sequence[Step], Window, int]:
    """Return a description of the selection, the page's steps, its window, and the index where the selection ends."""
    if (number := args.thought_number) is not None:
        if number not in chain.by_number:
            raise NotFound(
                f"There is no thought {number} on {quote(chain.name)}.",
                "If it is on a branch, name that in branchId. Call timeline to see them all.",
            )
        return f"thought {number}", [chain.by_number[number]], Window(), 1
    if args.range and not args.last:
        (low, high), numbers = sorted(args.range), chain.sorted_numbers
        window, end = Window.of(args, bisect.bisect_left(numbers, low)), bisect.bisect_right(numbers, high)
        steps = [chain.by_number[each] for each in window.cut(numbers) if each <= high]
        return f"thoughts {low} to {high}", steps, window, end
    last = args.last or (None if args.branch_id else DEFAULT_LAST)
    window = Window.of(args, max(len(chain.steps) - last, 0) if last else 0)
    return f"the last {last}" if last else "all", window.cut(chain.steps), window, len(chain.steps)
