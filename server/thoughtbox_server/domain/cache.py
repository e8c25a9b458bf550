"""What every page of a result needs is worked out once, or reading all the pages would be quadratic."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from thoughtbox_server.domain.state import State

P = ParamSpec("P")
T = TypeVar("T")


def until_next_event(compute: Callable[Concatenate[State, P], T]) -> Callable[Concatenate[State, P], T]:
    """Keeps the last answer for each log. An answer must not be changed, and must not refer to the state."""
    last: WeakKeyDictionary[State, tuple[object, T]] = WeakKeyDictionary()

    @functools.wraps(compute)
    def answer(state: State, /, *args: P.args, **options: P.kwargs) -> T:
        question = (state.position, args, options)
        if state not in last or last[state][0] != question:
            last[state] = question, compute(state, *args, **options)
        return last[state][1]

    return answer
