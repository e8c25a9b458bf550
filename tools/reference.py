"""Write the reference, the JSON Schema and the SDK's event types from the declarations: `make reference`."""

import inspect
import json
import typing
from pathlib import Path

import msgspec
from msgspec import inspect as types

from thoughtbox_protocol import Claim, errors, events
from thoughtbox_protocol.operation import Listing, Result, Write
from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_protocol.usage import alternatives, describe, own_arguments
from thoughtbox_server.api.routes import ROUTES

DOCS = Path(__file__).parent.parent / "docs"
ERRORS = errors.ThoughtboxError.__subclasses__()

INTRODUCTION = """\
# Operations

Generated from the declarations by `make reference`. [protocol.md](protocol.md) explains frames, streams and
identity; [schema.json](schema.json) holds all this as JSON Schema. The SDK has a method of the same name for
each operation, with the arguments in snake_case and in the order given here.

- Every operation also takes `agentId`, `agentName` and `agentToken`, to say who is calling.
- A **write** also takes `key`, which makes it safe to repeat.
- A **paged** one takes `limit` and `cursor`, and returns `nextCursor` when there is more.
- Every result may hold `warnings`; one about a workspace or a session holds its `seq` and `mark`.
- `?` marks what may be absent.
"""


def markdown():
    sections, records = [INTRODUCTION], {}
    for tool in ("hub", "gateway"):
        declarations = [each for each in OPERATIONS.values() if each.tool == tool]
        sections += [
            f"## The {tool}\n",
            " · ".join(f"[{each.name}](#{each.name})" for each in declarations) + "\n",
        ]
        sections += [_operation(each, records) for each in declarations]
    rows = [
        f"| `{name}` | {_data_of(kind, records)} | {_one_line(kind)} |"
        for name, kind in events.EVENTS.items()
    ]
    sections.append(_table("## Events", ("type", "`data`", "note"), rows))
    sections.append(
        _table(
            "## Errors", ("code", "meaning"), [f"| `{each.code}` | {_one_line(each)} |" for each in ERRORS]
        )
    )
    described = {}
    while undescribed := records.keys() - described.keys():
        described |= {name: _fields(records[name], records) for name in undescribed}
    sections.append("## Records\n")
    sections += [
        f"### {name}\n\n{_paragraph(records[name])}{described[name]}\n" for name in sorted(described)
    ]
    return "\n".join(sections)


def schema():
    declarations, kinds = list(OPERATIONS.values()), list(events.EVENTS.values())
    refs, definitions = msgspec.json.schema_components(
        [*(each.args for each in declarations), *(each.result for each in declarations), *kinds]
    )
    for struct, fields in _always_sent().items():
        definitions[struct.__name__]["required"] += fields
    names, text = list(OPERATIONS), {"type": "string"}
    args, results = (dict(zip(names, refs[start:], strict=False)) for start in (0, len(names)))
    request_id = {"type": ["number", "string", "null"]}
    error = _object({"code": {"enum": [each.code for each in ERRORS]}, "message": text, "hint": text})
    presence = _object({"agentId": text, "status": {"enum": ["online", "offline"]}})
    frames = {
        "RequestFrame": {
            "anyOf": [
                _object(
                    {"operation": {"const": each.name}, "args": args[each.name]},
                    optional={"id": request_id, "tool": {"const": each.tool}, "key": text},
                )
                for each in declarations
            ]
        },
        "ResultFrame": _object({"id": request_id, "result": {"type": "object"}}),
        "ErrorFrame": _object({"id": request_id, "error": error}),
        "EventsFrame": _object(
            {"workspaceId": text, "events": {"type": "array", "items": {"anyOf": refs[-len(kinds) :]}}}
        ),
        "PresenceFrame": _object({"workspaceId": text, "presence": {"type": "array", "items": presence}}),
        "StreamErrorFrame": _object({"workspaceId": text, "error": error}),
    }
    document = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A Thoughtbox frame",
        "description": "`operations` gives each result's shape. Later releases add fields and events.",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in frames],
        "operations": {name: {"args": args[name], "result": results[name]} for name in names},
        "$defs": frames | definitions,
    }
    # One definition a line: short enough to ship, and a change still shows as a small diff.
    parts = (f"{json.dumps(key)}: {_lines(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(parts) + "\n}\n"


