"""Precision and recall of the conflict engine, by kind of pair, and its answers on public data.

With --semantic, the model judges too, and each table has the rules alone beside both together.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path

from thoughtbox_reasoning import detect_conflicts, parse_claims
from thoughtbox_reasoning.claims import statements_in
from thoughtbox_reasoning.ledger import Ledger, Source
from thoughtbox_reasoning.semantic import Choice, load_judge

DATA = Path(__file__).parent / "data"
AGENTS = 8
SAMPLE_EVERY = 8

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_BULLET = re.compile(r"^\s*(?:[-*+•#]+|\d+[.)])\s+")


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def share(part, whole):
    return f"{part / whole:.3f}" if whole else "-"


def model_objects(judge, pair):
    ledger = ledger_of(pair[side] for side in "ab")
    return any(judge.review(ledger.group_changes(0, ledger.group_change_count)))


def score_pairs(path, judge=None, show_errors=False):
    """Returns the tallies over all kinds: the rules', and then with the model."""
    tallies = defaultdict(lambda: [Counter() for _ in range(2 if judge else 1)])
    for pair in rows(path):
        by_rules = detect_conflicts([pair["a"]], [pair["b"]]).has_conflicts
        alarm = by_rules or bool(judge and model_objects(judge, pair))
        for kind in (pair["kind"], "~all"):
            for tally, said in zip(tallies[kind], (by_rules, alarm), strict=False):
                tally[pair["contradiction"], said] += 1
        if show_errors and alarm != pair["contradiction"]:
            print(f"  {'false alarm' if alarm else 'missed'}: {pair['a']} / {pair['b']}")
    heads = f"{'found':>12}{'false alarms':>15}{'precision':>11}{'recall':>8}"
    print(f"{path.stem:<32}{heads}" + (f"  | with the model{heads}" if judge else ""))
    for kind, each in sorted(tallies.items()):
        print(f"  {kind.lstrip('~'):<30}" + f"{'  |':<18}".join(map(columns, each)))
    print()
    return tallies["~all"]


def columns(tally):
    found, false = tally[True, True], tally[False, True]
    contradictions, others = found + tally[True, False], false + tally[False, False]
    return (
        f"{f'{found}/{contradictions}':>12}{f'{false}/{others}':>15}"
        f"{share(found, found + false):>11}{share(found, contradictions):>8}"
    )


def score_sets(path, judge=None):
    """These are formulas, which no model is asked about."""
    sets, right = rows(path), 0
    for each in sets:
        report = detect_conflicts(each["claims"][::2], each["claims"][1::2])
        right += report.has_conflicts == each["contradiction"] and (
            report.has_conflicts or not report.unchecked
        )
    print(f"{path.stem}: {right} of {len(sets)} sets right")


def ledger_of(texts):
    """Post the texts to one workspace, by several agents in turn. With no marker, a text is one claim."""
    ledger, new_id = Ledger(), map(str, count(1)).__next__
    for step, text in enumerate(texts, 1):
        source = Source(f"#{step}", f"agent-{step % AGENTS}", chain=f"branch-{step}", step=step)
        claims = ledger.draft_statements(list(statements_in(text)), source, new_id)
        ledger.add(claims)
        for change in ledger.judge(claims, new_id):
            ledger.apply(change)
    return ledger


def score_thoughts(path, judge=None):
    thoughts = [row["text"] for row in rows(path)]
    alarms = list(ledger_of(text for text in thoughts if list(parse_claims(text))).conflicts())
    print(f"{path.stem}: {len(alarms)} alarms in {len(thoughts)} thoughts as they stand")
    ledger = ledger_of(f"CLAIM: {sentence}" for sentence in sentences_of(thoughts))
    claims, conflicts = len(list(ledger.claims())), list(ledger.conflicts())
    print(
        f"{path.stem}: {len(conflicts)} alarms in {claims:,} sentences posted as claims "
        f"({1000 * len(conflicts) / claims:.2f} per 1,000)"
    )
    for conflict in conflicts:
        print(f"  {conflict.type}: {conflict.claim_a} / {conflict.claim_b}")
    if judge:
        sample_with_model(path.stem, ledger, judge)


def sentences_of(thoughts):
    parts = (_BULLET.sub("", part).strip() for text in thoughts for part in _SENTENCE_END.split(text))
    return (part for part in parts if list(parse_claims(f"CLAIM: {part}")))


def sample_with_model(name, ledger, judge):
    """All the claims are live, but only every eighth is judged, against all before it, to save time."""
    from thoughtbox_reasoning.semantic.memory import Memory

    memory, changes = Memory(), ledger.group_changes(0, ledger.group_change_count)
    judge.learn(memory, changes, 0)
    sample = {claim.claim_id for claim in list(ledger.claims())[::SAMPLE_EVERY]}
    found = [
        suspicion
        for number, each in enumerate(changes)
        if each.key in sample
        for suspicion in judge.suspect(memory, each, number)
    ]
    print(
        f"{name}: the model adds {len(found)} alarms for {len(sample):,} of those claims "
        f"({1000 * len(found) / len(sample):.1f} per 1,000)"
    )
    for each in found:
        print(f"  {each.score:.2f}: {ledger.claim(each.rival).text} / {ledger.claim(each.challenger).text}")


PUBLIC = {
    "semantoneg": score_pairs,
    "breaking_nli": score_pairs,
    "satlib": score_sets,
    "pelletier": score_sets,
    "real_thoughts": score_thoughts,
}


def main(pairs, public, errors, semantic=None):
    judge = load_judge(Choice.of(semantic, None)) if semantic else None
    for path in pairs or sorted(DATA.glob("*pairs*.jsonl")):
        score_pairs(path, judge, errors)
    for name, score in PUBLIC.items() if public else ():
        if (path := public / f"{name}.jsonl").exists():
            score(path, judge)
        else:
            print(f"{name}: skipped, because there is no {path}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pairs", nargs="*", type=Path, help="files of pairs; by default those in benchmarks/data"
    )
    parser.add_argument("--public", type=Path, help=f"a folder with {', '.join(PUBLIC)} as .jsonl files")
    parser.add_argument("--errors", action="store_true", help="print each pair that is judged wrongly")
    parser.add_argument(
        "--semantic", nargs="?", const="default", metavar="MODEL", help="also ask an NLI model"
    )
    main(**vars(parser.parse_args()))
