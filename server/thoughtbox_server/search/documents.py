"""The searchable texts of an event, and the terms under which they are indexed."""

from typing import NamedTuple

from thoughtbox_protocol import events
from thoughtbox_protocol.claims import Claim
from thoughtbox_protocol.operations.search import HitKind
from thoughtbox_reasoning.retrieval import terms
from thoughtbox_server.domain.state.claims import TextEvent
from thoughtbox_server.domain.state.state import ProblemEvent

# These frame a question or a task, as in "did anyone check DNS?", and say little of its subject.
FRAMING = frozenset(
    terms(
        "add anybody anyone anything bug check debug determine everyone figure find fix found implement "
        "investigate issue know look make please problem said say see somebody someone something task tell "
        "think try update verify work"
    )
)

# The parts of an event. Those of a thought or a message after its body are its claims, in order.
BODY, RESOLUTION, COMMENT = 0, 1, 2
FIRST_CLAIM = 1

_MARKERS = {"refutation": "REFUTE: ", "premise": "PREMISE: "}


class Document(NamedTuple):
    """`label` is shown before the text, and is not searched."""

    kind: HitKind
    text: str
    label: str = ""


def document(event: events.Event, part: int) -> Document:
    """One part of an event, as a text to index or to show."""
    if isinstance(event, ProblemEvent):
        problem = event.data
        if part == BODY:
            return Document("problem", f"{problem.title}\n{problem.description}")
        if part == RESOLUTION:
            return Document("problem", problem.resolution or "", "Resolution: ")
        return Document("problem", problem.comments[-1].content, "Comment: ")
    assert isinstance(event, TextEvent)
    if part != BODY:
        return _of_claim(event.data.claims[part - FIRST_CLAIM])
    if isinstance(event, events.ThoughtAdded):
        return Document("thought", event.data.thought)
    return Document("message", event.data.content)


def _of_claim(claim: Claim) -> Document:
    text = f"{claim.text} {'because' if claim.causal else '—'} {claim.reason}" if claim.reason else claim.text
    # Without its marker, a refutation would read as an assertion of what it denies.
    return Document("claim", text, _MARKERS.get(claim.kind, ""))
