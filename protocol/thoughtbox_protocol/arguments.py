"""Normalize and validate an operation's arguments, for every transport.

Models send snake_case names, quoted numbers, objects as JSON strings, placeholders such as "" and 0 for optional
arguments, and enums in any letter case. These are normalized first, and then msgspec validates against the
declaration.
"""

import difflib
import functools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import inspect as types

from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.errors import InvalidArgs, TooLarge
from thoughtbox_protocol.limits import MAX_TEXT_BYTES
from thoughtbox_protocol.operation import Operation
from thoughtbox_protocol.plain import check_plain, quote
from thoughtbox_protocol.usage import alternatives, describe, usage

_MAX_WARNINGS = 10
_LONGEST_ESCAPE_BYTES = 6
_SEPARATORS = str.maketrans("", "", "_- ")
_FAULTY_ARGUMENT = re.compile(r" - at `\$\.(\w+)")

Args = TypeVar("Args", bound=Operation[Any])


class _Argument(NamedTuple):
    name: str
    required: bool
    type: types.Type
    kinds: tuple[types.Type, ...]
    short_chars: int
    """Text no longer than this is within every limit. It is 0 for an argument that is not text."""


def loosely(name: str) -> str:
    """Normalize a name for comparison, by dropping separators and letter case."""
    return name.translate(_SEPARATORS).lower()


def read_arguments(declared: type[Args], given: Mapping[str, Any]) -> tuple[Args, list[str]]:
    """Return the validated arguments, and a warning for each that the operation doesn't take."""
    warnings: list[str] = []
    try:
        if declared.declaration.aliases:
            given = _without_aliases(declared, given)
        return _validate(declared, _tidy_fields(declared, given, warnings)), warnings
    except InvalidArgs as error:
        # A missing argument is often a misspelt one, which the warnings name.
        error.hint = " ".join([*warnings, error.hint or f"Call {usage(declared)}."])
        raise


def _without_aliases(declared: type[Args], given: Mapping[str, Any]) -> Mapping[str, Any]:
    for alias, name in declared.declaration.aliases.items():
        if not any(value and loosely(str(each)) == loosely(name) for each, value in given.items()):
            given = {
                name if loosely(str(each)) == loosely(alias) else each: value for each, value in given.items()
            }
    return given


@functools.cache
def _arguments_of(struct: type[msgspec.Struct]) -> dict[str, _Argument]:
    """Index a struct's arguments by their wire names and by their normalized names."""
    info = types.type_info(struct)
    assert isinstance(info, types.StructType)
    arguments = map(_argument_for, info.fields)
    return {spelling: each for each in arguments for spelling in (each.name, loosely(each.name))}


