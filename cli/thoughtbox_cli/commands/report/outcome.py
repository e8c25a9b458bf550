"""Reading what a report needs: how things stand from the server's lists, and how they came about from the log."""

from dataclasses import dataclass, field
from typing import NamedTuple

from thoughtbox_cli.paging import Fields, pages, read_all
from thoughtbox_client import Client
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_reasoning.bylines import PERSON, byline, of_member
from thoughtbox_reasoning.text import clip
from thoughtbox_reasoning.thoughts import MAIN

# The text of every thought is kept until it is known which ones were agreed.
MAX_THOUGHT_CHARS = 500


class Thought(NamedTuple):
    seq: int
    chain: str
    number: int
    text: str
    merged_hash: str | None


@dataclass
class History:
    """What no list has, such as the names of those who left, why a claim fell, and every review."""

    workspace: Fields = field(default_factory=dict)
    last_event: Fields = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    thoughts: dict[str, Thought] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    revisions: dict[tuple[str, int], str] = field(default_factory=dict)
    reviews: dict[str, list[Fields]] = field(default_factory=dict)
    finishers: dict[str, str | None] = field(default_factory=dict)

    def add(self, event: Fields) -> None:
        self.last_event, data = event, event["data"]
        # A member goes by its handle, since it can call itself anything.
        if event.get("admin") and event.get("agentId"):
            self.names[event["agentId"]] = byline(PERSON, event.get("agentName"))
        elif parent := self.names.get(event.get("onBehalfOf", "")):
            self.names[event["agentId"]] = byline(parent, event["agentId"])
        match event["type"]:
            case "workspace_created":
                self.workspace = data
            case "agent_joined":
                self.names[data["agentId"]] = of_member(data["handle"], None)
            case "thought_added":
                thought = self.thoughts[data["contentHash"]] = Thought(
                    event["seq"],
                    data.get("branchId") or MAIN,
                    data["thoughtNumber"],
                    clip(data["thought"], MAX_THOUGHT_CHARS),
                    data.get("mergedHash"),
                )
                if revised := data.get("revisesThought"):
                    self.revisions[thought.chain, revised] = thought.text
            case "claim_status_changed":
                self.reasons[data["claimId"]] = data["reason"]
            case "proposal_reviewed":
                self.reviews.setdefault(data["id"], []).append(data["reviews"][-1])
            case "problem_status_changed":
                self.finishers[data["id"]] = event.get("agentId")


class Outcome(NamedTuple):
    history: History
    markers: list[Fields]
    proposals: list[Fields]
    claims: list[Fields]
    conflicts: list[Fields]
    problems: list[Fields]
    answered: list[Fields]
    attention: list[Fields]


async def read_outcome(client: Client, workspace_id: str) -> Outcome:
    async def listed(operation: str, name: str, **args: str) -> list[Fields]:
        items: list[Fields] = (await read_all(client, operation, workspaceId=workspace_id, **args))[name]
        return items

    outcome = Outcome(
        History(),
        await listed("list_consensus", "markers"),
        await listed("list_proposals", "proposals"),
        await listed("list_claims", "claims"),
        await listed("list_conflicts", "conflicts"),
        await listed("list_problems", "problems"),
        await listed("list_questions", "questions", status="answered"),
        await listed("needs_attention", "items"),
    )
    # Last, so that it covers all that the lists refer to. It stops at the head of now, as a busy log has no end.
    head = None
    async for page in pages(client, "read_events", {"workspaceId": workspace_id, "limit": MAX_PAGE_ITEMS}):
        head = head or page["seq"]
        for event in page["events"]:
            outcome.history.add(event)
        if outcome.history.last_event["seq"] >= head:
            break
    return outcome
