"""A client method whose arguments, result and help are those of an operation's declaration."""

import inspect
import re
from collections.abc import Callable, Coroutine
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, get_type_hints, overload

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
        self._declared = declared
        self._functions: dict[type, Any] = {}

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, client: _Async, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    @overload
    def __get__(self, client: _Blocking, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: None, owner: type) -> Callable[..., Any]: ...
    def __get__(self, client: object, owner: type) -> Any:
        if owner not in self._functions:
            self._functions[owner] = self._function_for(owner)
        return self._functions[owner].__get__(client, owner)

    def _function_for(self, owner: type) -> Any:
        """Frameworks make a tool from a function's signature, hints and docstring, and await it if it is async."""
        declared: Any = self._declared

        async def awaited(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            return await self._send(declared(*args, **kwargs))

        def blocking(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            return self._send(declared(*args, **kwargs))

        hints, result = get_type_hints(declared), declared.declaration.result
        parameters = [
            each.replace(annotation=hints[name])
            for name, each in inspect.signature(declared).parameters.items()
        ]
        this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        function = awaited if hasattr(owner, "__aenter__") else blocking
        function.__name__, function.__qualname__ = self._name, f"{owner.__name__}.{self._name}"
        function.__doc__ = _in_python_names(inspect.cleandoc(declared.__doc__))
        function.__annotations__ = {each.name: each.annotation for each in parameters} | {"return": result}
        vars(function)["__signature__"] = inspect.Signature([this, *parameters], return_annotation=result)
        return function


def _in_python_names(text: str) -> str:
    """Respell what a declaration's help quotes from the wire: `related: false` becomes `related=False`."""

    def respell(quoted: re.Match[str]) -> str:
        code = re.sub(r"(?<=[a-z])[A-Z]", lambda capital: f"_{capital[0].lower()}", quoted[0])
        return re.sub(r": (true|false)\b", lambda value: f"={value[1].title()}", code)

    return re.sub(r"`[^`]*`", respell, text)
