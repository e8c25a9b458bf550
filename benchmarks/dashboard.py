"""How long the dashboard takes to open on a long log against a short one, and how it keeps up with a busy team.

Each log has a server of its own. Every opening is in a new browser profile, so nothing is cached.
"""

import argparse
import asyncio
import itertools
import statistics
import time
from contextlib import AsyncExitStack

from benchmarks.measure import run_calls, scratch_server
from tests.support.browser import chromium, new_page
from tests.support.wire import Wire

AGENTS = 5
VIEWS = ("overview", "thoughts", "activity", "problems")

# From the start of the navigation to the frame after the graph is drawn and the stream is live.
NOTE_OPENING = """
window.opened = new Promise((resolve) => {
  const look = () => document.querySelector(".connection.live") && document.querySelector(".row")
    ? requestAnimationFrame(() => resolve(performance.now()))
    : requestAnimationFrame(look);
  look();
});
"""

# A click or a key waits for the frame in progress, so the gaps between frames bound how long it waits.
MEASURE_FRAMES = """async (seconds) => {
  const nextFrame = () => new Promise(requestAnimationFrame);
  const times = [await nextFrame()];
  while (times.at(-1) - times[0] < seconds * 1000) times.push(await nextFrame());
  return times.slice(1).map((time, index) => time - times[index]);
}"""


class BusyTeam:
    """Of 200 steps, two open and finish a problem, one opens a conflict, 20 post, and the rest think."""

    def __init__(self, server, agents, workspace):
        self.agents, self.workspace = agents, workspace
        self.url = f"{server.url}/#/{workspace}"
        self.seq = 0
        self._steps = itertools.count(1)

    @classmethod
    async def assemble(cls, stack):
        server = stack.enter_context(scratch_server("--rate", 0))
        agents = [await (await Wire.open(server)).register(f"Agent {n}") for n in range(AGENTS)]
        for agent in agents:
            stack.push_async_callback(agent.close)
        created = await agents[0].call("create_workspace", name="Bench", description="", subscribe=False)
        team = cls(server, agents, created["workspaceId"])
        for number in range(1, AGENTS):
            await team.call(number, "join_workspace", subscribe=False)
        return team

    async def call(self, number, operation, **args):
        result = await self.agents[number % AGENTS].call(operation, workspaceId=self.workspace, **args)
        self.seq = max(self.seq, result["seq"])
        return result

    async def think(self, number, text):
        branch = {"branchId": f"line-{number % AGENTS}", "branchFromThought": 0}
        return await self.call(number, "thought", thought=text, **branch)

    async def step(self, _=None):
        number = next(self._steps)
        if number % 100 == 0:
            problem = await self.call(0, "create_problem", title=f"Problem {number}", description="")
            await self.call(0, "update_problem", problemId=problem["problemId"], status="resolved")
        elif number % 200 == 50:
            await self.think(1, f"CLAIM: service_{number} is healthy")
            (conflict,) = (await self.think(2, f"CLAIM: service_{number} is not healthy"))["conflicts"]
            # The first stays open, so that both logs open on the same screen.
            if number > 200:
                settled = {
                    "conflictId": conflict["conflictId"],
                    "dismiss": True,
                    "reason": "A flapping check",
                }
                await self.call(0, "resolve_conflict", **settled)
        elif number % 10 == 1:
            await self.call(number, "post_message", content=f"Request {number} is slow too.")
        else:
            await self.think(number, f"Request {number} waits on the pool, then runs two queries.")

    async def grow_to(self, events):
        while self.seq < events:
            await run_calls(self.step, min(events - self.seq, 100))

    async def write_for(self, seconds, rate):
        """Returns the events a second that it reached."""
        first, start = self.seq, time.monotonic()
        while (elapsed := time.monotonic() - start) < seconds:
            await run_calls(self.step, max(round(first + elapsed * rate) - self.seq, 0))
            await asyncio.sleep(1 / rate)
        return (self.seq - first) / elapsed


async def opening_ms(browser, team, faults):
    page = await new_page(browser, faults)
    await page.add_init_script(NOTE_OPENING)
    await page.goto(team.url)
    elapsed_ms = await page.evaluate("window.opened")
    await page.close()
    return elapsed_ms


async def compare_openings(browser, short, long, rounds, faults):
    await opening_ms(browser, short, faults)
    pairs = []
    for number in range(rounds):
        order = (short, long)[:: -1 if number % 2 else 1]
        times = {team: await opening_ms(browser, team, faults) for team in order}
        pairs.append((times[short], times[long]))
    ratios = [slow / fast for fast, slow in pairs]
    fast, slow = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(
        f"Opens in {fast:.0f} ms with {short.seq:,} events, {slow:.0f} ms with {long.seq:,}: "
        f"{statistics.median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f}; limit 2×)"
    )


async def measure_under_load(browser, team, rate, seconds, faults):
    print(f"{'view':<10} events/s  frames/s idle  busy  gap p99  longest  main thread   behind")
    page = await new_page(browser, faults)
    devtools = await page.context.new_cdp_session(page)
    await devtools.send("Performance.enable")

    async def main_thread_seconds():
        metrics = (await devtools.send("Performance.getMetrics"))["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    for view in VIEWS:
        await page.goto(f"{team.url}/{view}")
        await page.locator(".connection.live").wait_for()
        idle = await page.evaluate(MEASURE_FRAMES, seconds / 5)
        before = await main_thread_seconds()
        gaps, reached = await asyncio.gather(
            page.evaluate(MEASURE_FRAMES, seconds), team.write_for(seconds, rate)
        )
        share = (await main_thread_seconds() - before) / seconds
        print(
            f"{view:<10}{reached:9.0f}{1000 / statistics.mean(idle):15.0f}{1000 / statistics.mean(gaps):6.0f}"
            f"{sorted(gaps)[len(gaps) * 99 // 100]:6.0f} ms{max(gaps):6.0f} ms{share:13.0%}"
            f"{await lag_ms(page, team):6.0f} ms"
        )


async def lag_ms(page, team):
    """How long one more write takes to show, behind whatever backlog the page has. Every view counts problems."""
    count = page.locator(".tabs a[href$=problems] .count")
    # The backlog may open and finish a problem, so the count to wait for is two above the settled one.
    await team.call(0, "create_problem", title="The last but one", description="")
    before = (await team.call(0, "workspace_digest"))["problemSummary"]["open"]
    start = time.monotonic()
    await team.call(0, "create_problem", title="The last", description="")
    await count.filter(has_text=str(before + 1)).wait_for()
    return (time.monotonic() - start) * 1000


async def main(short, long, rounds, rate, seconds):
    faults = []
    async with AsyncExitStack() as stack:
        teams = [await BusyTeam.assemble(stack) for _ in range(2)]
        for team, events in zip(teams, (short, long), strict=True):
            await team.grow_to(events)
        browser = await stack.enter_async_context(chromium())
        await compare_openings(browser, *teams, rounds, faults)
        await measure_under_load(browser, teams[1], rate, seconds, faults)
    if faults:
        raise SystemExit(f"The page had errors: {faults}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", type=int, default=500, help="events in the short log")
    parser.add_argument("--long", type=int, default=50_000, help="events in the long log")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--rate", type=int, default=200, help="events a second")
    parser.add_argument("--seconds", type=float, default=10, help="of load on each view")
    asyncio.run(main(**vars(parser.parse_args())))
