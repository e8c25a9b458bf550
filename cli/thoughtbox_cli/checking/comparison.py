"""Judging files' claims together, with the engine that the server runs."""

from collections.abc import Iterable, Sequence
from contextlib import aclosing
from itertools import count
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from thoughtbox_cli.checking.claims import FileClaim
from thoughtbox_reasoning import Conflict
from thoughtbox_reasoning.ledger import ClaimStatusChanged, Ledger, Source, SuspectedConflict

if TYPE_CHECKING:
    from thoughtbox_reasoning.semantic import Endpoint
    from thoughtbox_reasoning.semantic.judge import Judge

MAX_JUDGE_FAILURES = 5


class FileConflict(NamedTuple):
    conflict: Conflict
    sayings: list[FileClaim]


class SetAside(NamedTuple):
    """A claim that did not take part in full, so that finding no conflict with it proves nothing."""

    saying: FileClaim
    status: str
    reason: str


class Comparison:
    """Each speaker in each file is an author. All share one ledger, since a conflict may need many files."""

    def __init__(self, sayings: Sequence[FileClaim]) -> None:
        self._ledger = Ledger()
        self._new_id = map(str, count(1)).__next__
        self._sayings: dict[str, FileClaim] = {}
        self._reasons: dict[str, str] = {}
        self._unjudged: set[str] = set()
        # A refutation may point into a file that comes later, so one that finds nothing gets a second try.
        waiting = [each for each in sayings if not self._enter(each)]
        self._unaimed = [each for each in waiting if not self._enter(each)]

    def consult(self, judge: "Judge") -> None:
        """Add the conflicts that a model finds."""
        suspicions = judge.review(self._ledger.group_changes(0, self._ledger.group_change_count))
        self._advise(suspicions, judge.model_name)

    async def ask(self, endpoint: "Endpoint") -> str | None:
        """Add the conflicts that a language model finds. If it stops answering, say why."""
        from thoughtbox_reasoning.semantic.llm import JudgeFailed, LlmJudge
        from thoughtbox_reasoning.semantic.prompt import batches

        ledger, failure = self._ledger, None
        async with aclosing(LlmJudge(endpoint, max_failures=MAX_JUDGE_FAILURES)) as judge:
            for _, pairs in batches(ledger, ledger.group_changes(0, ledger.group_change_count)):
                if failure is None:
                    try:
                        suspicions, pairs = await judge.judge(pairs)
                        self._advise(suspicions, endpoint.model)
                    except JudgeFailed as error:
                        failure = str(error)
                self._unjudged.update(pair.challenger for pair in pairs)
        return failure

    def clashes(self) -> list[FileConflict]:
        return [
            FileConflict(
                conflict,
                [self._sayings[claim.claim_id] for claim in conflict.claims if claim.status == "live"],
            )
            for conflict in self._ledger.conflicts()
            if conflict.status == "open"
        ]

    def set_aside(self) -> list[SetAside]:
        found = [
            SetAside(each, "unchecked", "it points at no claim in these files") for each in self._unaimed
        ]
        for claim_id, saying in self._sayings.items():
            if (status := self._ledger.status(claim_id)) != "live":
                found.append(SetAside(saying, status, self._reasons[claim_id]))
            elif self._ledger.is_unchecked(claim_id):
                found.append(SetAside(saying, "unchecked", "its logic is too hard to settle"))
            elif claim_id in self._unjudged:
                found.append(SetAside(saying, "unchecked", "the judge gave no verdict on it"))
        return found

    def _advise(self, suspicions: Iterable[SuspectedConflict], model: str) -> None:
        for change in self._ledger.advise(suspicions, model, self._new_id):
            self._ledger.apply(change)

    def _enter(self, saying: FileClaim) -> bool:
        source = _source(saying, ref=self._new_id())
        (claim,) = self._ledger.draft_statements([saying.statement], source, self._new_id)
        if saying.statement.target and claim.target is None:
            return False
        self._sayings[claim.claim_id] = saying
        self._ledger.add([claim])
        for change in self._ledger.judge([claim], self._new_id):
            self._ledger.apply(change)
            if isinstance(change, ClaimStatusChanged):
                self._reasons[change.claim_id] = change.reason
        return True


def _source(saying: FileClaim, ref: str) -> Source:
    return Source(
        ref,
        agent_id=repr((saying.file, saying.speaker)),
        agent_name=saying.speaker or saying.file,
        handle=None if saying.speaker else PurePath(saying.file).stem,
        chain=repr((saying.file, saying.passage.branch)),
        step=saying.passage.step,
        scope=saying.passage.scope,
    )