def event_types():
    """A subclass of each event, known only to type checkers, whose `type` is a literal."""
    # With plain `str`, an unknown event would pass every comparison, and its `data` is Any.
    tags = {kind.__name__: tag for tag, kind in events.EVENTS.items()} | {
        "UnknownEvent": "of a later release"
    }
    classes = (
        f'class {name}(events.{name}):\n    @property\n    def type(self) -> Literal["{tag}"]: ...\n\n'
        for name, tag in tags.items()
    )
    union = "\n    | ".join(tags)
    return (
        "# Generated from the events by `make reference`.\n\n"
        "from typing import Literal, TypeAlias\n\nfrom thoughtbox_protocol import events\n\n"
        f"{''.join(classes)}AnyEvent: TypeAlias = (\n    {union}\n)\n"
    )


FILES = {
    DOCS / "operations.md": markdown,
    DOCS / "schema.json": schema,
    DOCS.parent / "client/thoughtbox_client/event_types.pyi": event_types,
}


def _always_sent():
    """The fields that have a default only because the server fills them in after making the record."""
    with_position, others = set(), set()
    for name, declaration in OPERATIONS.items():
        route = ROUTES[name]
        needs_workspace = any(
            each.name == "workspace_id" and each.required for each in own_arguments(declaration.args)
        )
        (with_position if route.rule or (route.query and needs_workspace) else others).add(declaration.result)
    return (
        {kind: ["seq", "mark", "at"] for kind in events.EVENTS.values()}
        | {result: ["seq", "mark"] for result in with_position - others}
        | {Claim: ["seq"]}
    )


def _lines(value):
    if not isinstance(value, dict):
        return json.dumps(value)
    lines = (f"  {json.dumps(key)}: {json.dumps(each, ensure_ascii=False)}" for key, each in value.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def _object(required, optional=None):
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def _operation(declaration, records):
    traits = [
        name for name, base in (("write", Write), ("paged", Listing)) if issubclass(declaration.args, base)
    ]
    rows = [
        f"| `{field.encode_name}{'' if field.required else '?'}` | {describe(types.type_info(field.type))}"
        f"{'' if field.required or field.default is None else f'; default `{json.dumps(field.default)}`'} |"
        for field in own_arguments(declaration.args)
        if not (issubclass(declaration.args, Listing) and field.name in Listing.__struct_fields__)
    ]
    arguments = _table("", ("argument", "type"), rows).lstrip() + "\n" if rows else ""
    fields = _fields(declaration.result, records, hidden=(*Result.__struct_fields__, "next_cursor"))
    return (
        f"### {declaration.name}\n\n{_paragraph(declaration.args)}"
        f"For {declaration.access.value}.{''.join(f' **{trait}**' for trait in traits)}\n\n{arguments}"
        f"Result: {fields or 'nothing more'}. {_one_line(declaration.result) if fields else ''}".rstrip()
        + "\n"
    )


def _fields(struct, records, hidden=()):
    shown = [field for field in types.type_info(struct).fields if field.name not in hidden]
    return ", ".join(
        f"`{each.encode_name}{'' if each.required else '?'}`{_link(each.type, records)}" for each in shown
    )


def _link(kind, records):
    for each in alternatives(kind):
        if isinstance(each, types.StructType):
            records[each.cls.__name__] = each.cls
            return f" ([{each.cls.__name__}](#{each.cls.__name__.lower()}))"
        if inner := getattr(each, "item_type", None) or getattr(each, "value_type", None):
            return _link(inner, records)
    return ""


def _data_of(kind, records):
    return _link(types.type_info(typing.get_type_hints(kind)["data"]), records)[2:-1]


def _paragraph(declared):
    return f"{inspect.cleandoc(declared.__doc__)}\n\n" if declared.__doc__ else ""


def _one_line(declared):
    return " ".join((declared.__doc__ or "").split())


def _table(heading, columns, rows):
    return "\n".join([heading, "", f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", *rows]) + "\n"


if __name__ == "__main__":
    for file, generate in FILES.items():
        file.write_text(generate(), encoding="utf-8")
