"""A program written against the last release keeps working: the surface may grow, and nothing else."""

import argparse
import copy
import json
import types

import pytest

from tests.support import surface
from tests.support.mcp import over_http
from tests.support.wire import http


def test_the_released_surface_is_kept():
    released = json.loads(surface.RELEASED.read_text(encoding="utf-8"))

    assert surface.breaks(released, surface.current()) == []


@pytest.mark.sqlite_only
async def test_the_released_routes_are_served(server, connect):
    for path in ("/", "/healthz", "/readyz", "/metrics"):
        assert http(server, path)[0] == 200, path
    assert http(server, "/call", {"operation": "hello"})[0] == 200
    for codec in ("json", "msgpack"):
        assert (await connect(server, codec)).socket.subprotocol == f"thoughtbox.v1.{codec}"
    async with over_http(server) as model:
        tools = (await model.client.list_tools()).tools
    assert {each.name for each in tools} >= {"thoughtbox_hub", "thoughtbox_gateway"}


def package_of(**exported):
    return surface.of_package(types.SimpleNamespace(__name__="package", __all__=list(exported), **exported))


@pytest.mark.parametrize(
    ("exported", "is_break"),
    [
        ({"f": lambda a, b=1, c=2, *, k=0, new=0: None, "g": lambda: None}, False),
        ({"f": lambda a=0, b=1, k=0: None}, False),
        ({"g": lambda a, b=1, *, k=0: None}, True),
        ({"f": lambda a, b=1: None}, True),
        ({"f": lambda a, renamed=1, *, k=0: None}, True),
        ({"f": lambda a, c=2, b=1, *, k=0: None}, True),
        ({"f": lambda a, *, b=1, k=0: None}, True),
        ({"f": lambda a, /, b=1, *, k=0: None}, True),
        ({"f": lambda a, b, *, k=0: None}, True),
        ({"f": lambda a, b=1, *, k=0, new: None}, True),
    ],
)
def test_a_signature_may_only_grow(exported, is_break):
    released = package_of(f=lambda a, b=1, *, k=0: None)

    assert bool(surface.breaks(released, package_of(**exported))) == is_break


@pytest.mark.parametrize(
    ("change", "is_break"),
    [
        (lambda args, result, event: args["properties"].update(new={"type": "string"}), False),
        (lambda args, result, event: result["properties"].update(new={"type": "string"}), False),
        (lambda args, result, event: args["properties"].update(new=copy.deepcopy(result)), False),
        (lambda args, result, event: args["required"].remove("content"), False),
        (lambda args, result, event: args["required"].append("scope"), True),
        (lambda args, result, event: args["properties"].pop("scope"), True),
        (lambda args, result, event: args["properties"].update(content={"type": "integer"}), True),
        (lambda args, result, event: result["properties"].pop("messageId"), True),
        (lambda args, result, event: result["required"].remove("messageId"), True),
        (lambda args, result, event: event["properties"].update(type={"enum": ["renamed"]}), True),
    ],
)
def test_the_wire_may_only_grow(change, is_break):
    released = json.loads(surface.SCHEMA.read_text(encoding="utf-8"))
    changed = copy.deepcopy(released)
    names = [each["$ref"].rpartition("/")[2] for each in changed["operations"]["post_message"].values()]
    change(*(changed["$defs"][name] for name in [*names, "MessagePosted"]))

    assert bool(surface.breaks(surface.of_schema(released), surface.of_schema(changed))) == is_break


def command_of(arguments):
    parser = argparse.ArgumentParser()
    command = parser.add_subparsers().add_parser("export")
    for name, options in arguments.items():
        command.add_argument(name, **options)
    return surface.of_parser(parser)


@pytest.mark.parametrize(
    ("arguments", "is_break"),
    [
        ({"a": {}, "b": {}, "c": {"nargs": "?"}, "--as": {"choices": "xyz"}, "--new": {}}, False),
        ({"a": {}, "b": {}}, True),
        ({"b": {}, "a": {}, "--as": {"choices": "xy"}}, True),
        ({"a": {}, "b": {}, "c": {}, "--as": {"choices": "xy"}}, True),
        ({"a": {}, "b": {}, "--as": {"choices": "x"}}, True),
        ({"a": {}, "b": {}, "--as": {"choices": "xy", "required": True}}, True),
    ],
)
def test_a_command_may_only_grow(arguments, is_break):
    released = command_of({"a": {}, "b": {}, "--as": {"choices": "xy"}})

    assert bool(surface.breaks(released, command_of(arguments))) == is_break
