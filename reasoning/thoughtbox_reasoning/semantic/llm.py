"""Asks an OpenAI-compatible chat endpoint for verdicts, and retries when it fails."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from email.utils import parsedate_to_datetime
from typing import Annotated

import httpx2
import msgspec

from ..ledger import SuspectedConflict
from . import Endpoint
from .prompt import MAX_PAIRS, Pair, request_for, suspicions_in

MAX_REPLY_BYTES = 1024 * 1024
FIRST_PAUSE_S = 0.25
MAX_PAUSE_S = 60.0
MAX_RETRY_AFTER_S = 600.0
TRIES_PER_PAIR = 3

# An endpoint that can answer this is working, so what it failed on was the claims.
PROBE = Pair("", "", "The build takes two minutes.", "The tests run on Linux.")

_KEY_ADVICE = "check THOUGHTBOX_JUDGE_KEY"
_ADVICE = {
    401: _KEY_ADVICE,
    403: _KEY_ADVICE,
    404: "check --judge-model, and --judge, which usually ends in /v1",
}


class JudgeFailed(Exception):
    """The text names the cause, and quotes no claim and no key."""


class _Busy(JudgeFailed):
    """The endpoint is unreachable or rate-limited, so the failure is not caused by the claims."""


class _Message(msgspec.Struct):
    content: str


class _Choice(msgspec.Struct):
    message: _Message


class _Usage(msgspec.Struct):
    total_tokens: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


class LlmJudge:
    """It waits for a failing endpoint for ever, or raises JudgeFailed after `max_failures` in a row.

    `on_request` is told the tokens that each request used, and why it failed if it did.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        on_request: Callable[[int, JudgeFailed | None], None] = lambda tokens, failure: None,
        max_failures: int | None = None,
    ) -> None:
        self._endpoint = endpoint
        self._on_request = on_request
        self._max_failures = max_failures
        self._failures = 0
        self._resume_at = 0.0
        url = httpx2.URL(endpoint.url)
        self._url = url.copy_with(
            path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        )
        self._client = httpx2.AsyncClient(
            # Uncompressed, so that the limit on a reply's size is one on memory.
            headers={"Accept-Encoding": "identity"}
            | ({"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}),
            # Claims for this machine go through no proxy, and none follow a redirect.
            mounts=dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]")),
            follow_redirects=False,
            timeout=None,
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def judge(self, pairs: Sequence[Pair]) -> tuple[list[SuspectedConflict], list[Pair]]:
        """The contradictions, and the pairs that a working endpoint would not answer."""
        suspicions, skipped = list[SuspectedConflict](), list[Pair]()
        for start in range(0, len(pairs), MAX_PAIRS):
            batch = pairs[start : start + MAX_PAIRS]
            if (found := await self._attempt(batch, tries=1)) is not None:
                suspicions += found
                continue
            for pair in batch:
                if (found := await self._attempt([pair], TRIES_PER_PAIR)) is None:
                    skipped.append(pair)
                suspicions += found or ()
        return suspicions, skipped

    async def _attempt(self, pairs: Sequence[Pair], tries: int) -> list[SuspectedConflict] | None:
        """Ask up to `tries` times. A failure uses up a try only if the endpoint then answers a probe request."""
        while tries:
            try:
                return await self._ask(pairs)
            except _Busy as failure:
                self._back_off(failure)
            except JudgeFailed:
                tries -= await self._wait_until_working()
        return None

    async def _wait_until_working(self) -> bool:
        """Probe until the endpoint answers. Returns whether the first probe succeeded."""
        was_working = True
        while True:
            try:
                await self._ask([PROBE])
            except JudgeFailed as failure:
                self._back_off(failure)
                was_working = False
            else:
                return was_working

    def _back_off(self, failure: JudgeFailed) -> None:
        self._failures += 1
        if self._failures == self._max_failures:
            raise failure
        self._pause(min(FIRST_PAUSE_S * 2 ** min(self._failures - 1, 16), MAX_PAUSE_S))

    def _pause(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    async def _ask(self, pairs: Sequence[Pair]) -> list[SuspectedConflict]:
        await asyncio.sleep(max(self._resume_at - time.monotonic(), 0))
        tokens = 0
        try:
            body = await self._post(pairs)
            try:
                completion = msgspec.json.decode(body, type=_Completion)
                tokens = completion.usage.total_tokens if completion.usage else 0
                suspicions = suspicions_in(completion.choices[0].message.content, pairs)
            except (ValueError, msgspec.DecodeError, RecursionError):
                raise JudgeFailed("its reply did not hold the verdicts as JSON; try another model") from None
        except JudgeFailed as failure:
            self._on_request(tokens, failure)
            raise
        self._failures = 0
        self._on_request(tokens, None)
        return suspicions

    async def _post(self, pairs: Sequence[Pair]) -> bytearray:
        request, body = request_for(pairs, self._endpoint.model), bytearray()
        try:
            # One limit for the whole exchange, since a reply may trickle.
            async with (
                asyncio.timeout(self._endpoint.timeout_s),
                self._client.stream("POST", self._url, json=request) as response,
            ):
                self._check_status(response)
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise JudgeFailed("its reply was over 1 MiB")
        except TimeoutError:
            raise JudgeFailed(
                f"it did not answer in {self._endpoint.timeout_s:g} s; see --judge-timeout"
            ) from None
        except httpx2.ConnectError as error:
            raise _Busy(f"it cannot be reached ({error}); check --judge, and that it is running") from None
        except httpx2.HTTPError as error:
            raise JudgeFailed(f"the exchange broke off with a {type(error).__name__}") from None
        return body

    def _check_status(self, response: httpx2.Response) -> None:
        if response.is_success:
            return
        status = response.status_code
        self._pause(retry_after(response.headers.get("Retry-After", "")))
        advice = "give --judge the final address" if 300 <= status < 400 else _ADVICE.get(status)
        cause = f"it answered {status} {httpx2.codes.get_reason_phrase(status)}".strip()
        raise (_Busy if status == 429 else JudgeFailed)(f"{cause}; {advice}" if advice else cause)


def retry_after(header: str) -> float:
    """The seconds to wait, from a number or a date."""
    seconds = 0.0
    with contextlib.suppress(ValueError, OverflowError):
        seconds = (
            int(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - time.time()
        )
    return min(max(seconds, 0), MAX_RETRY_AFTER_S)
