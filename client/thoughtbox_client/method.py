"""A client method whose arguments, result and help are those of an operation's declaration."""

import inspect
from collections.abc import Callable, Coroutine
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, overload

from thoughtbox_protocol.operation import Operation, Result

P = ParamSpec("P")
R = TypeVar("R", bound=Result)


class _Async(Protocol):
    """`Client`, described by its shape because its module imports this one."""

    async def __aenter__(self) -> Any: ...


class _Blocking(Protocol):
    """`BlockingClient`, likewise."""

    def __enter__(self) -> Any: ...


class Method(Generic[P, R]):
    def __init__(self, declared: Callable[P, Operation[R]]) -> None:
        def method(client: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
            return client._send(declared(*args, **kwargs))

        this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        signature = inspect.Signature([this, *inspect.signature(declared).parameters.values()])
        vars(method)["__signature__"], method.__doc__ = signature, declared.__doc__
        self._function = method

    def __set_name__(self, owner: type, name: str) -> None:
        self._function.__name__ = self._function.__qualname__ = name

    @overload
    def __get__(self, client: _Async, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    @overload
    def __get__(self, client: _Blocking, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: None, owner: type) -> Callable[..., Any]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._function.__get__(client, owner)
