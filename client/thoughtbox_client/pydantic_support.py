"""Lets pydantic validate and serialize our records, as frameworks ask of it when a method is made a tool.

Only pydantic calls these hooks, so the SDK neither needs nor loads it.
"""

import dataclasses
import functools
from typing import Any, get_type_hints

import msgspec

from thoughtbox_protocol.fields import Record


def add_pydantic_hooks() -> None:
    hooks = {
        "__get_pydantic_core_schema__": classmethod(_core_schema),
        "__pydantic_serializer__": _Serializer(),
    }
    for name, hook in hooks.items():
        setattr(Record, name, hook)


def _core_schema(record: type[Record], source: object, handler: Any) -> Any:
    """Validate as a dataclass with the same fields, and then make the record."""
    from pydantic_core import core_schema

    def validate(value: object, as_dataclass: Any) -> Record:
        return value if isinstance(value, record) else record(**vars(as_dataclass(value)))

    return core_schema.no_info_wrap_validator_function(
        validate,
        handler.generate_schema(_dataclass_like(record)),
        serialization=core_schema.plain_serializer_function_ser_schema(_plain),
    )


@functools.cache
def _dataclass_like(record: type[Record]) -> type:
    hints = get_type_hints(record)
    fields = []
    for each in msgspec.structs.fields(record):
        given = {"default": each.default, "default_factory": each.default_factory}
        defaults: dict[str, Any] = {
            name: value for name, value in given.items() if value is not msgspec.NODEFAULT
        }
        # UNSET has no schema. The fields that use it are absent or null.
        hint = None if each.default is msgspec.UNSET else hints[each.name]
        fields.append((each.name, hint, dataclasses.field(**(defaults if hint else {"default": None}))))
    namespace = {"__doc__": record.__doc__ or record.__name__}
    return dataclasses.make_dataclass(record.__name__, fields, namespace=namespace, kw_only=True)


def _plain(record: Record) -> dict[str, Any]:
    return {
        name: value for name, value in msgspec.structs.asdict(record).items() if value is not msgspec.UNSET
    }


class _Serializer:
    """pydantic looks for this on a value whose type it was not told, such as a tool's result."""

    def __get__(self, record: Record | None, owner: type) -> Any:
        if record is None:
            raise AttributeError("__pydantic_serializer__")
        try:
            from pydantic_core import SchemaSerializer, core_schema
        except ImportError:
            raise AttributeError("__pydantic_serializer__") from None
        plain = core_schema.plain_serializer_function_ser_schema(_plain)
        return SchemaSerializer(core_schema.any_schema(serialization=plain))
