"""`thoughtbox check`."""

import argparse
import asyncio
import os

from thoughtbox_cli import exit_codes
from thoughtbox_cli.checking.claims import FileClaim, read_claims
from thoughtbox_cli.checking.comparison import Comparison, FileConflict, SetAside
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.files import STANDARD_INPUT, label, read_text
from thoughtbox_cli.judge_flags import endpoint_of
from thoughtbox_cli.terminal import counted, indented, inline, print_json, tell
from thoughtbox_reasoning import Conflict
from thoughtbox_reasoning.semantic import CannotLoad, Choice, load_judge

_UNMARKED_CAVEAT = "A sentence read out of its context may not be a claim: treat what rests on one as a lead."


def run(arguments: argparse.Namespace) -> int:
    endpoint = endpoint_of(arguments, semantic=bool(arguments.semantic or arguments.model))
    by_file, skipped = _read(arguments.files, unmarked=arguments.unmarked)
    sayings = [saying for each in by_file.values() for saying in each]
    comparison = Comparison(sayings)
    if sayings and (arguments.semantic or arguments.model):
        try:
            comparison.consult(load_judge(Choice.of(arguments.model, arguments.embedder)))
        except CannotLoad as error:
            raise Failure(error) from None
    failure = asyncio.run(comparison.ask(endpoint)) if endpoint else None
    clashes, set_aside = comparison.clashes(), comparison.set_aside()
    advice = "" if arguments.unmarked else " Mark claims with CLAIM:, or try --unmarked."
    for file in (file for file, found in by_file.items() if not found):
        tell(f"{file} holds no claim, so nothing in it was checked.{advice}")
    if arguments.json:
        print_json(_as_json(by_file, clashes, set_aside) | {"skipped": skipped})
    elif sayings:
        _show(by_file, clashes, set_aside)
    if failure:
        raise Failure(f"The judge did not check every claim: {failure}.")
    if clashes or skipped:
        return exit_codes.FOUND
    return exit_codes.OK if sayings else exit_codes.NOTHING_TO_CHECK


def _read(paths: list[str], *, unmarked: bool) -> tuple[dict[str, list[FileClaim]], list[dict[str, object]]]:
    by_file: dict[str, list[FileClaim]] = {}
    skipped: list[dict[str, object]] = []
    for path in _each_once(paths):
        file = label(path)
        by_file[file], bad_lines = read_claims(
            file, read_text(path, keep_damaged_json=True), unmarked=unmarked
        )
        for line, why in bad_lines:
            tell(f"{file}:{line} {why}. That line was skipped.")
            skipped.append({"file": file, "line": line, "why": why})
    return by_file, skipped


def _each_once(paths: list[str]) -> list[str]:
    """A file that is named twice would be two authors, and argue with itself."""
    first_names: dict[str, str] = {}
    for path in paths:
        first_names.setdefault(path if path == STANDARD_INPUT else os.path.realpath(path), path)
    return list(first_names.values())


def _certainty(clash: FileConflict) -> str:
    if not any(each.is_unmarked for each in clash.sayings):
        return clash.conflict.certainty
    return "advisory"


def _show(
    by_file: dict[str, list[FileClaim]], clashes: list[FileConflict], set_aside: list[SetAside]
) -> None:
    for number, clash in enumerate(clashes, 1):
        print(inline(f"CONFLICT {number}: {clash.conflict.type}, {_certainty(clash)}", "red"))
        for saying in clash.sayings:
            print(" ", _line(saying))
        if (unlisted := clash.conflict.claim_count - len(clash.conflict.claims)) > 0:
            print(f"  and {counted(unlisted, 'more claim')}")
        print(indented(clash.conflict.explanation, 2, "dim"), end="\n\n")
    for each in set_aside:
        print(_line(each.saying), inline(f"({each.status}: {each.reason})", "yellow"))
    sayings = [saying for each in by_file.values() for saying in each]
    unmarked = sum(each.is_unmarked for each in sayings)
    read = counted(len(sayings) - unmarked, "claim")
    if unmarked:
        read += f" and {counted(unmarked, 'unmarked sentence')}"
    found = counted(len(clashes), "conflict") if clashes else "No conflict found"
    print(inline(f"{found} among {read} in {counted(len(by_file), 'file')}.", "red" if clashes else "green"))
    if any(each.is_unmarked for clash in clashes for each in clash.sayings):
        print(_UNMARKED_CAVEAT)


def _line(saying: FileClaim) -> str:
    speaker = f"[{saying.speaker}] " if saying.speaker else ""
    marker = {"refutation": "REFUTE: ", "premise": "PREMISE: "}.get(saying.statement.kind, "")
    reason = f" because {saying.statement.reason}" if saying.statement.causal else ""
    note = " (unmarked)" if saying.is_unmarked else ""
    text = f"{speaker}{marker}{saying.statement.text}{reason}"
    return f"{inline(saying.place, 'cyan')}: {inline(text)}{inline(note, 'dim')}"


def _as_json(
    by_file: dict[str, list[FileClaim]], clashes: list[FileConflict], set_aside: list[SetAside]
) -> dict[str, object]:
    return {
        "files": [{"file": file, "claimCount": len(sayings)} for file, sayings in by_file.items()],
        "conflicts": [
            {
                "type": clash.conflict.type,
                "certainty": _certainty(clash),
                "explanation": clash.conflict.explanation,
                "claimCount": clash.conflict.claim_count,
                "claims": list(map(_fields, clash.sayings)),
            }
            | _verdict(clash.conflict)
            for clash in clashes
        ],
        "setAside": [
            _fields(each.saying) | {"status": each.status, "why": each.reason} for each in set_aside
        ],
    }


def _verdict(conflict: Conflict) -> dict[str, object]:
    fields = {"score": conflict.score, "model": conflict.model, "reason": conflict.reason}
    return {name: value for name, value in fields.items() if value is not None}


def _fields(saying: FileClaim) -> dict[str, object]:
    statement = saying.statement
    optional = {"reason": statement.reason, "speaker": saying.speaker, "unmarked": saying.is_unmarked}
    fields = {"file": saying.file, "line": saying.line, "kind": statement.kind, "text": statement.text}
    return fields | {name: value for name, value in optional.items() if value}
