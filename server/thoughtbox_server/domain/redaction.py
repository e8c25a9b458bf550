"""Redaction: who may start one, and which texts it erases from stored events and results."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import Forbidden, InvalidArgs, PreconditionFailed
from thoughtbox_protocol.operations.data import Redact, Redacted
from thoughtbox_protocol.records import Proposal
from thoughtbox_reasoning.text import REDACTED
from thoughtbox_server.domain.claim_checks import emit_changes
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State

Fields = dict[str, Any]
# A text where it stands: the id of its record, the name of its field, and its value.
Text = tuple[str | None, str, str]

# The fields in which each type of event can bring new free text.
_NEW_TEXT = {
    "thought_added": ("thought",),
    "message_posted": ("content",),
    "workspace_created": ("description",),
    "problem_created": ("title", "description"),
    "problem_updated": ("title", "description", "resolution", "content"),
    "problem_status_changed": ("title", "description", "resolution", "content"),
    "proposal_created": ("title", "description"),
    "proposal_reviewed": ("reasoning",),
    "proposal_merged": ("override",),
    "consensus_marked": ("name", "description"),
    "question_asked": ("question",),
    "question_answered": ("answer",),
    "conflict_detected": ("reason",),
    "conflict_resolved": ("resolution",),
    "claim_status_changed": ("reason",),
}
_IDS = ("id", "questionId", "conflictId", "claimId")
# One reason, given once, is recorded by each claim and conflict that its write moves.
_CLAIM_EVENTS = ("conflict_resolved", "claim_status_changed")


def redact(state: State, call: Call, args: Redact) -> Decision[Redacted]:
    """Retract the event's claims and start the redaction. `engine/redaction.py` then rewrites the store."""
    target, ledger = call.stored_events[args.seq], state.claims.ledger
    if target.principal != call.actor.principal and not call.coordinates(state):
        raise Forbidden(
            "Only its author, the coordinator or the admin may redact an event.",
            f"Ask {state.members.label(state.members.coordinator_id)}, with post_message.",
        )
    if target.type not in _NEW_TEXT:
        raise InvalidArgs(
            f"The event {args.seq} is a {target.type}, which brings no free text.",
            "Pass the seq at which the text was first written. search gives it.",
            argument="seq",
        )
    if args.seq in state.redacted_seqs:
        raise PreconditionFailed(f"The event {args.seq} is redacted already.", "Nothing more is needed.")

    redaction = events.Redaction(seq=args.seq, reason=args.reason)
    seqs = [args.seq]
    if merged := merge_of(state, target):
        proposal, merge_seq = merged
        redaction.merge_seq, redaction.problem_id = merge_seq, proposal.problem_id
        # With no message of its own, the merge repeats the title, and so has the title's claims.
        merge = call.stored_events.get(merge_seq)
        if isinstance(merge, events.ThoughtAdded) and merge.data.thought == proposal.title:
            seqs.append(merge_seq)
    retracted = []
    for seq in dict.fromkeys(seqs):
        onwards = (claim for _, claim in ledger.numbered_claims(after_seq=seq - 1))
        for claim in list(takewhile(lambda each: each.source.seq == seq, onwards)):  # noqa: B023
            if ledger.status(claim.claim_id) in ("live", "undermined"):
                retracted.append(claim.claim_id)
                yield from emit_changes(
                    state, call, ledger.retract(claim.claim_id, "it was redacted", call.new_id)
                )
    yield events.RedactionStarted(redaction)
    return Redacted(retracted=retracted)


def finish_redaction(state: State, started_seq: int) -> Decision[None]:
    """Another node may have finished it first."""
    if state.redacting and state.redacting.seq == started_seq:
        yield events.RedactionFinished(state.redacting.data)


def merge_of(state: State, target: events.Event) -> tuple[Proposal, int] | None:
    """The merged proposal that an event created or is the merge of, and the seq of that merge's thought."""
    for proposal in state.proposals.catalog.tagged("merged"):
        merge_seq = state.thoughts.main.by_number[proposal.merge_thought_number or 0].seq
        if target.seq == merge_seq or (
            isinstance(target, events.ProposalCreated) and target.data.id == proposal.id
        ):
            return proposal, merge_seq
    return None