def _argument_for(field: types.Field) -> _Argument:
    kinds, short_chars = alternatives(field.type), 0
    if isinstance(kinds[0], types.StrType):
        short_chars = min(kinds[0].max_length or MAX_TEXT_BYTES, MAX_TEXT_BYTES // _LONGEST_ESCAPE_BYTES)
    return _Argument(field.encode_name, field.required, field.type, kinds, short_chars)


def _tidy_fields(
    struct: type[msgspec.Struct], given: Mapping[str, Any], warnings: list[str]
) -> dict[str, Any]:
    known = _arguments_of(struct)
    tidied = {}
    for name, value in given.items():
        argument = known.get(name) or known.get(loosely(str(name)))
        if argument is None:
            if len(warnings) < _MAX_WARNINGS:
                warnings.append(_unknown_argument(str(name), known))
        elif (
            type(value) is str
            and len(value) <= argument.short_chars
            and value.isprintable()
            and value.strip()
        ):
            tidied[argument.name] = value  # the common case: short, clean text
        elif value is not None and (argument.required or not _is_placeholder(value, argument.kinds[0])):
            check_plain(value, argument.name)
            tidied[argument.name] = _tidy(value, argument.kinds, argument.name, warnings)
    return tidied


def _is_placeholder(value: object, kind: types.Type) -> bool:
    """Whether this is an empty value that the argument has no meaning for. Some models fill in every argument."""
    match kind, value:
        case _, "":
            return True
        case types.BoolType(), _:
            return False
        case _, False:
            return True
        case types.IntType(ge=int(least)), 0 | "0":
            return least > 0
        case types.ListType(), []:
            return bool(kind.min_length)
        case types.ListType(), [*items]:
            return all(_is_placeholder(item, kind.item_type) for item in items)
    return False


def _unknown_argument(name: str, known: Mapping[str, _Argument]) -> str:
    nearest = difflib.get_close_matches(loosely(name[:100]), known, n=1, cutoff=0.7)
    suggestion = f" Did you mean {known[nearest[0]].name}?" if nearest else ""
    return f"Ignored the unknown argument {quote(name)}.{suggestion}"


def _tidy(value: Any, kinds: tuple[types.Type, ...], name: str, warnings: list[str]) -> Any:
    for kind in kinds:
        match kind, value:
            case types.StrType(), str():
                return _within_limits(value, kind, name)
            case types.LiteralType(), str():
                return next((each for each in kind.values if loosely(str(each)) == loosely(value)), value)
            case types.DictType(), dict():
                _check_size(value, name)
    # Text is tried first, so that in `int | str` a string of digits stays as it was sent.
    for kind in kinds:
        if isinstance(kind, types.StructType | types.ListType | types.DictType):
            parsed = _unquote(value, name)
            value = parsed if isinstance(parsed, dict | list) else value
        if isinstance(kind, types.StructType) and isinstance(value, dict):
            return _tidy_fields(kind.cls, value, warnings)
        if isinstance(kind, types.ListType) and not isinstance(value, dict):
            items = value if isinstance(value, list) else [value]
            if kind.max_length != kind.min_length:
                _check_length(len(items), kind.max_length, "items", name)
            item_kinds = alternatives(kind.item_type)
            return [_tidy(item, item_kinds, name, warnings) for item in items]
        if isinstance(kind, types.IntType | types.FloatType) and isinstance(value, str):
            # Read here rather than by msgspec, which would let "NaN" and "1e30" past check_plain.
            return _unquote(value, name)
    return value


def _unquote(value: Any, name: str) -> Any:
    if not isinstance(value, str):
        return value
    try:
        parsed = msgspec.json.decode(value)
    except (ValueError, RecursionError):
        return value
    if not isinstance(parsed, dict | list | int | float):
        return value
    check_plain(parsed, name)
    return parsed


def _within_limits(text: str, kind: types.StrType, name: str) -> str:
    _check_length(len(text), kind.max_length, "characters", name)
    if len(text) * _LONGEST_ESCAPE_BYTES > MAX_TEXT_BYTES:
        _check_size(text, name)
    if kind.min_length and (not text or text.isspace()):
        raise InvalidArgs(f"{name} is blank.", argument=name)
    return text


def _check_size(value: object, name: str) -> None:
    # Measured as JSON, the larger of the two encodings, so that whatever is stored fits in a frame.
    _check_length(size_of(value) - len('""'), MAX_TEXT_BYTES, "bytes as JSON", name)


def _check_length(length: int, limit: int | None, unit: str, name: str) -> None:
    if limit is not None and length > limit:
        raise TooLarge(
            f"{name} has {length:,} {unit}; the limit is {limit:,}.",
            "Shorten it, or split it over several calls.",
            argument=name,
            limit=limit,
        )


def _validate(declared: type[Args], tidied: dict[str, Any]) -> Args:
    try:
        args: Args = msgspec.convert(tidied, declared, strict=False)
    except msgspec.ValidationError as error:
        known = _arguments_of(declared)
        if faulty := _FAULTY_ARGUMENT.search(str(error)):
            name = faulty[1]
            shown = "what was sent" if "token" in name.lower() else quote(tidied[name])
            message = f"{name} must be {describe(known[name].type)}, not {shown}."
        else:
            name = next(each.name for each in known.values() if each.required and each.name not in tidied)
            message = f"{declared.declaration.name} needs {name}: {describe(known[name].type)}."
        raise InvalidArgs(message, argument=name) from None
    return args
