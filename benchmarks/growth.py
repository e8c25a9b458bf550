"""CPU time and peak memory of each job that has a size, at its usual size and at ten times that.

A scene is a run of jobs on a fresh server, each on what those before it left. It yields each job as a label,
its size and the work. Needs Linux, for a process's peak.
"""

import argparse
import asyncio
import contextlib
import importlib
import json
import multiprocessing
import os
import re
import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import run_calls, scratch_server
from tests.support.team import Team
from tests.support.wire import Wire
from thoughtbox_cli.main import main as thoughtbox

GROWTH = 10
LIMIT = 12.5
MIB = 1024 * 1024
SENTENCE = "The `pool` was checked at 10:15 by @lead, and 3 of its connections were idle. "
# Imported before a command is measured, so that its start-up does not hide its growth.
COMMANDS = ("export", "import_", "verify", "verify_file", "backup", "restore")


class Cost(NamedTuple):
    cpu_s: float
    peak_bytes: int


class Stage:
    """A fresh server, with a team of three that follows its workspace."""

    def __init__(self, server, team, scale):
        self.server, self.team, self._scale = server, team, scale
        self.here = {"workspaceId": team.id}

    def sized(self, usual):
        return max(round(usual * self._scale), 2)

    async def repeat(self, count, wire, operation, args_of, window=16):
        """Returns the results, in order."""
        results = [None] * count

        async def call(number):
            results[number] = await wire.call(operation, **self.here | args_of(number))

        await run_calls(call, count, window)
        return results

    async def read(self, operation, **args):
        """Every page, at the size that a caller gets when it names none."""
        pages = [await self.team.lead.call(operation, **args)]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(await self.team.lead.call(operation, **args, cursor=cursor))
        return pages

    async def problems(self, count):
        made = await self.repeat(
            count, self.team.lead, "create_problem", lambda n: {"title": f"Job {n}", "description": SENTENCE}
        )
        return [each["problemId"] for each in made]

    async def command(self, *arguments):
        """Returns what it cost the command's own process."""
        arguments = [str(each) for each in arguments]
        env = {"THOUGHTBOX_URL": self.server.url, "THOUGHTBOX_STATE_DIR": str(self.server.folder)}
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            return await asyncio.wrap_future(pool.submit(_run_command, arguments, env))


async def texts(stage):
    size, ada = stage.sized(25_000), stage.team.a
    text = (SENTENCE * size)[:size]
    yield "50 thoughts: characters", size, stage.repeat(50, ada, "thought", lambda n: {"thought": text})
    yield "50 messages: characters", size, stage.repeat(50, ada, "post_message", lambda n: {"content": text})
    claims = stage.repeat(20, ada, "thought", lambda n: {"thought": f"CLAIM: {n} {text}"})
    yield "20 claims: characters", size, claims
    yield "their timeline: characters", size, stage.read("timeline")

    count = stage.sized(50)

    def claiming(n):
        return {"thought": "\n".join(f"CLAIM: job_{n}_{each} is healthy" for each in range(count))}

    yield "20 thoughts: claims in each", count, stage.repeat(20, ada, "thought", claiming)


async def members(stage):
    count, lead, tokens = stage.sized(100), stage.team.lead, []
    door = await Wire.open(stage.server)

    async def join():
        joined = await stage.repeat(count, door, "quick_join", lambda n: {"name": "Ada", "subscribe": False})
        tokens.extend(each["token"] for each in joined)

    yield "joining: members", count, join()
    await stage.repeat(1, lead, "post_message", lambda n: {"content": "@all Please look"})
    polls = stage.repeat(count, door, "wait", lambda n: {"agentToken": tokens[n], "timeout": 0})
    yield "each reads a notice: members", count, polls
    marker = await lead.call("mark_consensus", **stage.here, name="Cause", description="", thoughtRef=1)
    agreed = {"consensusId": marker["consensusId"]}
    endorsing = stage.repeat(count, door, "endorse_consensus", lambda n: agreed | {"agentToken": tokens[n]})
    yield "each endorses one marker: members", count, endorsing
    await door.close()


