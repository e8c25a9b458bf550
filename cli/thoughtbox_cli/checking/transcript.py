"""What was said in a file, by whom and where. A JSON transcript may have any shape."""

import json
import json.scanner
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from thoughtbox_cli.checking import authorship
from thoughtbox_cli.failure import Failure
from thoughtbox_reasoning.markers import may_assert
from thoughtbox_reasoning.thoughts import MAIN

_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_JSON_SUFFIXES = (".json", *_JSON_LINES_SUFFIXES)
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|"(\\.|[^"\\])*"\s*(,|\]\s*\Z)))')
_NEXT_VALUE = re.compile(r"\S")
_WHOLE_LINE_RECORD = re.compile(r"^\{.*\}[ \t]*\n\s*\{", re.MULTILINE)
_UNDECODED = re.compile("[\udc80-\udcff]")

# Names of fields are compared in lower case, without separators.
_SPEAKER_FIELDS = ("agentname", "agent", "author", "speaker", "sender", "from", "agentid")
_CLAIM_FIELDS = {"claim", "claims"}
_OUTCOME_FIELDS = {"result", "output", "error", "description"}
_PROSE_FIELDS = {
    "",
    "thought",
    "thoughts",
    "text",
    "content",
    "message",
    "messages",
    "parts",
    "body",
    "thinking",
}


@dataclass(frozen=True)
class Passage:
    """A whole file of text, or one JSON string, which `is_one_line` of its file whatever breaks it holds."""

    text: str = ""
    line: int = 1
    is_one_line: bool = False
    is_prose: bool = True
    is_claim: bool = False
    speaker: str | None = None
    branch: str | None = None
    step: int | None = None
    revises: int | None = None
    scope: str | None = None
    is_thought: bool = False
    fork: int = 0
    record_id: str | None = None
    is_argument: bool = False
    operation: str | None = None


class SkippedLine(NamedTuple):
    line: int
    why: str


class _Placed(str):
    """A JSON string that knows its offset in the file."""

    offset: int


def read_passages(name: str, text: str) -> tuple[list[Passage], list[SkippedLine]]:
    if not (name.lower().endswith(_JSON_SUFFIXES) or _JSON_START.match(text)):
        return [Passage(authorship.agent_turns(text))], []
    line_ends = [found.start() for found in re.finditer("\n", text)]
    records, skipped = _records(name, text)
    try:
        placings = dict(_placings([record for _, record in records]))
        if any(authorship.is_host_record(record) for _, record in records):
            records = [each for each in records if authorship.is_agent_record(each[1])]
        passages = [
            replace(passage, line=bisect_left(line_ends, start + offset) + 1)
            for start, record in records
            for offset, passage in _walk(record, "", Passage(is_one_line=True))
        ]
    except RecursionError:
        raise Failure(f"{name} holds JSON that is too deep.", code="unreadable") from None
    placed = (replace(each, **placings.get(each.record_id or "", {})) for each in _each_once(passages))
    return _unrevised(placed), skipped


def _records(name: str, text: str) -> tuple[list[tuple[int, object]], list[SkippedLine]]:
    """The file's values, each with the offset that its strings' offsets count from."""
    whole = _parsed(text)
    if not isinstance(whole, SkippedLine):
        return [(0, value) for value in whole], []
    records: list[tuple[int, object]] = []
    skipped, start = [], 0
    if name.lower().endswith(_JSON_LINES_SUFFIXES) or _WHOLE_LINE_RECORD.search(text):
        for number, line in enumerate(text.split("\n"), 1):
            values = _parsed(line)
            if isinstance(values, SkippedLine):
                skipped.append(values._replace(line=number))
            else:
                records += [(start, value) for value in values]
            start += len(line) + 1
    if not any(isinstance(record, dict) for _, record in records):
        raise Failure(f"{name}:{whole.line} {whole.why}. Mend or remove that line.", code="unreadable")
    return records, skipped


def _parsed(text: str) -> list[object] | SkippedLine:
    if damage := _UNDECODED.search(text):
        return SkippedLine(text.count("\n", 0, damage.start()) + 1, "is not UTF-8")
    try:
        return list(_values(text))
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        return SkippedLine(error.lineno, f"is not valid JSON: {cause}")
    except (RecursionError, ValueError):
        return SkippedLine(1, "holds JSON that is too deep, or a number too long")


