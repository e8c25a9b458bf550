"""One tool call: parse it, send it, attach warnings and notices, and truncate the result."""

import contextlib
from typing import Any, NamedTuple

from msgspec.structs import replace

from thoughtbox_mcp import authors
from thoughtbox_mcp.backend import Backend, Fields
from thoughtbox_mcp.help import find_offered, help_on
from thoughtbox_mcp.reminders import reminder_for
from thoughtbox_mcp.truncation import (
    MAX_RESULT_BYTES,
    cut_to_fit,
    flagged_that_fit,
    page_that_fits,
    related_that_fit,
)
from thoughtbox_protocol.arguments import loosely
from thoughtbox_protocol.codecs import JSON, size_of
from thoughtbox_protocol.errors import (
    InvalidArgs,
    ThoughtboxError,
    Unauthenticated,
    Unavailable,
    UnknownOperation,
)
from thoughtbox_protocol.operation import Listing, Operation, Tool
from thoughtbox_protocol.operations.claims import FlagConflict
from thoughtbox_protocol.operations.sessions import ListSessions
from thoughtbox_protocol.operations.team import NOTHING_READ, Wait
from thoughtbox_protocol.operations.thoughts import AddThought, Prose
from thoughtbox_protocol.operations.workspaces import JoinWorkspace
from thoughtbox_protocol.requests import Request, failure_fields, read_request

NOTICES_PER_RESULT = 5
# Some hosts give up on a tool call after a minute.
MAX_WAIT_S = 50

_HOW_TO_BE_KNOWN = "Call register {name}, or pass the token that it gave you as agentToken."


class Answer(NamedTuple):
    """A tool's result. `extras` are attached to it: warnings, a reminder, notices."""

    result: Fields
    extras: Fields
    is_error: bool = False
    is_prose: bool = False


async def call_tool(backend: Backend, tool: Tool, arguments: Fields) -> Answer:
    return await _Call(backend, tool, arguments).answer()


