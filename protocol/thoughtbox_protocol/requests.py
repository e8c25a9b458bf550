"""From a decoded frame to a validated request."""

import difflib
from typing import Any, NamedTuple

from thoughtbox_protocol.arguments import loosely, read_arguments
from thoughtbox_protocol.codecs import JSON
from thoughtbox_protocol.errors import InvalidArgs, InvalidRequest, UnknownOperation
from thoughtbox_protocol.limits import MAX_INTEGER, MAX_NAME_CHARS
from thoughtbox_protocol.operation import Declaration, Operation, Write
from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_protocol.plain import fault_in, quote

RequestId = int | float | str | None

_ENVELOPE = frozenset({"id", "tool", "operation", "args"})
_SHAPE = 'Send {"id": 1, "operation": NAME, "args": {…}}.'
_BY_LOOSE_NAME = {loosely(name): declaration for name, declaration in OPERATIONS.items()}


class Request(NamedTuple):
    args: Operation[Any]
    warnings: list[str]


def request_id(frame: Any) -> RequestId:
    """Read the id first, so that any other error in the frame can be returned with it."""
    if not isinstance(frame, dict):
        raise InvalidRequest("A frame must be one map, not a list or a bare value.", _SHAPE)
    found: RequestId = frame.get("id")
    if type(found) is int and 0 <= found <= MAX_INTEGER:
        return found
    if isinstance(found, bool) or fault_in(found) or len(str(found)) > MAX_NAME_CHARS:
        raise InvalidRequest(
            f"id must be a number, or a string of up to {MAX_NAME_CHARS} characters.", _SHAPE
        )
    return found


def read_request(frame: dict[str, Any]) -> Request:
    """Find the frame's operation, and validate its arguments."""
    name = frame.get("operation")
    declaration = OPERATIONS.get(name) if isinstance(name, str) and "tool" not in frame else None
    if declaration is None:
        frame = _unnested(frame) if _is_named(frame, "session") else frame
        declaration = _find_operation(frame.get("operation"), frame.get("tool"))
    given = frame.get("args")
    if not isinstance(given, dict):
        given = _read_args(given)
    if not _ENVELOPE.issuperset(frame):
        given = _beside_args(frame, declaration) | given
    return Request(*read_arguments(declaration.args, given))


def failure_fields(frame: Any) -> dict[str, Any]:
    """Return the extra fields that clients of the TypeScript Thoughtbox expect in errors of `thought` and `session`."""
    if _is_named(frame, "thought"):
        return {"status": "failed"}
    return {"success": False} if _is_named(frame, "session") else {}


def _beside_args(frame: dict[str, Any], declaration: Declaration) -> dict[str, Any]:
    """Return the arguments that were sent at the top level of the frame instead of in `args`."""
    beside = {name: value for name, value in frame.items() if name not in _ENVELOPE}
    if not issubclass(declaration.args, Write) and declaration.name != "hello":
        # Clients may key every request; only a write has a use for it.
        beside.pop("key", None)
    return beside


def _is_named(frame: Any, operation: str) -> bool:
    name = frame.get("operation") if isinstance(frame, dict) else None
    return isinstance(name, str) and name.strip().lower() == operation


def _unnested(frame: dict[str, Any]) -> dict[str, Any]:
    """`session {operation: "get", args}` is the operation `session_get`."""
    inner = _read_args(frame.get("args"))
    name = inner.get("operation")
    if not isinstance(name, str) or loosely(f"session{name}") not in _BY_LOOSE_NAME:
        known = ", ".join(each.removeprefix("session_") for each in OPERATIONS if each.startswith("session_"))
        raise InvalidArgs(
            f"session needs operation: one of {known}.",
            'Call session {operation: "get", args: {sessionId}}.',
            argument="operation",
        )
    return frame | {"args": None} | inner | {"operation": f"session_{name}"}


def _find_operation(name: object, tool: object) -> Declaration:
    if not isinstance(name, str):
        raise InvalidRequest("The frame names no operation.", _SHAPE)
    declaration = OPERATIONS.get(name) or _BY_LOOSE_NAME.get(loosely(name))
    if declaration is None:
        (nearest,) = difflib.get_close_matches(name[:MAX_NAME_CHARS].lower(), OPERATIONS, n=1, cutoff=0)
        raise UnknownOperation(f"There is no operation {quote(name)}.", f"Did you mean {nearest}?")
    if tool and not (isinstance(tool, str) and tool.lower().removeprefix("thoughtbox_") == declaration.tool):
        raise UnknownOperation(
            f"{declaration.name} is an operation of the {declaration.tool}, not of the tool given.",
            f'Call {declaration.name} with "tool": "{declaration.tool}", or leave tool out.',
        )
    return declaration


def _read_args(args: object) -> dict[str, Any]:
    if args is None or args == "":
        return {}
    try:
        args = JSON.decode(args) if isinstance(args, str) else args
    except InvalidRequest:
        args = None
    if not isinstance(args, dict):
        raise InvalidArgs("args must be an object, or a JSON string of one.", _SHAPE, argument="args")
    return args
