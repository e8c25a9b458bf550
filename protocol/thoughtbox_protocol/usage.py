"""Say in words what an operation takes, for error hints and the reference."""

from typing import Any

import msgspec
from msgspec import inspect as types

from thoughtbox_protocol.operation import Operation, Write

_COMMON_ARGUMENTS = frozenset(Write.__struct_fields__)


def usage(declared: type[Operation[Any]]) -> str:
    """Format an operation's signature, such as `claim_problem {workspaceId, problemId, branchId?}`."""
    names = [field.encode_name + ("" if field.required else "?") for field in own_arguments(declared)]
    return f"{declared.declaration.name} {{{', '.join(names)}}}"


def own_arguments(declared: type[Operation[Any]]) -> list[msgspec.structs.FieldInfo]:
    """The arguments of an operation, without those that all operations or all writes take."""
    common = _COMMON_ARGUMENTS if issubclass(declared, Write) else Operation.__struct_fields__
    return [field for field in msgspec.structs.fields(declared) if field.name not in common]


def alternatives(kind: types.Type) -> tuple[types.Type, ...]:
    """The types that a value may have, leaving out null."""
    if isinstance(kind, types.Metadata):
        return alternatives(kind.type)
    if isinstance(kind, types.UnionType):
        return tuple(each for member in kind.types for each in alternatives(member))
    return () if isinstance(kind, types.NoneType) else (kind,)


def describe(kind: types.Type) -> str:
    """Describe a type in words, such as "an integer from 1"."""
    return " or ".join(map(_describe_one, alternatives(kind))) or "null"


def _describe_one(kind: types.Type) -> str:
    match kind:
        case types.StrType(min_length=int(shortest)) if shortest > 1:
            return f"a string of at least {shortest} characters"
        case types.StrType():
            return "a string"
        case types.BoolType():
            return "true or false"
        case types.IntType() | types.FloatType():
            noun = "an integer" if isinstance(kind, types.IntType) else "a number"
            lowest = "" if kind.ge is None else f" from {kind.ge:,}"
            return noun + lowest + ("" if kind.le is None else f" to {kind.le:,}")
        case types.LiteralType():
            return "one of " + ", ".join(map(str, kind.values))
        case types.DateTimeType():
            return "a time such as 2026-01-01T10:00:00Z"
        case types.ListType():
            at_least = "" if kind.min_length == kind.max_length else "at least "
            count = f" of {at_least}{kind.min_length}" if kind.min_length else ""
            return f"a list{count}, each {describe(kind.item_type)}"
        case types.StructType():
            fields = (f"{field.encode_name}: {describe(field.type)}" for field in kind.fields)
            return f"an object {{{'; '.join(fields)}}}"
        case _:
            return "an object"
