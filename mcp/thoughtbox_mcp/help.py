"""`help`, and the catalogue behind the resources: everything that the tool definitions leave out."""

import difflib
import inspect
from typing import Any

from msgspec import NODEFAULT, json
from msgspec import inspect as types

from thoughtbox_mcp.definitions import HIDDEN_ARGUMENTS, OFFERED, offered_by
from thoughtbox_protocol.arguments import loosely
from thoughtbox_protocol.errors import UnknownOperation
from thoughtbox_protocol.limits import MAX_NAME_CHARS
from thoughtbox_protocol.operation import Declaration, Listing, Tool
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.usage import alternatives, describe, own_arguments

_EVERY_CALL = (
    "Any call also takes agentToken (the token from register, to act as that agent), agentId (an agent that "
    "registered here, or a new id to sign as your sub-agent) and agentName."
)
_PAGING = "Pass a result's nextCursor as cursor to read on."


def help_on(tool: Tool, name: object) -> dict[str, Any]:
    if not name or loosely(str(name)) == "help":
        return {"operations": {each.name: each.help for each in offered_by(tool)}, "note": _EVERY_CALL}
    if loosely(str(name)) == "session":
        nested = {
            key.removeprefix("session_"): each.help for key, each in OFFERED.items() if "session_" in key
        }
        return {"operations": nested, "note": "Call session_NAME, or session {operation: NAME, args}."}
    declaration = find_offered(str(name))
    arguments = {field.encode_name: _in_words(field) for field in _fields(declaration)}
    note = f"{_PAGING} {_EVERY_CALL}" if issubclass(declaration.args, Listing) else _EVERY_CALL
    return {**_about(declaration), "args": arguments, "example": _example(declaration), "note": note}


def find_offered(name: str) -> Declaration:
    for each in OFFERED.values():
        if loosely(each.name) == loosely(name):
            return each
    (nearest,) = difflib.get_close_matches(name[:MAX_NAME_CHARS].lower(), OFFERED, n=1, cutoff=0)
    raise UnknownOperation(
        f"These tools have no operation {quote(name)}.", f"Did you mean {nearest}? help lists them all."
    )


def catalogue_entry(declaration: Declaration) -> dict[str, Any]:
    _, structs = json.schema_components([declaration.args], ref_template="#/$defs/{name}")
    own = structs.pop(declaration.args.__name__)
    schema = {
        "type": "object",
        "properties": {
            each.encode_name: own["properties"][each.encode_name] for each in _fields(declaration)
        },
        "required": own["required"],
        **({"$defs": structs} if structs else {}),
    }
    return {**_about(declaration), "inputSchema": schema, "example": _example(declaration)}


def _about(declaration: Declaration) -> dict[str, Any]:
    return {
        "name": declaration.name,
        "tool": f"thoughtbox_{declaration.tool}",
        "description": " ".join(inspect.cleandoc(declaration.args.__doc__ or "").split()),
        "who": declaration.access.value,
        "stage": declaration.access.stage,
    }


def _fields(declaration: Declaration) -> list[types.Field]:
    shown = {field.encode_name for field in own_arguments(declaration.args)} - HIDDEN_ARGUMENTS
    info = types.type_info(declaration.args)
    assert isinstance(info, types.StructType)
    return [field for field in info.fields if field.encode_name in shown]


def _in_words(field: types.Field) -> str:
    if field.required:
        return describe(field.type)
    has_default = field.default is not None and field.default is not NODEFAULT
    return f"optional: {describe(field.type)}" + (
        f"; {json.encode(field.default).decode()} by default" if has_default else ""
    )


def _example(declaration: Declaration) -> dict[str, Any]:
    args = {
        each.encode_name: _sample(each.encode_name, each.type)
        for each in _fields(declaration)
        if each.required
    }
    return {"operation": declaration.name, "args": args}


def _sample(name: str, kind: types.Type) -> object:
    match alternatives(kind)[0]:
        case types.LiteralType(values=values):
            return values[0]
        case types.IntType(ge=lowest) | types.FloatType(ge=lowest):
            return lowest or 1
        case types.BoolType():
            return True
        case types.ListType(item_type=item, min_length=count):
            return [_sample(name, item)] * (count or 1)
        case types.StrType(min_length=shortest):
            return f"<{name}>".ljust(shortest or 0, ".")
        case types.StructType(fields=fields):
            return {
                each.encode_name: _sample(each.encode_name, each.type) for each in fields if each.required
            }
        case _:
            return {}