async def problems(stage):
    count, team, ids = stage.sized(200), stage.team, []

    async def create():
        ids.extend(await stage.problems(count))

    def link(n):
        return {"problemId": ids[n + 1], "dependsOnProblemId": ids[n]}

    async def work_through():
        for _ in ids:
            problem = (await team.a.call("claim_problem", **stage.here))["problem"]
            await team.a.call("update_problem", **stage.here, problemId=problem["id"], status="resolved")

    yield "creating: problems", count, create()
    yield "linking one chain: problems", count, stage.repeat(count - 1, team.lead, "add_dependency", link)
    yield "claiming and resolving it: problems", count, work_through()

    count = stage.sized(100)
    ids = await stage.problems(count)
    claims = stage.repeat(
        count, team.a, "claim_problem", lambda n: {"problemId": ids[n], "paths": [f"a/{n}"]}
    )
    yield "claiming with paths: problems held", count, claims
    await stage.problems(count)
    yield (
        "claiming the next: problems held",
        count,
        stage.repeat(count, team.b, "claim_problem", lambda n: {}),
    )


async def remarks(stage):
    team = stage.team
    for records, usual in ((20, 10), (2, 100)):
        count, ids = stage.sized(usual), await stage.problems(records)

        def comment(n, ids=ids):
            return {"problemId": ids[n % len(ids)], "comment": SENTENCE}

        comments = stage.repeat(records * count, team.a, "update_problem", comment)
        yield f"{records} problems: comments on each", count, comments
    count, ids = stage.sized(10), [await team.proposal(team.a, "main") for _ in range(20)]

    def review(n):
        return {"proposalId": ids[n % len(ids)], "verdict": "comment", "reasoning": SENTENCE}

    yield "20 proposals: reviews of each", count, stage.repeat(20 * count, team.b, "review_proposal", review)


async def branches(stage):
    count, session = stage.sized(500), {"sessionId": stage.team.id}

    def fork(n):
        parent = {"branchFromBranch": f"b{n - 1}"} if n else {}
        return {"thought": SENTENCE, "branchId": f"b{n}", "branchFromThought": n, **parent}

    async def analyse():
        await stage.read("get_structure", **session)
        await stage.read("deep_analysis", **session, analysisType="full")
        await stage.read("session_analyze", **session)

    yield "forking, each from the last: branches", count, stage.repeat(count, stage.team.a, "thought", fork)
    yield "structure and analysis: branches", count, analyse()
    yield "session_export: branches", count, stage.read("session_export", **session, format="json")
    yield "diff of the deepest: branches", count, stage.read("diff_branches", branchA=f"b{count - 1}")


async def history(stage):
    count, team, folder = stage.sized(1000), stage.team, stage.server.folder
    session, export, backup = folder / "session.json", folder / "export.jsonl", folder / "backup.jsonl"

    def thought(n):
        """One in ten makes a claim, and the branches disagree on one subject in ten."""
        side, turn = n % 2, n // 2
        verb = "is not" if side and turn % 100 == 0 else "is"
        text = SENTENCE if turn % 10 else f"CLAIM: job_{turn} {verb} healthy"
        return {"thought": text, "branchId": "ab"[side], "branchFromThought": 0, "agentName": "AB"[side]}

    async def export_session():
        pages = await stage.read("session_export", sessionId=team.id, format="json")
        session.write_text("\n".join(map(json.dumps, pages)))

    yield "writing: thoughts", count, stage.repeat(count, team.a, "thought", thought)
    yield "diff: thoughts", count, stage.read("diff_branches", branchA="a", branchB="b")
    yield "timeline: thoughts", count, stage.read("timeline")
    yield "verify: thoughts", count, stage.read("verify")
    yield "session_export: thoughts", count, export_session()
    yield "`export`: thoughts", count, stage.command("export", team.id, "-o", export)
    yield "`verify FILE`: thoughts", count, stage.command("verify", export)
    yield "`backup`: thoughts", count, stage.command("backup", "-o", backup)
    yield "`restore`: thoughts", count, stage.command("restore", backup, "--data", folder / "restored")
    for label, file in (("`import`", export), ("`import` of a session", session)):
        await stage.command("call", "delete_workspace", f"workspace={team.id}")
        yield f"{label}: thoughts", count, stage.command("import", file)


