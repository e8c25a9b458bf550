"""Telling what an agent said from what it was told or shown, in each host's transcript."""

import re
from typing import Any

# Names of fields are compared in lower case, without separators.
SHOWN_FIELDS = {
    *("system", "systeminstruction", "systemprompt", "instructions", "prompt", "tools", "rendered"),
    *("additionalcontext", "tooluseresult", "toolresult", "functionresponse", "resultdisplay"),
}
ARGUMENT_FIELDS = {"arguments", "args", "input", "parameters", "toolinput"}

_SHOWN_ROLES = {"system", "developer", "tool", "function"}
_PROMPT_ROLES = {"user", "human"}
_SHOWN_TYPES = re.compile(r"system|info|warning|error|\w*tool_result|\w*_?call_output|tool_search_output")

# Hosts add kinds of record with most releases, so in their files only the kinds known to be the agent's count.
_HOST_RECORDS = {
    *("assistant", "attachment", "file-history-snapshot", "queue-operation", "last-prompt"),  # Claude, Cursor
    *("session_meta", "turn_context", "response_item", "event_msg", "compacted", "thread.started"),  # Codex
    *("item.completed", "gemini"),
}
_AGENT_RECORDS = {"assistant", "gemini", "message", "tool_call", "tool_use", "function_call", "result"}
_CODEX_ITEMS = {
    *("message", "agentmessage", "reasoning", "agentreasoning"),
    *("functioncall", "mcptoolcall", "mcptoolcallend"),
}

# Cursor also saves a chat as text, and exports it as Markdown.
_TURN = re.compile(
    r"^(user:|assistant:|\*\*User\*\*|\*\*Cursor\*\*) *$|^(\[Tool (?:call|result)\])", re.MULTILINE
)
_AGENT_TURNS = {"assistant:", "**Cursor**"}


def plain_name(name: object) -> str:
    return re.sub(r"[-_ ]", "", str(name)).lower()


def is_host_record(record: object) -> bool:
    return isinstance(record, dict) and str(record.get("type")) in _HOST_RECORDS


def is_agent_record(record: object) -> bool:
    """Whether a record in a host's file may hold the agent's own words."""
    match record:
        case (
            {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind}}}
            | {"type": "response_item" | "event_msg", "payload": {"type": kind}}
            | {"type": "item.completed", "item": {"type": kind}}
        ):
            return plain_name(kind) in _CODEX_ITEMS
        case {"type": kind}:
            return str(kind) in _AGENT_RECORDS
    return True


def is_shown(fields: dict[str, Any], *, is_named: bool) -> bool:
    """Whether an object is a prompt, a tool's result or a notice. A user with a name is a speaker in a chat."""
    role, kind = (str(fields.get(name)).lower() for name in ("role", "type"))
    # Thoughtbox's own records repeat, under `claims`, what the text beside them says.
    repeats_claims = "conflictid" in fields or "claimid" in fields
    is_prompt = not is_named and bool({role, kind} & _PROMPT_ROLES)
    return repeats_claims or is_prompt or role in _SHOWN_ROLES or bool(_SHOWN_TYPES.fullmatch(kind))


def is_tool_call(fields: dict[str, Any]) -> bool:
    """Gemini CLI, Codex and Cursor keep a call's result beside its arguments."""
    return "invocation" in fields or bool({"args", "arguments"} & fields.keys())


def is_said_to_tool(field: str, operation: str | None) -> bool:
    """A thought or a message is said. A command, a file's contents or a `check_claim` is not."""
    if operation is None:
        return field in ("thought", "message", "claim", "claims")
    return (operation, field) in (("thought", "thought"), ("post_message", "content"))


def agent_turns(text: str) -> str:
    """A chat that Cursor saved as text, with all but the agent's lines left blank. Other text is unchanged."""
    turns = list(_TURN.finditer(text))
    if not ({turn[1] for turn in turns} & _AGENT_TURNS):
        return text
    kept = [text[: turns[0].start()]]
    for turn, end in zip(turns, [*(each.start() for each in turns[1:]), len(text)], strict=True):
        body = text[turn.end() : end]
        if turn[2]:
            # The agent goes on, with no heading, after the blank line that ends a call or its result.
            shown, blank, said = body.partition("\n\n")
            body = "\n" * shown.count("\n") + blank + said
        kept.append(body if turn[2] or turn[1] in _AGENT_TURNS else "\n" * body.count("\n"))
    return "".join(kept)
