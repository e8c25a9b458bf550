"""The demo's script: three agents, through the SDK, on why an API got slow."""

import asyncio
import os
import sys
import textwrap
import threading
import webbrowser
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from thoughtbox_cli.terminal import styled, width
from thoughtbox_client import Client
from thoughtbox_protocol import ConflictDetected, ConflictResolved, Event, FlaggedPair

E = TypeVar("E", bound=Event)

_NAME_WIDTH = 9
# The open conflict is what a watcher came to see.
_PAUSES_AT_CONFLICT = 4


async def play(url: str, state_dir: Path, *, pause_s: float, is_watched: bool) -> None:
    lead, a, b = (
        Client(url, agent_id=name.lower(), name=name, state_dir=state_dir)
        for name in ("Lead", "Agent-A", "Agent-B")
    )
    async with lead, a, b:
        workspace = (await lead.create_workspace("API latency", "p99 tripled at 14:02")).workspace_id
        dashboard = f"{url}/#/{workspace}/overview"
        if is_watched:
            print(f"The dashboard is at {styled(dashboard, 'bold')}")
            print(f"In another terminal: thoughtbox tail --url {url}", flush=True)
            _open_page(dashboard)
        await _Incident(lead, workspace, pause_s).play(a, b)
        if is_watched:
            print("\nThe team is done. The dashboard stays up until Ctrl+C.", flush=True)
            await asyncio.Event().wait()


@dataclass
class _Incident:
    lead: Client
    workspace: str
    pause_s: float

    async def play(self, a: Client, b: Client) -> None:
        await self._scene("The API is slow. Lead opens a workspace, and two agents each claim a problem.")
        _, branch_a = await self._take_problem(a, "Check the database")
        problem_b, branch_b = await self._take_problem(b, "Check the logs and the deploys")

        await self._scene("They think in parallel, each on a branch of its own.")
        await self._think(a, "S1|O|—|p99 rose from 120 ms to 380 ms at 14:02")
        await self._think(b, "S1|O|—|gateway v2.31 went out at 14:01")
        await self._think(a, "S2|E|S1|an index migration ran at 13:55")
        await self._think(b, "S2|E|S1|v2.31 opens a new TLS connection per request")
        blamed_database = await self._think(a, "CLAIM: API latency caused by db regression")
        await self._think(b, "S3|E|—|the slow query log is flat all afternoon")
        await self._think(
            b,
            "CLAIM: ¬(API latency caused by db regression)\n"
            "REFUTE: [S3] ⊖ Agent-A/CLAIM bc log vol w/in normal range",
        )

        await self._scene("Agent-A was not reading Agent-B's branch. The server tells it, live.")
        conflict = (await _next(a, ConflictDetected)).data
        await self._say("ALERT", f"conflict_detected ({conflict.type}): {conflict.explanation}", "red")
        diff = await a.diff_branches(branch_a, branch_b, width=width())
        print(f"\n{styled(diff.rendered)}", flush=True)
        await asyncio.sleep(self.pause_s * _PAUSES_AT_CONFLICT)

        await self._scene("Agent-A looks at the evidence, and revises its thought.")
        await self._think(
            a, "Query times did not move. CLAIM: ¬(API latency caused by db regression)", blamed_database
        )
        settled = (await _next(self.lead, ConflictResolved)).data
        await self._say("SETTLED", f"conflict_resolved: {settled.resolution}", "green")

        await self._differ_in_plain_words(a, b)

        await self._scene("The finding is proposed, reviewed, merged and agreed.")
        await self._think(b, "CLAIM: API latency caused by lost keep-alive in gateway v2.31")
        await self._agree(author=b, reviewer=a, problem=problem_b, branch=branch_b)

    async def _differ_in_plain_words(self, a: Client, b: Client) -> None:
        await self._scene("Agents seldom negate each other word for word. No rule can see this one.")
        await self._think(a, "CLAIM: the gateway reuses its upstream connections between requests")
        text = "CLAIM: every request through the gateway pays for a fresh upstream handshake"
        written = await b.thought(text)
        await self._say(b.name, text)
        near = written.related[0]
        await self._say(
            "RELATED", f'the reply shows Agent-B the nearest claim, by @{near.by}: "{near.text}"', "yellow"
        )
        reason = "A connection that is reused needs no new handshake."
        await b.flag_conflict(self.workspace, [FlaggedPair(near.near, near.claim_id, reason)])
        await self._say(b.name, f'flags the pair, as its model would: "{reason}"')
        conflict = (await _next(a, ConflictDetected)).data
        await self._say("ALERT", f"conflict_detected ({conflict.type}): {conflict.explanation}", "red")
        await asyncio.sleep(self.pause_s * _PAUSES_AT_CONFLICT)
        await a.resolve_conflict(self.workspace, conflict.conflict_id, "That was v2.30.", keep=near.near)
        await self._say(a.name, 'concedes: "That was v2.30."')

    async def _take_problem(self, agent: Client, title: str) -> tuple[str, str]:
        problem = (await self.lead.create_problem(self.workspace, title, "")).problem_id
        await agent.join_workspace(self.workspace)
        branch = (await agent.claim_problem(self.workspace, problem)).branch_id
        assert branch is not None
        await self._say(agent.name, f'claims "{title}"')
        return problem, branch

    async def _think(self, agent: Client, text: str, revises: int | None = None) -> int:
        result = await agent.thought(text, revises_thought=revises)
        await self._say(agent.name, text)
        return result.thought_number

    async def _agree(self, *, author: Client, reviewer: Client, problem: str, branch: str) -> None:
        lead, workspace, title = self.lead, self.workspace, "Roll the gateway back to v2.30"
        proposal = (await author.create_proposal(workspace, title, "", branch, problem)).proposal_id
        await self._say(author.name, f'proposes "{title}"')
        await reviewer.review_proposal(workspace, proposal, "approve", "It fits the timeline.")
        await self._say(reviewer.name, "approves")
        merged = await lead.merge_proposal(workspace, proposal)
        await lead.mark_consensus(workspace, "Root cause", title, merged.content_hash)
        thought = f"thought {merged.merge_thought_number} ({merged.content_hash[:8]})"
        await self._say(lead.name, f"merges it as {thought}, and marks consensus")
        verified = await lead.verify(workspace)
        state = "whole" if verified.valid else "BROKEN"
        await self._say(lead.name, f"verifies {verified.checked} thoughts: the hash chains are {state}")

    async def _scene(self, text: str) -> None:
        print(f"\n{styled(textwrap.fill(text, width()), 'bold')}", flush=True)
        await asyncio.sleep(self.pause_s)

    async def _say(self, name: str | None, text: str, style: str | None = None) -> None:
        indent = _NAME_WIDTH + 2
        lines = [part for line in text.splitlines() for part in textwrap.wrap(line, width() - indent)]
        body = ("\n" + " " * indent).join(lines)
        print(f"  {styled(f'{name:<{_NAME_WIDTH}}', style or 'cyan')}{styled(body, style)}", flush=True)
        await asyncio.sleep(self.pause_s)


async def _next(agent: Client, kind: type[E]) -> E:
    return await anext(event async for event in agent.events() if isinstance(event, kind))


def _open_page(url: str) -> None:
    # With no desktop, webbrowser would start a text browser, which takes over the terminal.
    has_browser = sys.platform in ("darwin", "win32") or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
    if has_browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
