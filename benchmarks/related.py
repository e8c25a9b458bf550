"""How often `related` shows the claim that a new one contradicts, and how often it shows strays.

One agent's halves of all the pairs are live, among other findings. A second agent then writes the other halves.
"""

import argparse
import itertools
import json
import random
from pathlib import Path

from thoughtbox_reasoning import detect_conflicts
from thoughtbox_reasoning.ledger import Ledger, Source

DATA = Path(__file__).with_name("data")
SETS = ("independent_fresh", "independent", "independent_reworded")
PROBED_LIBRARIES = ("pandas", "pillow")

_new_id = map(str, itertools.count()).__next__


def rows(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text("utf-8").splitlines()]


def draft(ledger, agent, text):
    return ledger.draft(f"CLAIM: {text}", Source(_new_id(), agent), _new_id)


def record(ledger, agent, text):
    ledger.add(claims := draft(ledger, agent, text))
    return claims


def shown(ledger, text):
    """What a write of `text` would show. The claim is not kept, so that one probe cannot draw another."""
    return [other for claim in draft(ledger, "second", text) for other in ledger.related(claim)]


def other_findings():
    """About other libraries. The other sets' first halves come first, as the likeliest to be mistaken for the pairs."""
    halves = [each["a"] for name in SETS for each in rows(name)]
    return [*halves, *(each["text"] for each in rows("findings") if each["kind"] not in PROBED_LIBRARIES)]


def share(label, hits):
    hits = list(hits)
    print(f"  {label:<58}{sum(hits):4} of {len(hits):<4} {sum(hits) / len(hits):.3f}")


def measure(name, errors):
    pairs, ledger = rows(name), Ledger()
    texts = list(dict.fromkeys([*(each["a"] for each in pairs), *other_findings()]))
    random.Random(0).shuffle(texts)
    ids = {text: {claim.claim_id for claim in record(ledger, "first", text)} for text in texts}
    contradictions = [each for each in pairs if each["contradiction"]]
    print(f"{name}, among {len(texts):,} live claims")
    share(
        "found by the rules",
        (detect_conflicts(each["a"], each["b"]).has_conflicts for each in contradictions),
    )
    missed = [
        each for each in contradictions if not ids[each["a"]] & {c.claim_id for c in shown(ledger, each["b"])}
    ]
    share("the contradicted claim is in related", (each not in missed for each in contradictions))
    counts = [len(shown(ledger, each["b"])) for each in pairs]
    print(f"  claims shown for each written: {sum(counts) / len(counts):.2f}")
    unrelated = [each["a"].replace("CLAIM:", "") for each in rows("fresh_pairs")]
    share("claims about operations that draw anything", (bool(shown(ledger, text)) for text in unrelated))
    strangers = [each["text"] for each in rows("findings") if each["kind"] in PROBED_LIBRARIES]
    share(
        "findings on libraries nobody audited that draw anything", (bool(shown(ledger, t)) for t in strangers)
    )
    for each in missed if errors else ():
        print(f"    {each['a']}\n    {each['b']}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SETS)
    parser.add_argument("--errors", action="store_true", help="print the pairs that were missed")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else SETS:
        measure(name, arguments.errors)
