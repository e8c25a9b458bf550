"""The tool definitions and instructions. They cost tokens in each of a model's requests, so they are kept short."""

from typing import Any

from thoughtbox_protocol import prompts
from thoughtbox_protocol.operation import Access, Declaration, Tool
from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_protocol.usage import own_arguments

TOOLS: dict[str, Tool] = {"thoughtbox_hub": "hub", "thoughtbox_gateway": "gateway"}

# Setting up a connection, following a stream and administering a server are a program's work, not a model's.
_FOR_AGENTS = (
    Access.KEY_HOLDER,
    Access.ANYONE,
    Access.REGISTERED,
    Access.WATCHER,
    Access.MEMBER,
    Access.COORDINATOR,
)
OFFERED: dict[str, Declaration] = {
    name: each
    for name, each in OPERATIONS.items()
    if each.access in _FOR_AGENTS and (name == "wait" or not each.background)
}
HIDDEN_ARGUMENTS = frozenset({"subscribe", "gitBranch", "gitCommit"})

MARKERS = prompts.MARKERS

_INSTRUCTIONS = """\
{purpose}
{start}
Before any work, call start_problem to say what you will do (or claim_problem to take one that is waiting), \
and read what it returns of teammates' work; search finds more. Record your reasoning with thought as you \
go; post_message to talk; create_proposal when done. Another member calls review_proposal, and \
the coordinator merge_proposal and mark_consensus.
{markers}
A result may carry notices: act on them. {conduct}"""

_FROM_SCRATCH = "First register, then create_workspace, or list_workspaces and join_workspace."
_ALREADY_IN = (
    "You are registered and in your team's workspace already, so leave workspaceId out. Begin with catch_up."
)

_PURPOSES: dict[Tool, str] = {
    "hub": (
        "Work with other agents: workspaces, problems, messages, proposals and conflicts. The flow: register, "
        "create_workspace or join_workspace, start_problem or claim_problem, thought (in thoughtbox_gateway), "
        "post_message, create_proposal, review_proposal, merge_proposal, mark_consensus. Only the coordinator "
        "calls the last two, and create_problem, which opens work for others."
    ),
    "gateway": (
        "Record and read reasoning. In a thought, put each finding on a line that starts with CLAIM: and each "
        "assumption on a line that starts with PREMISE: ; contradictions with your team come back as conflicts. "
        "Teammates' nearest claims come back as related: if one contradicts yours, call flag_conflict (in "
        "thoughtbox_hub). "
        "A thought goes on the branch of the problem that you claimed."
    ),
}

# Otherwise Claude Code shows its model only the names, until the model searches for the rest.
_META = {"anthropic/alwaysLoad": True}

# The operations whose arguments are spelt out, each with the optional ones worth knowing from the start.
_SPELT_OUT = {
    "register": (),
    "create_workspace": (),
    "join_workspace": (),
    "start_problem": ("paths",),
    "create_problem": (),
    "claim_problem": ("problemId", "paths"),
    "update_problem": ("status", "resolution", "comment"),
    "post_message": ("problemId",),
    "read_channel": ("problemId",),
    "create_proposal": ("problemId",),
    "review_proposal": (),
    "merge_proposal": ("mergeMessage",),
    "mark_consensus": (),
    "search": (),
    "flag_conflict": (),
    "resolve_conflict": ("keep", "wrong", "outdated", "dismiss"),
    "retract_claim": ("outdated",),
    "ask": (),
    "wait": ("timeout",),
    "catch_up": (),
    "thought": ("workspaceId", "branchId", "branchFromThought", "isRevision", "revisesThought"),
    "read_thoughts": ("workspaceId", "branchId", "last"),
    "diff_branches": ("workspaceId", "branchB"),
}
_SHAPES = {"pairs": ": [{claimId, against, reason}]"}


def instructions(*, has_workspace: bool) -> str:
    return _INSTRUCTIONS.format(
        purpose=prompts.PURPOSE,
        start=_ALREADY_IN if has_workspace else _FROM_SCRATCH,
        markers=MARKERS,
        conduct=prompts.CONDUCT,
    )


def offered_by(tool: Tool) -> list[Declaration]:
    return [each for each in OFFERED.values() if each.tool == tool]


def definitions() -> list[dict[str, Any]]:
    """No `$ref`, `anyOf` or `const`, and a type on every property: some hosts drop a tool over those."""
    return [
        {"name": name, "description": _description(tool), "inputSchema": _input_schema(tool), "_meta": _META}
        for name, tool in TOOLS.items()
    ]


def _description(tool: Tool) -> str:
    calls = [_signature(OFFERED[name]) for name in _SPELT_OUT if OFFERED[name].tool == tool]
    return "\n".join([_PURPOSES[tool], *calls, "help {operation} explains any operation in full."])


def _signature(declaration: Declaration) -> str:
    names = [
        field.encode_name + _SHAPES.get(field.encode_name, "" if field.required else "?")
        for field in own_arguments(declaration.args)
        if field.required or field.encode_name in _SPELT_OUT[declaration.name]
    ]
    return f"{declaration.name} {{{', '.join(names)}}}"


def _input_schema(tool: Tool) -> dict[str, Any]:
    names = ["help", *(each.name for each in offered_by(tool)), *(["session"] if tool == "gateway" else [])]
    return {
        "type": "object",
        "properties": {
            "operation": {"type": "string", "enum": names},
            "args": {
                "type": "object",
                "description": "The operation's arguments. A sub-agent adds its own agentId to every call.",
                "additionalProperties": True,
            },
        },
        "required": ["operation"],
    }
