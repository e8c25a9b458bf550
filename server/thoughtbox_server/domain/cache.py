"""A cache for what all the pages of a result share. Without it, reading every page would take quadratic time."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from thoughtbox_server.domain.state import State

P = ParamSpec("P")
T = TypeVar("T")


def until_next_event(compute: Callable[Concatenate[State, P], T]) -> Callable[Concatenate[State, P], T]:
    """Cache a function's latest result for each log, until the log grows or the arguments change.

    Callers must not modify the result. It must not refer to the state, which could then never be freed.
    """
    last: WeakKeyDictionary[State, tuple[object, T]] = WeakKeyDictionary()

    @functools.wraps(compute)
    def answer(state: State, /, *args: P.args, **options: P.kwargs) -> T:
        question = (state.position, args, options)
        if state not in last or last[state][0] != question:
            last[state] = question, compute(state, *args, **options)
        return last[state][1]

    return answer
