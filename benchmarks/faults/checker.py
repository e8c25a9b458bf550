"""Judges a history by the protocol's promises. It imports nothing of Thoughtbox, so it cannot share a mistake.

Every write has a text of its own, by which it is found in the log. Each check yields a sentence for each breach.
"""

import hashlib
from collections import defaultdict
from functools import cached_property
from itertools import zip_longest

import rfc8785

from benchmarks.faults.history import Sighting

NO_PARENT = "0" * 64

# For each write: the event that stores it, and the field that tells it from all others.
STORED_AS = {
    "thought": ("thought_added", "thought"),
    "post_message": ("message_posted", "content"),
    "create_problem": ("problem_created", "title"),
}
TEXT_FIELD = dict(STORED_AS.values())


def check(history):
    """The breaches that each check found, by the check's name."""
    evidence = Evidence(history)
    return {each.__name__: list(each(evidence)) for each in CHECKS}


class Evidence:
    def __init__(self, history):
        self.history = history

    def events(self, kind):
        for workspace, log in self.history.logs.items():
            yield from ((workspace, event) for event in log if event["type"] == kind)

    @cached_property
    def copies(self):
        """The stored events of each write, by workspace and text."""
        found = defaultdict(list)
        for kind, text_field in TEXT_FIELD.items():
            for workspace, event in self.events(kind):
                found[workspace, event["data"][text_field]].append(event)
        return dict(found)

    @cached_property
    def writes(self):
        calls = (call for call in self.history.calls if call.operation in STORED_AS)
        return {(call.workspace, call.args[STORED_AS[call.operation][1]]): call for call in calls}


def lost(evidence):
    for name, call in evidence.writes.items():
        if call.result and name not in evidence.copies:
            yield f"{call.client}'s {name[1]!r} was acknowledged at seq {call.result['seq']}, and is not stored"


def doubled(evidence):
    for (_, text), events in evidence.copies.items():
        if len(events) > 1:
            yield f"{text!r} is stored at seqs {[event['seq'] for event in events]}"


def invented(evidence):
    for name, events in evidence.copies.items():
        if name not in evidence.writes:
            yield f"{name[1]!r} is stored at seq {events[0]['seq']}, and nobody sent it there"


def altered(evidence):
    for name, call in evidence.writes.items():
        events = evidence.copies.get(name, ())
        if call.result and len(events) == 1:
            for what, promised, stored in _promises(call, events[0], evidence.history.logs[call.workspace]):
                if promised != stored:
                    yield f"{name[1]!r} was acknowledged with {what} {promised!r}, and stored with {stored!r}"


def _promises(call, event, log):
    result, data = call.result, event["data"]
    yield "author", call.client, event.get("agentId")
    # A reply's seq is that of the write's last event, which may be a conflict right behind it.
    behind = log[event["seq"] : event["seq"] + 1]
    yield "seq", result["seq"], event["seq"] + sum(each["type"] == "conflict_detected" for each in behind)
    yield "mark", result["mark"], event["mark"]
    if call.operation == "thought":
        yield "branch", call.args["branchId"], data.get("branchId", "main")
        yield from (
            (name, result[name], data[name]) for name in ("thoughtNumber", "contentHash", "parentHash")
        )
    else:
        yield "id", result.get("messageId") or result["problemId"], data["id"]


def out_of_order(evidence):
    """A call comes after all that was answered before it was sent: its own client's calls, and everyone's."""
    answered = [call for call in evidence.history.calls if call.result]
    if evidence.history.has_failovers:
        answered = [call for call in answered if call.is_acknowledged_write or _is_stored(call, evidence)]
    moments = [(tick, call) for call in answered for tick in (call.sent, call.answered)]
    latest = {}
    for tick, call in sorted(moments, key=lambda moment: moment[0]):
        seq, before = call.result["seq"], latest.get(call.workspace)
        if tick == call.answered:
            latest[call.workspace] = call if before is None or seq > before.result["seq"] else before
        elif before and seq < before.result["seq"] + call.is_acknowledged_write:
            yield (
                f"{call.client}'s {call.operation} took effect at seq {seq}, though it was sent after "
                f"{before.client}'s {before.operation} was answered at seq {before.result['seq']}"
            )


def _is_stored(read, evidence):
    """Whether the head that a read saw is in the log. If not, it ran ahead, or else a write is `lost`."""
    log, seq = evidence.history.logs[read.workspace], read.result["seq"]
    return seq <= len(log) and log[seq - 1]["mark"] == read.result["mark"]


def gaps(evidence):
    for workspace, log in evidence.history.logs.items():
        for seq, event in enumerate(log, 1):
            if event["seq"] != seq:
                yield f"the log of {workspace} has seq {event['seq']} where {seq} belongs"
                break


