"""A workspace's outcome as Markdown. All that an agent wrote goes through `text`."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from thoughtbox_cli.claim_words import assertion, place_of
from thoughtbox_cli.commands.report.outcome import Outcome, Thought
from thoughtbox_cli.paging import Fields
from thoughtbox_cli.terminal import counted
from thoughtbox_reasoning.markdown import markdown_text as text
from thoughtbox_reasoning.thoughts import ANONYMOUS, MAIN

_REVIEWS = {
    "approve": "approved",
    "request-changes": "asked for changes",
    "reject": "rejected it",
    "comment": "commented",
}
_ENDINGS = {
    "keep": "Settled by {who}, who kept one claim",
    "wrong": "Settled by {who}, who found a claim wrong",
    "outdated": "Settled by {who}, who found a claim out of date",
    "dismiss": "Dismissed by {who}",
    "withdrawn": "Ended without a ruling",
    "replaced": "Replaced by a later conflict",
}
_WAITS = {
    "review": "waits for a review",
    "review again": "waits for another review",
    "merge": "waits to be merged",
}
_NEGATION = re.compile(r"¬\(([^()]+)\)")
_FINISHED = ("resolved", "closed")


class Report:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._history = outcome.history
        self._disputed: set[str] = set()
        self._assertions: dict[str, str | None] = {}
        self._opponents: dict[str, list[Fields]] = {}
        for conflict in outcome.conflicts:
            for claim in conflict["claims"]:
                self._assertions[claim["claimId"]] = claim.get("assertion")
                if conflict["status"] == "open":
                    self._disputed.add(claim["claimId"])
                elif conflict["status"] == "resolved":
                    self._opponents.setdefault(claim["claimId"], []).extend(
                        each
                        for each in conflict["claims"]
                        if each["status"] == "live" and each.get("side") != claim.get("side")
                    )
        self._claims_on: dict[str, list[Fields]] = {}
        for claim in outcome.claims:
            if place := place_of(claim):
                self._claims_on.setdefault(place[0], []).append(claim)

    def markdown(self) -> str:
        workspace, last = self._history.workspace, self._history.last_event
        blocks = [
            f"# {text(workspace['name'])}",
            f"From {_time(workspace['createdAt'])} to {_time(last['at'])}, over {counted(last['seq'], 'event')}.",
            "## The question",
            text(workspace["description"]) or "None was given.",
        ]
        for title, lines, if_empty in (
            ("What was agreed", self._agreed(), "Nothing yet."),
            ("What was ruled out", self._ruled_out(), "Nothing."),
            ("Conflicts, and how they ended", self._conflicts(), "None has ended."),
            ("Problems, and who did them", self._problems(), "None is finished."),
            ("What people were asked", self._answers(), None),
            ("What is still open", self._open(), "Nothing."),
        ):
            if body := "\n".join(lines) or if_empty:
                blocks += [f"## {title}", body]
        return "\n\n".join(blocks) + "\n"

    def _agreed(self) -> Iterator[str]:
        merged = {
            each["mergeThoughtNumber"]: each for each in self._outcome.proposals if each["status"] == "merged"
        }
        unmarked = dict(merged)
        for marker in self._outcome.markers:
            yield f"- **{text(marker['name'])}**{_detail(marker['description'])}"
            if marker.get("fallen"):
                yield "  - **A claim behind this no longer stands.**"
            if marker.get("contested"):
                yield "  - **This is disputed.**"
            yield f"  - Agreed by {', '.join(map(self._name, marker['agreedBy']))} on {_time(marker['createdAt'])}."
            thought = self._history.thoughts.get(marker.get("thoughtHash") or "")
            if thought and thought.chain == MAIN and thought.number in merged:
                unmarked.pop(thought.number, None)
                proposal = merged[thought.number]
                yield f"  - It comes from the proposal “{text(proposal['title'])}”{_detail(proposal['description'])}"
                yield from self._behind(proposal, thought)
            elif thought:
                yield from self._supporting(self._claims_of(thought)) or [
                    f"  - It rests on: {text(thought.text)}"
                ]
        on_main = {each.number: each for each in self._history.thoughts.values() if each.chain == MAIN}
        for number, proposal in unmarked.items():
            yield f"- **{text(proposal['title'])}**{_detail(proposal['description'])}"
            yield from self._behind(proposal, on_main[number])

    def _behind(self, proposal: Fields, merge: Thought) -> Iterator[str]:
        """A merged proposal's reviews, and the claims on the part of its branch that was approved."""
        yield f"  - Proposed by {self._name(proposal['createdBy'])}, and merged on {_time(proposal['updatedAt'])}."
        yield from self._reviews(proposal)
        if override := proposal.get("override"):
            yield f"  - **Merged over an objection**{_detail(override)}"
        head = self._history.thoughts.get(merge.merged_hash or "")
        approved = (
            [each for each in self._claims_on.get(head.chain, ()) if each["seq"] <= head.seq] if head else []
        )
        yield from self._supporting(approved + self._claims_of(merge))

    def _reviews(self, proposal: Fields) -> Iterator[str]:
        for review in self._history.reviews.get(proposal["id"], ()):
            yield f"  - {self._name(review['reviewerId'])} {_REVIEWS[review['verdict']]}{_detail(review['reasoning'])}"

    def _claims_of(self, thought: Thought) -> list[Fields]:
        return [each for each in self._claims_on.get(thought.chain, ()) if each["seq"] == thought.seq]

    def _supporting(self, claims: list[Fields]) -> list[str]:
        return (
            ["  - The claims behind it:", *(f"    - {self._claim(each)}" for each in claims)]
            if claims
            else []
        )

    def _ruled_out(self) -> Iterator[str]:
        return self._with_reasons(
            each for each in self._outcome.claims if each["status"] not in ("live", "undermined")
        )

    def _with_reasons(self, claims: Iterable[Fields]) -> Iterator[str]:
        for claim in claims:
            yield f"- {self._claim(claim)}"
            if reason := self._history.reasons.get(claim["claimId"]):
                yield f"  - Why: {text(reason)}"
            place = place_of(claim)
            if claim["status"] == "superseded" and place and (revision := self._history.revisions.get(place)):
                yield f"  - Revised to: {text(revision)}"
            for each in self._opponents.get(claim["claimId"], ()):
                yield f"  - Against it: {self._claim(each)}"

    def _conflicts(self) -> Iterator[str]:
        for conflict in self._outcome.conflicts:
            if conflict["status"] != "open":
                ending = _ENDINGS.get(conflict.get("verdict", ""), "Settled")
                ending = ending.format(who=self._name(conflict.get("settledBy")))
                yield f"- {ending}, on {_time(conflict['settledAt'])}{_detail(conflict.get('resolution'))}"
                yield from self._sides(conflict)

    def _sides(self, conflict: Fields) -> Iterator[str]:
        yield from (f"  - {self._claim(each)}" for each in conflict["claims"])
        if (unlisted := conflict["claimCount"] - len(conflict["claims"])) > 0:
            yield f"  - And {counted(unlisted, 'more claim')}."

    def _problems(self) -> Iterator[str]:
        for problem in self._outcome.problems:
            if problem["status"] in _FINISHED:
                who = self._name(problem.get("assignedTo") or self._history.finishers.get(problem["id"]))
                yield f"- **{text(problem['title'])}** ({who}, {problem['status']}){_detail(problem.get('resolution'))}"

    def _answers(self) -> Iterator[str]:
        for question in self._outcome.answered:
            yield f"- {self._name(question['askedBy'])} asked{_detail(question['question'])}"
            yield f"  - {self._name(question.get('answeredBy'))} answered{_detail(question['answer'])}"

    def _open(self) -> Iterator[str]:
        outcome = self._outcome
        needs = {(each["kind"], each["id"]): each for each in outcome.attention}
        for item in outcome.attention:
            who = text(" and ".join(item["handles"]))
            if item["kind"] == "question":
                yield f"- A question from {who} has no answer{_detail(item['text'])}"
            elif item["kind"] == "clash":
                yield f"- The edits of {who} do not merge{_detail(item['text'])}"
        for conflict in outcome.conflicts:
            if conflict["status"] == "open":
                yield f"- A{' possible' * (conflict['certainty'] == 'advisory')} conflict is not settled:"
                yield from self._sides(conflict)
        for proposal in outcome.proposals:
            if proposal["status"] in ("open", "reviewing"):
                status = needs.get(("proposal", proposal["id"]), {}).get("status", "")
                waits = _WAITS.get(status, "waits for its author to meet an objection")
                yield f"- The proposal **{text(proposal['title'])}**, by {self._name(proposal['createdBy'])}, {waits}."
                yield from self._reviews(proposal)
        for problem in outcome.problems:
            if problem["status"] not in _FINISHED:
                owner = problem.get("assignedTo")
                held = f"is with {self._name(owner)}" if owner else "has no owner"
                silent = ", who has gone silent" * (("lease", problem["id"]) in needs)
                yield f"- The problem **{text(problem['title'])}** {held}{silent}."
        yield from self._with_reasons(each for each in outcome.claims if each["status"] == "undermined")

    def _claim(self, claim: Fields) -> str:
        status = claim["status"]
        if status == "live":
            status = "disputed" if claim["claimId"] in self._disputed else ""
        words = assertion(claim | {"assertion": self._assertions.get(claim["claimId"])})
        if negated := _NEGATION.fullmatch(words):
            words = f"Not true: {negated[1]}"
        because = f", because {text(claim['reason'])}" if claim.get("reason") else ""
        author = text(claim.get("author") or "") or self._name(claim.get("agentId"))
        return f"{f'**{status.capitalize()}:** ' * bool(status)}“{text(words)}”{because} ({author})"

    def _name(self, agent_id: str | None) -> str:
        return text(self._history.names.get(agent_id or "") or agent_id or ANONYMOUS)


def _detail(words: str | None) -> str:
    """Ends a line, with an agent's words if there are any."""
    return f": {written}" if (written := text(words or "")) else "."


def _time(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp):%Y-%m-%d %H:%M} UTC"
