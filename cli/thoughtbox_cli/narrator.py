"""An event in words: a line that says who did what, and below it what they wrote."""

import json
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import msgspec

import thoughtbox_protocol as protocol
from thoughtbox_cli.names import SHORT_ID_CHARS
from thoughtbox_cli.terminal import counted, indented, inline
from thoughtbox_protocol.events import Departure, Redaction
from thoughtbox_reasoning.bylines import PERSON, SERVER, byline, mention, of_member, quoted
from thoughtbox_reasoning.text import clip

MAX_REMEMBERED = 20_000
MAX_QUOTED_CHARS = 100
MAX_UNKNOWN_CHARS = 300

_TEXT_INDENT = 16


class _Telling(NamedTuple):
    deed: str
    text: str | None = None
    style: str | None = None
    has_actor: bool = True


class Narrator:
    """Events name problems and claims by id. It remembers the latest ones' words, starting from `titles`.

    `handles` has the members' handles by their ids, and those who join are added to it.
    """

    def __init__(self, titles: dict[str, str], handles: dict[str, str] | None = None) -> None:
        self._handles = handles or {}
        self._words: dict[str, str] = {}
        for problem_id, title in titles.items():
            self._remember(problem_id, title)

    def describe(self, event: protocol.Event) -> str:
        self._learn(event.data)
        telling = self._about_claims(event) or self._about_work(event) or self._about_team(event)
        time = datetime.fromisoformat(event.at).astimezone()
        parts = [
            inline(f"{event.seq:>5} {time:%H:%M:%S}", "dim") + " ",
            *([inline(self._actor(event), "cyan")] if telling.has_actor else []),
            inline(telling.deed, telling.style),
        ]
        return " ".join(parts) + (f"\n{indented(telling.text, _TEXT_INDENT)}" if telling.text else "")

    def _actor(self, event: protocol.Event) -> str:
        if handle := self._handles.get(event.principal or ""):
            return of_member(handle, event.agent_name)
        if event.agent_id == "system":
            return SERVER
        return byline(PERSON if event.admin else "an agent", event.agent_name)

    def _about_claims(self, event: protocol.Event) -> _Telling | None:
        match event:
            case protocol.ThoughtAdded(data=thought):
                revision = f", revising S{thought.revises_thought}" if thought.revises_thought else ""
                deed = f"thinks S{thought.thought_number} on {thought.branch_id or 'main'}{revision}"
                return _Telling(deed, thought.thought)
            case protocol.ConflictDetected(data=conflict):
                deed = f"CONFLICT {conflict.conflict_id[:SHORT_ID_CHARS]} ({conflict.type}, {conflict.certainty})"
                style = "yellow" if conflict.certainty == "advisory" else "red"
                return _Telling(deed, conflict.explanation, style, has_actor=False)
            case protocol.ConflictResolved(data=settled):
                deed = f"Conflict {settled.conflict_id[:SHORT_ID_CHARS]} is {settled.status}"
                return _Telling(deed, settled.resolution, "green", has_actor=False)
            case protocol.ClaimStatusChanged(data=change):
                deed = f"Claim {self._quote(change.claim_id)} is {change.status}"
                return _Telling(deed, change.reason, "yellow", has_actor=False)
            case protocol.PremiseUndermined(data=fall):
                deed = (
                    f"Claim {self._quote(fall.claim_id)} fell, under {counted(len(fall.affected), 'other')}"
                )
                return _Telling(deed, "\n".join(map(self._quote, fall.affected)), "yellow", has_actor=False)
        return None

    def _about_work(self, event: protocol.Event) -> _Telling | None:
        match event:
            case protocol.ProblemCreated(data=problem):
                return _Telling(f"opens the problem {quoted(problem.title)}", problem.description)
            case protocol.ProblemClaimed(data=problem):
                return _Telling(f"takes {quoted(problem.title)}")
            case protocol.ProblemStatusChanged(data=problem):
                return _Telling(f"marks {quoted(problem.title)} {problem.status}", problem.resolution)
            case protocol.ProblemUpdated(data=problem):
                comments = [each.content for each in problem.comments if each.created_at == event.at]
                return _Telling(f"updates {quoted(problem.title)}", comments[-1] if comments else None)
            case protocol.LeaseExpired(data=problem):
                deed = f"The lease on {quoted(problem.title)} has run out, so another may take it"
                return _Telling(deed, None, "yellow", has_actor=False)
            case protocol.OverlapDetected(data=overlap):
                deed = f"OVERLAP between {' and '.join(map(self._quote, overlap.problem_ids))}"
                return _Telling(deed, ", ".join(overlap.paths), "yellow", has_actor=False)
            case protocol.ClashDetected(data=clash):
                return _Telling(
                    f"CLASH between {_pair(clash)}", clashing_files(clash), "red", has_actor=False
                )
            case protocol.ClashUpdated(data=clash):
                deed = f"The clash between {_pair(clash)} has changed"
                return _Telling(deed, clashing_files(clash), "yellow", has_actor=False)
            case protocol.ClashEnded(data=clash):
                return _Telling(f"The clash between {_pair(clash)} has ended", None, "green", has_actor=False)
            case protocol.ProposalCreated(data=proposal):
                return _Telling(f"proposes {quoted(proposal.title)}", proposal.description)
            case protocol.ProposalReviewed(data=proposal) if proposal.reviews:
                review = proposal.reviews[-1]
                return _Telling(f"reviews {quoted(proposal.title)}: {review.verdict}", review.reasoning)
            case protocol.ProposalMerged(data=proposal):
                override = proposal.override and f"Overriding an objection: {proposal.override}"
                return _Telling(f"merges {quoted(proposal.title)}", override, "green")
        return None

    def _about_team(self, event: protocol.Event) -> _Telling:
        match event:
            case protocol.SessionStarted(data=session):
                return _Telling(f"starts the session {quoted(session.title)}")
            case protocol.WorkspaceCreated(data=workspace):
                return _Telling(f"creates the workspace {quoted(workspace.name)}", workspace.description)
            case protocol.AgentJoined(data=member):
                return _Telling(f"joins as @{member.handle}")
            case protocol.AgentLeft(data=departure):
                return _Telling(f"removes @{departure.handle}" if departure.removed else "leaves")
            case protocol.InviteChanged():
                return _Telling("sets a new invite")
            case protocol.WorkspaceArchived(data=archival):
                return _Telling(
                    "archives the workspace" if archival.archived else "brings the workspace back"
                )
            case protocol.CoordinatorChanged(data=handover):
                return _Telling(f"makes {mention(handover.coordinator.handle)} the coordinator")
            case protocol.MessagePosted(data=message):
                channel = f"on {self._quote(message.problem_id)}" if message.problem_id else "to the team"
                return _Telling(f"writes {channel}", message.content)
            case protocol.QuestionAsked(data=question):
                deed = f"asks a person (question {question.question_id})"
                return _Telling(deed, question.question, "yellow")
            case protocol.QuestionAnswered(data=question):
                deed = f"answers {mention(question.handle)}, who asked {quoted(question.question, MAX_QUOTED_CHARS)}"
                return _Telling(deed, question.answer, "green")
            case protocol.ConsensusMarked(data=marker):
                return _Telling(f"marks the consensus {quoted(marker.name)}", marker.description, "green")
            case protocol.ConsensusEndorsed(data=marker):
                return _Telling(f"endorses {quoted(marker.name)}")
            case protocol.RedactionStarted(data=redaction):
                return _Telling(f"redacts event {redaction.seq}", redaction.reason, "yellow")
            case protocol.RedactionFinished(data=redaction):
                return _Telling(f"The text of event {redaction.seq} is erased", has_actor=False)
        data = json.dumps(msgspec.to_builtins(event.data), ensure_ascii=False)
        return _Telling(event.type, clip(data, MAX_UNKNOWN_CHARS))

    def _learn(self, data: object) -> None:
        if isinstance(data, protocol.Problem):
            self._remember(data.id, data.title)
        elif isinstance(data, Redaction):
            # Any of the remembered words may be the erased ones.
            self._words.clear()
        elif isinstance(data, protocol.Member | Departure):
            self._handles[data.agent_id] = data.handle
        elif isinstance(data, protocol.Workspace):
            self._handles |= {each.agent_id: each.handle for each in data.agents}
        elif isinstance(data, protocol.Thought | protocol.ChannelMessage | protocol.Conflict):
            for claim in data.claims:
                self._remember(claim.claim_id, claim.text)

    def _remember(self, key: str, words: str) -> None:
        self._words[key] = clip(words, MAX_QUOTED_CHARS)
        if len(self._words) > MAX_REMEMBERED:
            self._words = dict(islice(self._words.items(), MAX_REMEMBERED // 2, None))

    def _quote(self, key: str) -> str:
        return quoted(self._words[key]) if key in self._words else key[:SHORT_ID_CHARS]


def clashing_files(clash: protocol.Clash) -> str:
    """A line for each file, with the place in each agent's copy."""
    first, second = clash.handles
    return "\n".join(
        f"{_place(each.path, each.lines)} of @{first} and {_place(each.path, each.their_lines)} of @{second}"
        for each in clash.files
    )


def _place(path: str, ranges: list[list[int]]) -> str:
    lines = ",".join(str(first) if last <= first else f"{first}-{last}" for first, last in ranges)
    return " ".join(path.split()) + (f":{lines}" if lines else "")


def _pair(clash: protocol.Clash) -> str:
    return " and ".join(f"@{each}" for each in clash.handles)
