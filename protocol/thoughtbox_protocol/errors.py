"""One exception class for each error code. The server raises them, and the SDK raises them again."""

from collections.abc import Mapping
from typing import Any, ClassVar


class ThoughtboxError(Exception):
    """A refused or failed call. `message` names the cause, `hint` the fix, `details` any further fields."""

    code: str = "error"
    _by_code: ClassVar[dict[str, type["ThoughtboxError"]]] = {}

    def __init__(self, message: str, hint: str = "", **details: Any) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint
        self.details = details

    def __init_subclass__(cls) -> None:
        # A subclass of one of these shares its code, and must not take its place.
        cls._by_code.setdefault(cls.code, cls)

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".rstrip()

    def to_wire(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, "hint": self.hint, **self.details}

    @staticmethod
    def from_wire(fields: Mapping[str, Any]) -> "ThoughtboxError":
        details = dict(fields)
        code = details.pop("code")
        error = ThoughtboxError._by_code.get(code, ThoughtboxError)(**details)
        error.code = code
        return error


class InvalidRequest(ThoughtboxError):
    """The frame is not a request, or its key was used before with other arguments."""

    code = "invalid_request"


class UnknownOperation(ThoughtboxError):
    """No operation has that name. The hint gives the nearest."""

    code = "unknown_operation"


class InvalidArgs(ThoughtboxError):
    """An argument is missing or wrong. `argument` names it."""

    code = "invalid_args"


class Unauthenticated(ThoughtboxError):
    """The call needs a token or the server's key, or the one given is not valid."""

    code = "unauthenticated"


class Forbidden(ThoughtboxError):
    """The caller is known, and may not do this."""

    code = "forbidden"


class NotMember(ThoughtboxError):
    """The caller has not joined the workspace."""

    code = "not_member"


class NotFound(ThoughtboxError):
    """Nothing has the given id."""

    code = "not_found"


class AlreadyClaimed(ThoughtboxError):
    """Another agent owns the problem. `assignedTo` says who."""

    code = "already_claimed"


class PreconditionFailed(ThoughtboxError):
    """The call is well formed, but the workspace is not in a state that allows it."""

    code = "precondition_failed"


class TooLarge(ThoughtboxError):
    """A limit was exceeded, and nothing was written. The message states the limit."""

    code = "too_large"


class RateLimited(ThoughtboxError):
    """Too many calls, and nothing was written. `retryAfter` is the wait in seconds."""

    code = "rate_limited"


class HistoryChanged(ThoughtboxError):
    """The log no longer has the event that a stream had reached. Read the state again, then subscribe again."""

    code = "history_changed"


class Unavailable(ThoughtboxError):
    """The store or the server could not be reached. A write may have happened: retry with the same key."""

    code = "unavailable"


class Internal(ThoughtboxError):
    """A fault in the server, or damage in its store."""

    code = "internal"