class Eraser:
    """Erases one event's texts from a log's events, given in order as JSON, and then from its stored results.

    A text is followed only where the server copies it. The same words in another agent's own write stay.
    Erasing what has been erased already changes nothing, so an interrupted redaction can be run again.
    """

    def __init__(self, redaction: events.Redaction, target: Fields) -> None:
        self._redaction = redaction
        self._target = target
        self._record_id = _id_of(target["data"])
        self._texts = {
            each for each in _texts_in(target["data"]) if each[1] in _NEW_TEXT.get(target["type"], ())
        }
        if target["type"] == "conflict_detected":
            self._texts = {each for each in self._texts if each[0] == self._record_id}
        self._earlier_texts: set[Text] = set()
        self._claim_ids: set[str] = set()
        self._refutation_ids: set[str] = set()
        self._conflict_ids: set[str] = set()
        self._last_seq_of_write = redaction.seq

    @property
    def has_found_text(self) -> bool:
        return bool(self._texts)

    def erase_event(self, event: Fields) -> None:
        seq, data, target = event["seq"], event["data"], self._target
        is_same_write = all(event.get(name) == target.get(name) for name in ("mark", "at", "agentId"))
        if is_same_write:
            self._last_seq_of_write = seq
            if target["type"] in _CLAIM_EVENTS and event["type"] in _CLAIM_EVENTS:
                self._follow(data, _NEW_TEXT[event["type"]])
        if seq < target["seq"] and not is_same_write:
            # Each event of a problem repeats its whole record, and only what this one changed is its own.
            if event["type"].startswith(("problem_", "proposal_")) and _id_of(data) == self._record_id:
                self._earlier_texts = set(_texts_in(data))
            return
        if seq == target["seq"]:
            self._texts -= self._earlier_texts
        if seq == self._redaction.merge_seq:
            self._follow(data, ("thought",))
        elif self._redaction.problem_id and _id_of(data) == self._redaction.problem_id:
            self._follow(data, ("resolution",))

        if event["type"] in ("thought_added", "message_posted"):
            self._erase_written(data, is_erased=seq == target["seq"] or self._is_erased_merge(seq, data))
        elif seq >= target["seq"] or event["type"] in _CLAIM_EVENTS:
            self._erase_copies(data)

    def erase_result(self, result: Fields) -> None:
        """A warning may quote a caller's text in any form, so those of an affected write are dropped."""
        if result.get("seq", 0) < self._redaction.seq:
            return
        is_affected = self._erase_copies(result) or result["seq"] <= self._last_seq_of_write
        if is_affected or any(each in str(result.get("warnings")) for each in self._claim_ids):
            result.pop("warnings", None)

    def _follow(self, record: Fields, names: tuple[str, ...]) -> None:
        """Erase these fields of another record too, where they hold a text that is being erased."""
        values = {value for _, _, value in self._texts}
        self._texts |= {(_id_of(record), name, record[name]) for name in names if record.get(name) in values}

    def _is_erased_merge(self, seq: int, thought: Fields) -> bool:
        return seq == self._redaction.merge_seq and (None, "thought", thought["thought"]) in self._texts

    def _erase_written(self, written: Fields, *, is_erased: bool) -> None:
        if is_erased:
            written["thought" if "thought" in written else "content"] = REDACTED
            self._claim_ids.update(claim["claimId"] for claim in written["claims"])
        for claim in written["claims"]:
            if is_erased:
                _blank(claim, "text", "reason")
            elif claim.get("target") in self._claim_ids:
                self._refutation_ids.add(claim["claimId"])

    def _erase_copies(self, value: Any) -> bool:
        """Returns whether there was one."""
        if isinstance(value, list):
            return sum(map(self._erase_copies, value)) > 0
        if not isinstance(value, dict):
            return False
        record_id = _id_of(value)
        names = [
            name
            for name, text in value.items()
            if isinstance(text, str) and (record_id, name, text) in self._texts
        ]
        if "conflictId" in value and "explanation" in value:
            names += self._quoting_fields(value, has_own_text="reason" in names)
        elif record_id in self._claim_ids and "text" in value:
            names += ["text", "reason", "assertion"]
        elif record_id in self._refutation_ids:
            names += ["assertion"]
        _blank(value, *names)
        return self._erase_copies(list(value.values())) or bool(names)

    def _quoting_fields(self, conflict: Fields, *, has_own_text: bool) -> list[str]:
        """An explanation quotes the claims and a flag's reason, and that reason may quote the claims."""
        ids = {*(claim["claimId"] for claim in conflict["claims"]), *conflict.get("openedBy", ())}
        if not self._claim_ids.isdisjoint(ids):
            self._conflict_ids.add(conflict["conflictId"])
        if conflict["conflictId"] not in self._conflict_ids:
            return ["explanation"] * has_own_text
        kept = {claim["text"] for claim in conflict["claims"] if claim["claimId"] not in self._claim_ids}
        return [
            "explanation",
            "reason",
            *(name for name in ("claimA", "claimB") if conflict[name] not in kept),
        ]


def _id_of(record: Fields) -> str | None:
    return next((record[name] for name in _IDS if name in record), None)


def _texts_in(value: Any) -> Iterator[Text]:
    if isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            if isinstance(item, str) and item:
                yield _id_of(value), name, item
            else:
                yield from _texts_in(item)


def _blank(record: Fields, *names: str) -> None:
    record.update((name, REDACTED) for name in names if record.get(name))
