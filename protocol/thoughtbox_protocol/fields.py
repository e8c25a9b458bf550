"""The types that arguments are made of, each with its limit."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from thoughtbox_protocol.limits import MAX_LIST_ITEMS, MAX_NAME_CHARS, MAX_TITLE_CHARS, MAX_WAIT_S

# The shape of a workspace's or a session's id.
LOG_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Record(Struct, rename="camel", omit_defaults=True):
    """A map on the wire: camelCase keys, and an unset field is absent rather than null."""


# A string with a `min_length` may not be blank. Every string is also held to MAX_TEXT_BYTES.
Id = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_CHARS)]
Name = Id
Title = Annotated[str, Meta(min_length=1, max_length=MAX_TITLE_CHARS)]
Text = Annotated[str, Meta(min_length=1)]
Token = Annotated[str, Meta(min_length=16, max_length=MAX_NAME_CHARS)]

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(ge=0, le=MAX_WAIT_S)]
ThoughtNumber = Annotated[int, Meta(ge=1, le=1_000_000_000)]

Names = Annotated[list[Name], Meta(max_length=MAX_LIST_ITEMS)]
ThoughtNumbers = Annotated[list[ThoughtNumber], Meta(max_length=MAX_LIST_ITEMS)]
Priority = Annotated[int, Meta(ge=-100, le=100)]
Path = Annotated[str, Meta(min_length=1, max_length=MAX_TITLE_CHARS)]
LineRanges = Annotated[
    list[Annotated[list[Count], Meta(min_length=2, max_length=2)]], Meta(max_length=MAX_LIST_ITEMS)
]
