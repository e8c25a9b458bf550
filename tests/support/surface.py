"""What programs may rely on: the packages' exports, the wire and the command line.

It is read through public names alone, so that modules can move. Each part is described by up to three lists:
what it `has`, which may grow; its `order`, which may grow at the end; and what it `needs`, which may shrink.

At a release, `python -m tests.support.surface` records the surface that later versions must keep.
"""

import argparse
import importlib
import inspect
import json
import runpy
from pathlib import Path
from unittest import mock

import thoughtbox_protocol

RELEASED = Path(__file__).parents[1] / "released_surface.json"
SCHEMA = Path(__file__).parents[2] / "docs" / "schema.json"
PACKAGES = ("thoughtbox_client", "thoughtbox_protocol", "thoughtbox_reasoning")
SPECIAL_METHODS = ("__aenter__", "__aexit__", "__enter__", "__exit__", "__iter__", "__len__", "__bool__")


def current():
    parts = {}
    for name in PACKAGES:
        parts |= of_package(importlib.import_module(name))
    # Another test holds the schema to the declarations.
    return parts | of_schema(json.loads(SCHEMA.read_text(encoding="utf-8"))) | of_parser(_main_parser())


def breaks(released, now):
    """A sentence for each change that could break a program written against `released`."""
    found = []
    for name, old in released.items():
        if (new := now.get(name)) is None:
            found.append(f"{name} is gone")
            continue
        found += [f"{name} has lost {each}" for each in old.get("has", []) if each not in new.get("has", [])]
        found += [f"{name} now needs {each}" for each in new.get("needs", []) if _is_new_need(each, old)]
        if (order := old.get("order", [])) != new.get("order", [])[: len(order)]:
            found.append(f"{name} no longer starts with {', '.join(order)}")
    return found


def _is_new_need(name, old):
    """A new optional argument may have required fields, since no old program passes it."""
    parent = name.rpartition(".")[0]
    return name not in old.get("needs", []) and (not parent or f"{parent}: object" in old["has"])


def of_package(package):
    exported = {name: getattr(package, name) for name in package.__all__}
    parts = {}
    for name, value in exported.items():
        path = f"{package.__name__}.{name}"
        if not callable(value):
            parts[path] = {"has": [f"the value {value!r}"]}
            continue
        parts[path] = _of_callable(value)
        if inspect.isclass(value):
            bases = [base for base, each in exported.items() if any(each is one for one in value.__mro__[1:])]
            parts[path]["has"] += [f"the base {base}" for base in bases]
            for member in _public_members(value):
                attribute = getattr(value, member, None)
                if inspect.isroutine(attribute):
                    parts[f"{path}.{member}"] = _of_callable(attribute)
                else:
                    parts[path]["has"].append(f".{member}")
    if error := exported.get("ThoughtboxError"):
        for name, value in exported.items():
            if inspect.isclass(value) and issubclass(value, error):
                parts[f"{package.__name__}.{name}"]["has"].append(f"the code {value.code}")
    return parts


def _public_members(kind):
    # What Python and libraries add to a class differs between their versions.
    ours = [each for each in kind.__mro__ if each.__module__.startswith("thoughtbox")]
    names = {name for each in ours for name in (*vars(each), *inspect.get_annotations(each))}
    return sorted(name for name in names if not name.startswith("_") or name in SPECIAL_METHODS)


def _of_callable(function):
    part = {"has": ["async"] * inspect.iscoroutinefunction(function), "order": [], "needs": []}
    for each in inspect.signature(function).parameters.values():
        if each.name == "self":
            continue
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            part["has"].append(each.kind.description)
            continue
        if each.kind is not each.POSITIONAL_ONLY:
            part["has"].append(each.name)
        if each.kind is not each.KEYWORD_ONLY:
            part["order"].append(each.name)
        if each.default is each.empty:
            part["needs"].append(each.name)
    return part


def of_schema(schema):
    """The order of an operation's arguments matters only in the SDK, and is held with its methods."""
    definitions, parts = schema["$defs"], {}

    def facts(shape, path, is_input, within=()):
        """Yields pairs of a list's name and an entry. A private record's name is left out, as it may change."""
        if name := shape.get("$ref", "").rpartition("/")[2]:
            if name in within or (name in thoughtbox_protocol.__all__ and not is_input):
                yield "has", f"{path}: {name if name in thoughtbox_protocol.__all__ else 'object'}"
            else:
                yield from facts(definitions[name], path, is_input, (*within, name))
        for each in shape.get("anyOf", []):
            yield from facts(each, path, is_input, within)
        for value in [shape["const"]] if "const" in shape else shape.get("enum", []):
            yield "has", f"{path} = {value}"
        if path and "enum" not in shape and shape.get("type", "null") != "null":
            yield "has", f"{path}: {shape['type']}"
        for key in ("items", "additionalProperties"):
            if isinstance(shape.get(key), dict):
                yield from facts(shape[key], f"{path}[]", is_input, within)
        for field, each in shape.get("properties", {}).items():
            inner = f"{path}.{field}".lstrip(".")
            yield from list(facts(each, inner, is_input, within)) or [("has", inner)]
            if field in shape.get("required", []):
                yield ("needs", inner) if is_input else ("has", f"{inner}, always")

    def add(name, shape, is_input=False):
        part = parts[name] = {"has": [], "needs": []}
        for kind, entry in dict.fromkeys(facts(shape, "", is_input)):
            part[kind].append(entry)

    for request in definitions["RequestFrame"]["anyOf"]:
        fields = request["properties"]
        name = fields["operation"]["const"]
        add(f"arguments of {name}", fields["args"], is_input=True)
        parts[f"arguments of {name}"]["has"].append(f"the tool {fields['tool']['const']}")
        add(f"result of {name}", schema["operations"][name]["result"])
    for name, shape in definitions.items():
        if name in thoughtbox_protocol.__all__ or (name.endswith("Frame") and name != "RequestFrame"):
            add(f"{name} on the wire", shape)
    return parts


def of_parser(parser, command="thoughtbox"):
    part = {"has": [], "order": [], "needs": []}
    parts = {command: part}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                parts |= of_parser(subparser, f"{command} {name}")
            continue
        if not action.option_strings:
            part["order"].append(str(action.metavar or action.dest))
        names = action.option_strings or part["order"][-1:]
        forms = {0: ["alone"], None: ["with a value"], "?": ["alone", "with a value"]}
        forms |= {"+": ["with a value", "with several"], "*": ["alone", "with a value", "with several"]}
        part["has"] += [f"{name} {form}" for name in names for form in forms[action.nargs]]
        part["has"] += [f"{names[-1]} = {choice}" for choice in action.choices or ()]
        if action.required and action.nargs != "*":
            part["needs"].append(names[-1])
    return parts


def _main_parser():
    """The parser that `python -m thoughtbox_cli` builds, caught as it is about to be used."""
    stop = mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit)
    with stop as parse_args:
        try:
            runpy.run_module("thoughtbox_cli", run_name="__main__")
        except SystemExit:
            return parse_args.call_args.args[0]


if __name__ == "__main__":
    lines = [
        f"{json.dumps(name)}: {json.dumps({kind: entries for kind, entries in part.items() if entries})}"
        for name, part in current().items()
    ]
    RELEASED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
