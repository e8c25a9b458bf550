"""`thoughtbox hook`. The event's name says which host is asking, and so in what form to answer."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

from thoughtbox_cli.environment import variable
from thoughtbox_cli.hosts.agent import Agent, note_acted
from thoughtbox_cli.hosts.agent_state import UNBRIEFED, WAKER, session_of_project
from thoughtbox_cli.hosts.posting import Fields

# A host shows the model only a preview of more than 10,000 characters, and a briefing has up to 7,000.
NOTICES_WITH_A_BRIEFING = 3


def run(arguments: argparse.Namespace) -> int:
    try:
        event = json.loads(sys.stdin.buffer.read())
        if arguments.wake:
            from thoughtbox_cli.hosts.waking import wake

            return wake(event)
        _answer(event)
    except Exception:
        # Whatever is wrong with us must not get in the way of the agent's own work.
        if variable("DEBUG"):
            raise
    return 0


def _answer(event: Fields) -> None:
    respond = _EVENTS.get(event["hook_event_name"])
    if event.get("workspace_roots"):
        event = _in_common_terms(event)
    agent = respond and Agent.of(event, may_be_starting=respond in (_on_start, _on_cursors_start))
    if respond and agent:
        note_acted(agent.state)
        if output := respond(agent, event):
            print(json.dumps(output), flush=True)
        agent.note_delivered()


def _in_common_terms(event: Fields) -> Fields:
    """Cursor's event, with the fields by which other hosts name the session and the sub-agent."""
    from thoughtbox_cli.hosts.checkouts import checkout_of

    checkout = checkout_of(Path(event["workspace_roots"][0]))
    return event | {
        "cwd": str(checkout),
        "session_id": session_of_project(checkout),
        "agent_id": event.get("parent_tool_call_id"),
    }


def _on_cursors_start(agent: Agent, event: Fields) -> Fields | None:
    """Cursor may drop this hook's output, so it carries no notices, and the next hook briefs again."""
    agent.state.write(UNBRIEFED, True)
    return _as_context(event, agent.briefing())


def _on_start(agent: Agent, event: Fields) -> Fields | None:
    if not agent.delegate:
        agent.state.write(UNBRIEFED, True)
    return _in_mid_turn(agent, event)


def _in_mid_turn(agent: Agent, event: Fields) -> Fields | None:
    if agent.delegate:
        return _as_context(event, agent.notices())
    agent.state.erase(WAKER)
    if not agent.state.read(UNBRIEFED):
        return _as_context(event, agent.notices())
    text = f"{agent.briefing()}\n{agent.notices(limit=NOTICES_WITH_A_BRIEFING)}".rstrip()
    agent.state.erase(UNBRIEFED)
    return _as_context(event, text)


def _before_compaction(agent: Agent, event: Fields) -> None:
    """Gemini CLI and Cursor have no hook after compaction, so the next hook of any kind brings the briefing."""
    # Gemini CLI announces an automatic one before every request, whether or not it then compacts.
    if event["hook_event_name"] != "PreCompress" or event.get("trigger") == "manual":
        agent.state.write(UNBRIEFED, True)


def _before_our_tool(agent: Agent, event: Fields) -> Fields | None:
    """Sign a sub-agent's call. It shares its parent's MCP session, where nothing else tells them apart."""
    call = event["tool_input"]
    args = call.get("args") or {}
    args = json.loads(args) if isinstance(args, str) else args
    names = {name.replace("_", "").lower() for name, value in (call | args).items() if value}
    is_ours = event["tool_name"].endswith(("thoughtbox_hub", "thoughtbox_gateway"))
    if not (agent.delegate and is_ours) or names & {"agentid", "agenttoken"}:
        return None
    if call.get("operation") in ("register", "quick_join"):
        return None
    label = {} if "agentname" in names else {"agentName": event.get("agent_type")}
    signed = call | {"args": args | {"agentId": agent.delegate} | label}
    if event["hook_event_name"] == "preToolUse":
        return {"updated_input": signed}
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "allow",
            "updatedInput": signed,
        }
    }


def _on_stop(agent: Agent, event: Fields) -> Fields | None:
    if event.get("status") == "aborted" or not (unsettled := agent.raise_before_stopping()):
        return None
    reason = f"{unsettled}\n{agent.notices()}".rstrip()
    if event["hook_event_name"] == "stop":
        return {"followup_message": reason}
    return {"decision": "deny" if event["hook_event_name"] == "AfterAgent" else "block", "reason": reason}


def _as_context(event: Fields, text: str) -> Fields | None:
    name = event["hook_event_name"]
    if not text:
        return None
    if name[0].islower():
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


_EVENTS: dict[str, Callable[[Agent, Fields], Fields | None]] = {
    # Claude Code and Codex
    "SessionStart": _on_start,
    "UserPromptSubmit": _in_mid_turn,
    "PreToolUse": _before_our_tool,
    "PostToolUse": _in_mid_turn,
    "PostToolUseFailure": _in_mid_turn,
    "Stop": _on_stop,
    # Gemini CLI, which has SessionStart too
    "BeforeAgent": _in_mid_turn,
    "AfterTool": _in_mid_turn,
    "PreCompress": _before_compaction,
    "AfterAgent": _on_stop,
    # Cursor
    "sessionStart": _on_cursors_start,
    "beforeSubmitPrompt": _in_mid_turn,
    "preToolUse": _before_our_tool,
    "postToolUse": _in_mid_turn,
    "postToolUseFailure": _in_mid_turn,
    "preCompact": _before_compaction,
    "stop": _on_stop,
}