def watchers_misled(evidence):
    stored = {workspace: list(map(Sighting.of, log)) for workspace, log in evidence.history.logs.items()}
    for watch in evidence.history.watches:
        if watch.error:
            yield f"{watch.watcher}'s stream of {watch.workspace} ended: {watch.error}"
        for place, (seen, due) in enumerate(zip_longest(watch.seen, stored[watch.workspace]), 1):
            if seen != due:
                what = f"an event with seq {seen.seq}" if seen else "nothing"
                yield f"in place {place} of {watch.workspace}, {watch.watcher} saw {what}, unlike the log"
                break


def broken_chains(evidence):
    heads, main_hashes = {}, {}
    for workspace, event in evidence.events("thought_added"):
        thought = event["data"]
        branch, fork = thought.get("branchId"), thought.get("branchFromThought", 0)
        start = (fork, main_hashes.get((workspace, fork)) if fork else NO_PARENT)
        number, parent_hash = heads.get((workspace, branch), start)
        if thought["contentHash"] != content_hash(thought):
            yield f"the thought at seq {event['seq']} does not have the hash that it claims"
        if thought["parentHash"] != parent_hash:
            yield f"the thought at seq {event['seq']} does not follow the head of {branch or 'main'}"
        if thought["thoughtNumber"] != number + 1:
            yield f"the thought at seq {event['seq']} has number {thought['thoughtNumber']}, after {number}"
        heads[workspace, branch] = thought["thoughtNumber"], thought["contentHash"]
        if branch is None:
            main_hashes[workspace, thought["thoughtNumber"]] = thought["contentHash"]


def content_hash(thought):
    hashed = {name: thought.get(name) for name in ("agentId", "parentHash", "thought", "thoughtNumber")}
    return hashlib.sha256(rfc8785.dumps(hashed)).hexdigest()


def wrong_owners(evidence):
    """No problem is given back in a run, so each that was raced for has one owner, whom every racer is told."""
    owners, races = defaultdict(list), defaultdict(list)
    for _, event in evidence.events("problem_claimed"):
        owners[event["data"]["id"]].append(event["data"]["assignedTo"])
    for call in evidence.history.calls:
        if call.operation == "claim_problem" and (call.result or _lost_race(call)):
            races[call.args["problemId"]].append(call)
    for problem in sorted(owners.keys() | races.keys()):
        winners = [call.client for call in races[problem] if call.result]
        named = {call.error.get("assignedTo") for call in races[problem] if call.error}
        # A refusal may name a racer whose claim was then lost, unacknowledged, in a failover.
        may_be_named = {
            call.client for call in races[problem] if call.result or evidence.history.has_failovers
        }
        if len(winners) != 1 or owners[problem] != winners or not named <= may_be_named:
            yield f"problem {problem}: the log has owners {owners[problem]}, {winners} won, losers were told {named}"


def wrong_conflicts(evidence):
    """Of two opposite claims, the later raises one conflict and is told of it. Nothing else in a run conflicts."""
    raised = defaultdict(list)
    for _, event in evidence.events("conflict_detected"):
        conflict = event["data"]
        raised[frozenset(claim["claimId"] for claim in conflict["claims"])].append(conflict["conflictId"])
    for dispute in evidence.history.disputes:
        if all(call.result for call in dispute):
            results = sorted((call.result for call in dispute), key=lambda result: result["seq"])
            stored = raised.pop(
                frozenset(claim["claimId"] for each in results for claim in each["claims"]), []
            )
            told = [[conflict["conflictId"] for conflict in each["conflicts"]] for each in results]
            if len(stored) != 1 or told != [[], stored]:
                yield f"the opposite claims up to seq {results[1]['seq']} raised {stored}, and were told {told}"
    for conflicts in raised.values():
        yield f"{conflicts} arose between claims that no client knows as opposite"


def failed_calls(evidence):
    """Every fault heals well within a client's patience, so only the loser of a race may be refused."""
    for call in evidence.history.calls:
        if call.error and not (_lost_race(call) or _may_go_unanswered(call)):
            yield f"{call.client}'s {call.operation} failed: {call.error}"


def _may_go_unanswered(call):
    """With no key a write cannot be retried. It may be stored or not, but only once."""
    return not call.has_key and call.error["code"] == "unavailable"


def _lost_race(call):
    return call.operation == "claim_problem" and call.error["code"] == "already_claimed"


CHECKS = (
    lost,
    doubled,
    invented,
    altered,
    out_of_order,
    gaps,
    watchers_misled,
    broken_chains,
    wrong_owners,
    wrong_conflicts,
    failed_calls,
)
