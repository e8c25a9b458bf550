"""How an operation is declared. Validation, routing, authorisation and the SDK all read the declaration."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Generic, Literal, TypeVar, get_args

from thoughtbox_protocol.fields import Id, Name, Positive, Record

Tool = Literal["hub", "gateway"]


class Access(Enum):
    """Who may call an operation.

    The admin counts as the coordinator of every workspace. For reads, a viewer counts as a member of its
    workspace.
    """

    OPEN = "anyone, even without the server's key"
    KEY_HOLDER = "anyone; on a server with a key, whoever has shown it"
    ANYONE = "anyone; on a server with a key, any registered agent"
    IDENTIFIED = "a registered agent, a viewer or the admin"
    REGISTERED = "a registered agent"
    WATCHER = "a member; on a server without a key, also a caller with no identity"
    MEMBER = "a member of the workspace, or the creator of a lone session"
    COORDINATOR = "the workspace's coordinator"
    ADMIN = "the admin"

    @property
    def stage(self) -> int:
        """The hub's disclosure stage: 0 on arrival, 1 once registered, 2 inside a workspace."""
        if self in (Access.OPEN, Access.KEY_HOLDER, Access.ANYONE):
            return 0
        return 1 if self in (Access.IDENTIFIED, Access.REGISTERED) else 2


class Result(Record, kw_only=True):
    """The base of all results.

    One about a workspace or a session is current as of `seq`, so a stream can start there.
    """

    seq: int = 0
    mark: str = ""
    warnings: list[str] = []  # noqa: RUF012 - msgspec copies an empty default


class Page(Result, kw_only=True):
    """One page of a list. Pass `nextCursor` as `cursor` to get the next."""

    next_cursor: str | None = None


R = TypeVar("R", bound=Result)


class Operation(Record, Generic[R], kw_only=True):
    """The arguments of a call whose result is an R. The first paragraph of the docstring is its help."""

    declaration: ClassVar["Declaration"]

    agent_id: Id | None = None
    agent_name: Name | None = None
    agent_token: Id | None = None


class Write(Operation[R], kw_only=True):
    """An operation that appends to a log. With an idempotency `key`, it is safe to retry."""

    key: Id | None = None


class Listing(Operation[R], kw_only=True):
    """An operation whose result is paged."""

    limit: Positive | None = None
    cursor: Id | None = None


@dataclass(frozen=True)
class Declaration:
    """What `@operation` records about an operation."""

    name: str
    tool: Tool
    access: Access
    args: type[Operation[Any]]
    result: type[Result]
    help: str
    background: bool
    aliases: Mapping[str, str]


OPERATIONS: dict[str, Declaration] = {}

_Declared = TypeVar("_Declared", bound=type[Operation[Any]])


def operation(
    name: str,
    tool: Tool,
    access: Access,
    *,
    background: bool = False,
    aliases: Mapping[str, str] | None = None,
) -> Callable[[_Declared], _Declared]:
    """Declare the decorated class as the arguments of the operation `name`, and add it to OPERATIONS.

    A `background` operation is one that a client makes while its agent is idle. It renews no lease. `aliases`
    maps an alternative name to an argument, and applies when that argument is not given.
    """

    def declare(args: _Declared) -> _Declared:
        (result,) = get_args(vars(args)["__orig_bases__"][0])
        summary = " ".join(inspect.cleandoc(args.__doc__ or "").partition("\n\n")[0].split())
        args.declaration = OPERATIONS[name] = Declaration(
            name, tool, access, args, result, summary, background, aliases or {}
        )
        return args

    return declare
