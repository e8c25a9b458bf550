"""Recall, precision and tokens of a language model that answers the judge's own requests.

Each line of the data is a pair {a, b, contradiction}. One agent makes every `a` and another every `b`, in one
workspace, so each `b` is put to the judge with its nearest claims, whatever they are about. A conflict between
claims of different pairs counts as false.

    python -m benchmarks.judge [DATA] --judge URL --judge-model NAME
    python -m benchmarks.judge [DATA] --write FOLDER    # NNN.request.json, for a batch API
    python -m benchmarks.judge [DATA] --score FOLDER    # reads NNN.reply.txt: the text of each reply
"""

import argparse
import asyncio
import json
import random
from contextlib import aclosing
from itertools import count
from pathlib import Path

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.judge_flags import add_judge_flags, endpoint_of
from thoughtbox_reasoning.ledger import ConflictOpened, Ledger, Source
from thoughtbox_reasoning.semantic.llm import JudgeFailed, LlmJudge
from thoughtbox_reasoning.semantic.prompt import Pair, batches, request_for, suspicions_in, wording

DATA = Path(__file__).parent / "data" / "independent.jsonl"
CHARS_PER_TOKEN = 4


class Workspace:
    def __init__(self, rows):
        self.rows, self.ledger, self.row_of, self.by_rules = rows, Ledger(), {}, []
        new_id = map(str, count()).__next__
        for agent in "ab":
            # Shuffled, so that a request's pairs are not all on one subject.
            for number in random.Random(agent).sample(range(len(rows)), len(rows)):
                source = Source(new_id(), agent_id=agent, agent_name=agent)
                claims = self.ledger.draft(f"CLAIM: {rows[number][agent]}", source, new_id)
                self.row_of.update((claim.claim_id, number) for claim in claims)
                self.ledger.add(claims)
                for change in self.ledger.judge(claims, new_id):
                    self.ledger.apply(change)
                    if isinstance(change, ConflictOpened):
                        self.by_rules.append(change.claim_ids)
        changes = self.ledger.group_changes(0, self.ledger.group_change_count)
        self.batches = [pairs for _, pairs in batches(self.ledger, changes) if pairs]

    def is_contradiction(self, pair):
        number = self.row_of[pair.rival]
        return number == self.row_of[pair.challenger] and self.rows[number]["contradiction"]


async def ask(workspace, endpoint):
    suspicions, unanswered, used = [], 0, []
    async with aclosing(LlmJudge(endpoint, lambda tokens, _: used.append(tokens), max_failures=5)) as judge:
        for pairs in workspace.batches:
            found, skipped = await judge.judge(pairs)
            suspicions += found
            unanswered += len(skipped)
    return suspicions, unanswered, sum(used)


def write(workspace, folder, model):
    if any(folder.glob("*.request.json")):
        raise SystemExit(f"{folder} holds requests already. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for number, pairs in enumerate(workspace.batches, 1):
        request = json.dumps(request_for(pairs, model), ensure_ascii=False, indent=1)
        (folder / f"{number:03}.request.json").write_text(request, encoding="utf-8")
    print(f"Wrote {len(workspace.batches)} requests to {folder}. Put each reply's text in NNN.reply.txt.")


def read(workspace, folder):
    """The pairs come from the requests as written, so replies can be scored after retrieval has changed."""
    ids = {wording(workspace.ledger, claim): claim.claim_id for claim in workspace.ledger.claims()}
    workspace.batches, suspicions, unanswered, chars = [], [], 0, 0
    for request in sorted(folder.glob("*.request.json")):
        number, messages = request.name.partition(".")[0], json.loads(request.read_bytes())["messages"]
        asked = json.loads(messages[-1]["content"]).values()
        try:
            pairs = [Pair(ids[each["a"]], ids[each["b"]], **each) for each in asked]
        except KeyError:
            raise SystemExit(f"{request} was written from other data. Name that file.") from None
        workspace.batches.append(pairs)
        try:
            reply = (folder / f"{number}.reply.txt").read_text(encoding="utf-8-sig")
            suspicions += suspicions_in(reply, pairs)
        except (OSError, ValueError) as error:
            print(f"Request {number} has no verdicts: {error}")
            unanswered += len(pairs)
        else:
            chars += len(reply) + sum(len(message["content"]) for message in messages)
    print(f"Tokens are estimated, at {CHARS_PER_TOKEN} characters each.")
    return suspicions, unanswered, chars / CHARS_PER_TOKEN


def report(workspace, suspicions, unanswered, tokens, *, errors):
    rows, row_of = workspace.rows, workspace.row_of
    pairs = [pair for batch in workspace.batches for pair in batch]
    true = sum(row["contradiction"] for row in rows)
    right = list(filter(workspace.is_contradiction, suspicions))
    found = {row_of[each.rival] for each in right}
    shown = {row_of[pair.rival] for pair in pairs if workspace.is_contradiction(pair)}
    unrelated = sum(row_of[pair.rival] != row_of[pair.challenger] for pair in pairs)
    judged = len({pair.challenger for pair in pairs})
    print(
        f"{len(row_of)} claims, {true} contradictions; the rules opened {len(workspace.by_rules)} conflicts"
    )
    print(f"{len(pairs)} pairs in {len(workspace.batches)} requests: {len(shown)} contradictions, ", end="")
    print(f"{unrelated} on different points, {unanswered} unanswered")
    print(f"recall     {len(found) / max(true, 1):.3f}  ({len(found)} of {true})")
    print(f"precision  {len(right) / max(len(suspicions), 1):.3f}  ({len(right)} of {len(suspicions)})")
    print(f"tokens     {tokens / max(judged, 1):.0f} for each of the {judged} claims that had a near one")
    if errors:
        for number, row in enumerate(rows):
            if row["contradiction"] and number not in found:
                print(f"\n{'MISSED' if number in shown else 'NOT ASKED'}\n  {row['a']}\n  {row['b']}")
        for each in (each for each in suspicions if each not in right):
            texts = (workspace.ledger.claim(key).text for key in (each.rival, each.challenger))
            print("\nFALSE", *texts, each.reason, sep="\n  ")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    parser.add_argument("--write", type=Path, metavar="FOLDER")
    parser.add_argument("--score", type=Path, metavar="FOLDER")
    parser.add_argument("--first", type=int, metavar="N", help="only the first N pairs")
    parser.add_argument("--errors", action="store_true", help="list the misses and the false conflicts")
    add_judge_flags(parser, with_variables=False)
    arguments = parser.parse_args()
    if sum(map(bool, (arguments.judge, arguments.write, arguments.score))) != 1:
        parser.error("give one of --judge, --write and --score")
    lines = arguments.data.read_bytes().splitlines()
    workspace = Workspace([json.loads(line) for line in lines if line.strip()][: arguments.first])
    if arguments.write:
        write(workspace, arguments.write, arguments.judge_model or "MODEL")
    elif arguments.score:
        report(workspace, *read(workspace, arguments.score), errors=arguments.errors)
    else:
        outcome = asyncio.run(ask(workspace, endpoint_of(arguments, semantic=False)))
        report(workspace, *outcome, errors=arguments.errors)


if __name__ == "__main__":
    try:
        main()
    except (Failure, JudgeFailed) as error:
        raise SystemExit(f"The judge failed: {error}") from None