def _each_once(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Gemini CLI writes a message again as it grows, and Codex writes each as an item and as an event."""
    seen: set[Passage] = set()
    previous = None
    for passage in passages:
        if not (passage.is_claim or passage.is_prose or may_assert(passage.text)):
            continue
        words = replace(passage, line=0, record_id=None, operation=None)
        identified = replace(words, record_id=passage.record_id)
        if words != previous and identified not in seen:
            yield passage
        if passage.record_id:
            seen.add(identified)
        previous = words


def _placings(value: object, call_id: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The number and the branch that the server's reply gave each call's thought."""
    if isinstance(value, list):
        for item in value:
            yield from _placings(item, call_id)
    elif isinstance(value, dict):
        call_id = _scalar(value, "tool_use_id", "tool_call_id", "call_id", "id") or call_id
        if call_id and "thoughtRef" in value and (step := _number(value, "thoughtNumber")):
            yield call_id, {"step": step, "branch": _scalar(value, "branchId")}
        else:
            yield from _placings(list(value.values()), call_id)
    elif isinstance(value, str) and "thoughtRef" in value:
        yield from _placings(_nested_object(value), call_id)


def _unrevised(passages: Iterable[Passage]) -> list[Passage]:
    """Thoughts are numbered and revised by the server's rules: only an earlier one, and only by its author."""
    kept: dict[int, Passage] = {}
    chains: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
    highest: dict[str | None, int] = {}
    for place, passage in enumerate(passages):
        kept[place] = passage
        if not passage.is_thought:
            continue
        chain, number = chains[passage.branch], passage.step
        revised = kept.get(chain.get(passage.revises or 0, -1))
        if revised and passage.revises and revised.speaker == passage.speaker:
            del kept[chain[passage.revises]]
        if number is None or number in chain:
            number = highest.get(passage.branch, passage.fork) + 1
        chain[number], highest[passage.branch] = place, max(number, highest.get(passage.branch, 0))
        kept[place] = replace(passage, step=number)
    return list(kept.values())


def _values(text: str) -> Iterator[object]:
    """One value after another, which reads JSON and JSON Lines alike."""
    decoder: Any = json.JSONDecoder()
    read_string = decoder.parse_string

    def read_placed(source: str, start: int, strict: bool) -> tuple[_Placed, int]:
        string, end = read_string(source, start, strict)
        placed = _Placed(string)
        placed.offset = start
        return placed, end

    # Only the scanner that is written in Python calls back for each string.
    decoder.parse_string = read_placed
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    position = 0
    while start := _NEXT_VALUE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        yield value


def _walk(value: object, field: str, around: Passage, offset: int = 0) -> Iterator[tuple[int, Passage]]:
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, field, around, offset)
    elif isinstance(value, dict):
        fields = {authorship.plain_name(name): inner for name, inner in value.items()}
        if not authorship.is_shown(fields, is_named=bool(_scalar(fields, "name", *_SPEAKER_FIELDS))):
            around = replace(_described(around, fields), is_claim=field in _CLAIM_FIELDS)
            is_call = authorship.is_tool_call(fields)
            for name, inner in fields.items():
                if name in authorship.ARGUMENT_FIELDS:
                    yield from _walk(inner, name, replace(around, is_argument=True), offset)
                elif name not in authorship.SHOWN_FIELDS and not (is_call and name in _OUTCOME_FIELDS):
                    yield from _walk(inner, name, around, offset)
    elif isinstance(value, str):
        offset = getattr(value, "offset", offset)
        is_claim = field in _CLAIM_FIELDS or (around.is_claim and field == "text")
        if field in authorship.ARGUMENT_FIELDS and (nested := _nested_object(value)):
            yield from _walk(nested, field, around, offset)
        elif not around.is_argument or authorship.is_said_to_tool(
            "claim" if is_claim else field, around.operation
        ):
            is_prose = field in _PROSE_FIELDS
            is_thought = field == "thought" or (is_prose and bool(around.step or around.revises))
            text = str(value)
            yield (
                offset,
                replace(around, text=text, is_prose=is_prose, is_claim=is_claim, is_thought=is_thought),
            )


def _described(around: Passage, fields: dict[str, Any]) -> Passage:
    speaker = _scalar(fields, *_SPEAKER_FIELDS)
    if role := _scalar(fields, "role"):
        # The assistant is whoever the file is of, and goes by the file's name.
        is_own = role in ("assistant", "model")
        speaker = speaker or _scalar(fields, "name") or around.speaker or (None if is_own else role)
    is_revision = str(fields.get("isrevision")).lower() != "false"
    branch = _scalar(fields, "branchid") or around.branch
    return replace(
        around,
        speaker=speaker or around.speaker,
        branch=None if branch == MAIN else branch,
        scope=_scalar(fields, "scope") or around.scope,
        step=_number(fields, "thoughtnumber") or around.step,
        revises=(_number(fields, "revisesthought") or around.revises) if is_revision else None,
        fork=_number(fields, "branchfromthought") or around.fork,
        record_id=_scalar(fields, "callid", "id") or around.record_id,
        is_argument=around.is_argument and not role,
        operation=_scalar(fields, "operation") or around.operation,
    )


def _number(fields: dict[str, Any], name: str) -> int | None:
    digits = _scalar(fields, name) or ""
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def _scalar(fields: dict[str, Any], *names: str) -> str | None:
    values = (fields.get(name) for name in names)
    return next((str(each) for each in values if isinstance(each, str | int) and each != ""), None)


def _nested_object(text: str) -> object:
    try:
        return json.loads(text) if text.lstrip().startswith("{") else None
    except (RecursionError, ValueError):
        return None