async def workspaces(stage):
    count, lead = stage.sized(20), stage.team.lead

    def create(number):
        return lead.call("create_workspace", name=f"w{number}", description="")

    yield "creating: workspaces", count, run_calls(create, count)
    yield (
        "list_workspaces, 20 times: workspaces",
        count,
        run_calls(lambda n: stage.read("list_workspaces"), 20, 1),
    )
    yield "session_list, 20 times: workspaces", count, run_calls(lambda n: stage.read("session_list"), 20, 1)


SCENES = {each.__name__: each for each in (texts, members, problems, remarks, branches, history, workspaces)}


def cpu_seconds(server):
    """By the clock that clock_getcpuclockid(3) names, since a small job takes only a few of psutil's ticks."""
    return time.clock_gettime(~server.process.pid << 3 | 2)


def _reset_peak(pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def _peak_bytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def _run_command(arguments, env):
    for name in [name for name in os.environ if name.startswith("THOUGHTBOX_")]:
        del os.environ[name]
    os.environ.update(env)
    for name in COMMANDS:
        importlib.import_module(f"thoughtbox_cli.commands.{name}")
    _reset_peak("self")
    before = Cost(time.process_time(), _peak_bytes("self"))
    with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
        with contextlib.redirect_stderr(nowhere):
            exit_code = thoughtbox(arguments)
        assert exit_code == 0, f"thoughtbox {' '.join(arguments)} ended with {exit_code}"
    return Cost(time.process_time() - before.cpu_s, _peak_bytes("self") - before.peak_bytes)


async def play(scene, scale):
    """Each job's size and cost: the server's and the command's together. Memory is counted above the idle server's."""
    with scratch_server() as server:
        team = await Team.assemble(Wire.open, server)
        pid, costs = server.process.pid, {}
        _reset_peak(pid)
        idle_bytes = _peak_bytes(pid)
        async for label, size, work in scene(Stage(server, team, scale)):
            _reset_peak(pid)
            before_s, outcome = cpu_seconds(server), await work
            command = outcome if isinstance(outcome, Cost) else Cost(0, 0)
            cpu_s, peak_bytes = cpu_seconds(server) - before_s, _peak_bytes(pid) - idle_bytes
            costs[label] = size, Cost(cpu_s + command.cpu_s, peak_bytes + command.peak_bytes)
        for wire in (team.lead, team.a, team.b):
            await wire.close()
        return costs


def describe(pairs, unit):
    """The medians of both sides, and of the rounds' own ratios."""
    usual, grown = (statistics.median(side) / unit for side in zip(*pairs, strict=True))
    ratios = [grown / usual for usual, grown in pairs if usual > 0] or [float("nan")]
    return f"{usual:7.2f} {grown:7.2f} {statistics.median(ratios):5.1f}× ({min(ratios):4.1f} to {max(ratios):4.1f})"


async def main(only, scale, rounds):
    multiprocessing.set_forkserver_preload([f"thoughtbox_cli.commands.{name}" for name in COMMANDS])
    print(f"{'job: what grows':<40}{'usual':>7}   {'CPU, s':<38}peak memory, MiB   (limit {LIMIT}×)")
    for name in only or SCENES:
        measured = defaultdict(list)
        for number in range(rounds):
            order = (1, GROWTH)[:: -1 if number % 2 else 1]
            costs = {factor: await play(SCENES[name], scale * factor) for factor in order}
            for label, (size, usual) in costs[1].items():
                measured[label, size].append((usual, costs[GROWTH][label][1]))
        for (label, size), pairs in measured.items():
            cpu = describe([(usual.cpu_s, grown.cpu_s) for usual, grown in pairs], 1)
            peak = describe([(usual.peak_bytes, grown.peak_bytes) for usual, grown in pairs], MIB)
            print(f"{label:<40}{size:>7,}{cpu}{peak}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SCENES)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every usual size")
    parser.add_argument("--rounds", type=int, default=3)
    asyncio.run(main(**vars(parser.parse_args())))