class _Call:
    def __init__(self, backend: Backend, tool: Tool, arguments: Fields) -> None:
        self._backend = backend
        self._tool = tool
        self._frame = {name: value for name, value in arguments.items() if name != "tool"}
        self._args: Operation[Any] | None = None
        self._warnings: list[str] = []
        self._text_from = 0

    async def answer(self) -> Answer:
        try:
            answer = await self._execute()
        except ThoughtboxError as error:
            answer = Answer(_failure(error, self._frame), {}, is_error=True)
            if isinstance(error, Unavailable):
                return answer
        reader = authors.reader_of(self._backend, self._args or self._identity_alone())
        sent_before, attached = await self._notices(reader, answer)
        answer = await self._truncated(answer._replace(extras=answer.extras | attached))
        ack = answer.extras.get("ack") or answer.result.get("ack") or NOTHING_READ
        if reader and sent_before is not None and ack != sent_before:
            with contextlib.suppress(ThoughtboxError):
                await self._backend.note_sent(reader, ack)
        return answer

    async def _execute(self) -> Answer:
        name = self._frame.get("operation")
        if not (isinstance(name, str) and name):
            raise InvalidArgs("The call names no operation.", "Pass {operation, args}; help lists them.")
        if loosely(name) == "help":
            return Answer(help_on(self._tool, self._given().get("operation")), {})
        if loosely(name) != "session" and (found := find_offered(name)).tool != self._tool:
            raise UnknownOperation(
                f"{found.name} is the other tool's.", f"Call it on thoughtbox_{found.tool}."
            )
        self._take_text_from()
        args, self._warnings = await self._read()
        self._args = args = self._within_bounds(args)
        self._warnings += authors.check_author(self._backend, args)
        if isinstance(args, Wait) and args.ack is None and (reader := authors.reader_of(self._backend, args)):
            args = replace(args, ack=await self._backend.last_sent(reader))
        result = await self._backend.send(args)
        extras = await self._follow_up(args, result)
        is_prose = issubclass(args.declaration.result, Prose) or isinstance(args, ListSessions)
        return Answer(result, extras, is_prose=is_prose)

    def _given(self) -> Fields:
        """The arguments under `args`, as far as they can be read. What is wrong with them is said later."""
        given = self._frame.get("args")
        with contextlib.suppress(ThoughtboxError):
            given = JSON.decode(given) if isinstance(given, str) else given
        return given if isinstance(given, dict) else {}

    def _named(self) -> Fields:
        return self._frame | self._given()

    def _identity_alone(self) -> Operation[Any]:
        """Who is calling, for a call that was not read as an operation."""
        named = {
            name: value for name, value in self._named().items() if loosely(name) in ("agentid", "agenttoken")
        }
        try:
            return read_request({"operation": "whoami", "args": named}).args
        except ThoughtboxError:
            # No server knows this token, so nobody's notices are read.
            return Wait(agent_token="unreadable")

    def _take_text_from(self) -> None:
        given = self._given()
        for fields in (self._frame, given):
            for name in [name for name in fields if loosely(name) == "textfrom"]:
                text = str(fields.pop(name) or 0)
                if not (text.isascii() and text.isdigit() and len(text) < 10):
                    raise InvalidArgs(
                        "textFrom must be a number of characters.", "Pass the one that was given."
                    )
                self._text_from = int(text)
                self._frame["args"] = given

    async def _read(self) -> Request:
        try:
            return read_request(self._frame)
        except InvalidArgs as error:
            named = {name: value for name, value in self._named().items() if loosely(name) == "workspaceid"}
            is_missing = error.details.get("argument") == "workspaceId" and not any(named.values())
            if not (is_missing and (home := await self._backend.home())):
                raise
        return read_request(
            self._frame | {"args": self._given() | dict.fromkeys([*named, "workspaceId"], home)}
        )

    def _within_bounds(self, args: Operation[Any]) -> Operation[Any]:
        changes: Fields = {}
        if hasattr(args, "subscribe"):
            changes["subscribe"] = False
        if getattr(args, "timeout", 0) > MAX_WAIT_S:
            changes["timeout"] = MAX_WAIT_S
        if isinstance(args, Wait):
            changes["limit"] = min(args.limit, NOTICES_PER_RESULT)
        if isinstance(args, Listing) and self._text_from:
            changes["limit"] = 1
        return replace(args, **changes)

    async def _follow_up(self, args: Operation[Any], result: Fields) -> Fields:
        if authors.registers(args):
            self._warnings += authors.advice_on_registering(self._backend, result["agentId"])
        if not isinstance(args, AddThought):
            return {}
        if (closed := result.get("closedSessionId")) and closed == await self._backend.home():
            # Rejoin, or the agent's next thought would start a session that its team cannot see.
            with contextlib.suppress(ThoughtboxError):
                await self._backend.send(JoinWorkspace(closed, subscribe=False))
        reminder = reminder_for(
            result.get("agentId") or result["sessionId"], has_claims=bool(result["claims"])
        )
        return {"reminder": reminder} if reminder else {}

    async def _notices(self, reader: str | None, answer: Answer) -> tuple[str | None, Fields]:
        """The previous result's ack, and the notices after it. Making this call shows that the previous result
        arrived.
        """
        if reader is None:
            return None, {}
        named = self._args or self._identity_alone()
        poll = Wait(timeout=0, limit=NOTICES_PER_RESULT)
        if not authors.registers(named):
            poll = replace(poll, agent_id=named.agent_id, agent_token=named.agent_token)
        try:
            sent_before = await self._backend.last_sent(reader)
            if isinstance(self._args, Wait) and not answer.is_error:
                return sent_before, {}
            found = await self._backend.send(replace(poll, ack=sent_before))
        except ThoughtboxError:
            # The call itself has its answer, and the notices stay unread.
            return None, {}
        if "notices" in answer.result:
            answer.result["notices"] = []
        for notice in found["notices"]:
            # Its text says the same, and attached notices are never cut to fit.
            notice.pop("clash", None)
        attached = {"notices": found["notices"], "ack": found["ack"]} if found["notices"] else {}
        return sent_before, attached | ({"moreNotices": True} if found.get("more") else {})

    async def _truncated(self, answer: Answer) -> Answer:
        result, extras = answer.result, answer.extras
        if warnings := [*self._warnings, *result.get("warnings", ())]:
            extras = cut_to_fit({"warnings": warnings}, MAX_RESULT_BYTES // 4, self._args) | extras
        room_bytes = MAX_RESULT_BYTES - size_of(extras)
        if self._args and not answer.is_error:
            with contextlib.suppress(ThoughtboxError):
                result = await page_that_fits(self._backend, self._args, result, room_bytes)
        result = {name: value for name, value in result.items() if name not in ("mark", "warnings")}
        if isinstance(self._args, FlagConflict) and not answer.is_error:
            result = flagged_that_fit(result, room_bytes)
        elif "related" in result and not isinstance(self._args, Listing):
            result = related_that_fit(result, room_bytes)
        text_from = 0 if answer.is_error else self._text_from
        return answer._replace(result=cut_to_fit(result, room_bytes, self._args, text_from), extras=extras)


def _failure(error: ThoughtboxError, frame: Fields) -> Fields:
    # The server's own hint would be to call hello, which the tools don't have.
    is_unknown = isinstance(error, Unauthenticated) and error.hint.startswith("Call")
    hint = _HOW_TO_BE_KNOWN if is_unknown else error.hint
    words = f"{error.message} {hint}".rstrip()
    return {"error": words, "code": error.code, **error.details, **failure_fields(frame)}
