"""The split diff and the timeline, as plain text for a terminal or a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import zip_longest
from typing import NamedTuple

from .diff import BranchDiff
from .terminal import pad, shorten, terminal_safe, wrap
from .text import clip
from .thoughts import Thought, as_thought

MIN_WIDTH = 24
MAX_WIDTH = 1000
_MARK = "⚡"
_MARKS_PER_THOUGHT = 5

_Marks = dict[tuple[str, int | None], dict[int, None]]

FALLEN_STATUSES = ("superseded", "retracted", "outdated", "undermined")
# A thought may hold thousands of claims, and its rendering must still fit a reply.
_FALLEN_PER_THOUGHT = 10
_FALLEN_CHARS = 100


class FallenClaim(NamedTuple):
    claim_id: str
    status: str
    text: str


# By the chain and the number of the thought that made them.
FallenClaims = Mapping[tuple[str, int], Sequence[FallenClaim]]


def fallen_notes(fallen: FallenClaims | None, chain: str, number: int) -> list[str]:
    """A line for each claim of a thought that no longer stands."""
    claims = fallen.get((chain, number), ()) if fallen else ()
    notes = [
        f"✗ {each.status.upper()}: {terminal_safe(' '.join(clip(each.text, _FALLEN_CHARS).split()))}"
        for each in claims[:_FALLEN_PER_THOUGHT]
    ]
    if len(claims) > len(notes):
        notes.append(f"✗ and {len(claims) - len(notes)} more that no longer stand; list_claims has them all")
    return notes


def render_split_diff(diff: BranchDiff, width: int = 100, fallen: FallenClaims | None = None) -> str:
    """The two sides in columns, in lines `width` wide, with each conflict marked and then explained."""
    if not MIN_WIDTH <= width <= MAX_WIDTH:
        raise ValueError(f"width must be from {MIN_WIDTH} to {MAX_WIDTH} columns, not {width}.")
    # Three borders and a space after two of them; each column's width includes its closing space.
    left = (width - 5) // 2
    right = width - 5 - left
    marks: _Marks = {}
    for number, conflict in enumerate(diff.conflicts, 1):
        for claim in conflict.claims:
            marks.setdefault((claim.chain, claim.step), {})[number] = None

    title_a, title_b = _title(diff.only_a, diff.branch_a, left), _title(diff.only_b, diff.branch_b, right)
    lines = [f"┌─ {title_a}┬─ {title_b}┐"]
    column_a = _column(diff.only_a, diff.branch_a, marks, fallen, left - 1)
    column_b = _column(diff.only_b, diff.branch_b, marks, fallen, right - 1)
    for block_a, block_b in zip_longest(column_a, column_b, fillvalue=()):
        rows = zip_longest(block_a, block_b, fillvalue="")
        lines += [f"│ {pad(ours, left)}│ {pad(theirs, right)}│" for ours, theirs in rows]
    lines.append(f"└{'─' * (left + 1)}┴{'─' * (right + 1)}┘")

    notes = [f"Fork at S{diff.fork_point}; shared thoughts: {len(diff.shared)}"] if diff.fork_point else []
    for number, conflict in enumerate(diff.conflicts, 1):
        state = conflict.type if conflict.status == "open" else f"{conflict.type}, {conflict.status}"
        notes.append(f"{_MARK} CONFLICT {number} ({state}): {conflict.explanation}")
    # Indented, so that no word of an agent's can begin a line and pass for ours.
    lines += ["\n  ".join(wrap(note, width - 3)) for note in notes]
    return "\n".join(lines)


def _authors(thoughts: list[Thought]) -> list[str]:
    return list(dict.fromkeys(thought.author for thought in thoughts))


def _title(thoughts: list[Thought], branch: str, width: int) -> str:
    authors = _authors(thoughts)
    named = len(authors) == 1 and (thoughts[0].agent_name or thoughts[0].agent_id)
    return pad(shorten(authors[0] if named else branch, width - 2), width - 1, "─")


def _column(
    thoughts: list[Thought], branch: str, marks: _Marks, fallen: FallenClaims | None, width: int
) -> Iterator[Iterable[str]]:
    """One block of lines for each thought."""
    several_authors = len(_authors(thoughts)) > 1
    for thought in thoughts:
        step = thought.thought_number
        author = f" ({thought.author})" if several_authors else ""
        names_its_step = not author and thought.thought.startswith(f"S{step}|")
        text = thought.thought if names_its_step else f"S{step}{author}: {thought.thought}"
        # Indented wherever a later line could pass for the start of another author's thought.
        indent = "  " if several_authors or "):" in text or len(text.splitlines()) > 1 else ""
        first, *rest = wrap(text, width - len(indent))
        block = [first, *(indent + line for line in rest)]
        if numbers := list(marks.get((thought.chain, step)) or marks.get((branch, step)) or ()):
            more = ", …" if len(numbers) > _MARKS_PER_THOUGHT else ""
            block += wrap(
                f"{_MARK} CONFLICT {', '.join(map(str, numbers[:_MARKS_PER_THOUGHT]))}{more}", width
            )
        for note in fallen_notes(fallen, thought.chain, step):
            block += wrap(note, width)
        yield block


def render_timeline(thoughts: Iterable[object], fallen: FallenClaims | None = None) -> str:
    """Each thought's step, author, branch, time and text: by time if all have one, else as given."""
    ordered = [as_thought(thought) for thought in thoughts]
    times = [time for thought in ordered if (time := _time(thought))]
    if len(times) == len(ordered):
        ordered = [ordered[at] for at in sorted(range(len(times)), key=times.__getitem__)]
    return "\n".join(_timeline_entry(thought, fallen) for thought in ordered)


def _time(thought: Thought) -> datetime | None:
    try:
        time = datetime.fromisoformat(thought.timestamp or "")
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _timeline_entry(thought: Thought, fallen: FallenClaims | None) -> str:
    revision = None if thought.revises_thought is None else f"revises S{thought.revises_thought}"
    facts = (f"S{thought.thought_number}", thought.author, thought.chain, thought.timestamp, revision)
    # Every line of the text is indented, so that it cannot pass for another agent's entry.
    text = terminal_safe(thought.thought, multiline=True).replace("\n", "\n    ")
    notes = "".join(f"\n  {note}" for note in fallen_notes(fallen, thought.chain, thought.thought_number))
    return f"{terminal_safe(' · '.join(filter(None, facts)))}\n    {text}{notes}"
