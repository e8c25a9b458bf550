"""What answers each operation: its handler if it has one, else its rule or its query."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, NamedTuple, TypeVar

from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_protocol.operations.channels import PostMessage
from thoughtbox_protocol.operations.thoughts import AddThought
from thoughtbox_server.dispatch.context import Context
from thoughtbox_server.rules import RULES, operation_of

# These change nothing about who is calling or where later calls go. So the connection's next request need
# not wait for the disk: it can join the same log's queue, and share the same commit.
PIPELINED = (AddThought, PostMessage)


class LongPoll(NamedTuple):
    """An answer that may take long. It holds up no later request, and is cancelled if the connection ends."""

    wait: Callable[[], Coroutine[Any, Any, Result]]


Answer = Result | LongPoll
Handler = Callable[[Context, Any], Awaitable[Answer]]

HANDLERS: dict[type[Operation[Any]], Handler] = {}

_Handler = TypeVar("_Handler", bound=Handler)


def handler(function: _Handler) -> _Handler:
    """For an operation that needs more than one log's state."""
    HANDLERS[operation_of(function)] = function
    return function


def is_pipelined(args: Operation[Any]) -> bool:
    """A last thought is not, since it ends the caller's active session."""
    return args.next_thought_needed if isinstance(args, AddThought) else isinstance(args, PIPELINED)


async def answer(context: Context, args: Operation[Any]) -> Answer:
    if handle := HANDLERS.get(type(args)):
        return await handle(context, args)
    result: Result = await (context.write(args) if type(args) in RULES else context.read(args))
    return result
