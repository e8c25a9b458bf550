"""Reaching the server as the right caller, and saying in one line why that failed."""

import argparse
import asyncio
import ssl
from collections.abc import Awaitable, Callable

from thoughtbox_cli import exit_codes
from thoughtbox_cli.failure import Failure, Misuse
from thoughtbox_client import Client
from thoughtbox_client.addresses import socket_urls
from thoughtbox_client.connection import Connection
from thoughtbox_client.environment import variable
from thoughtbox_protocol import Forbidden, ThoughtboxError, Unauthenticated, Unavailable

PROMPT_ANSWER_S = 0.3
KNOCK_TIMEOUT_S = 3.0
CALL_TIMEOUT_S = 60.0

Command = Callable[[Client, argparse.Namespace], Awaitable[int | None]]


def with_client(command: Command) -> Callable[[argparse.Namespace], int | None]:
    def run(arguments: argparse.Namespace) -> int | None:
        try:
            return asyncio.run(_run(command, arguments))
        except ThoughtboxError as error:
            raise _failure(error) from None

    return run


async def _run(command: Command, arguments: argparse.Namespace) -> int | None:
    try:
        urls = socket_urls(arguments.url)
    except ValueError as error:
        raise Misuse(str(error)) from None
    is_admin = arguments.admin or not _environment_names_agent()
    client = Client(urls, admin=is_admin, timeout=CALL_TIMEOUT_S, connect_timeout=PROMPT_ANSWER_S)
    try:
        await _connect(client, urls, is_admin)
        return await command(client, arguments)
    finally:
        await client.close()


def _environment_names_agent() -> bool:
    return any(map(variable, ("AGENT_ID", "AGENT_NAME", "TOKEN")))


async def _connect(client: Client, urls: list[str], is_admin: bool) -> None:
    """The SDK keeps trying a server that is down. A person wants to hear at once, yet to wait for a slow one."""
    try:
        try:
            await client.connect()
        except Unavailable:
            await _require_listener(urls)
            await client.hello()
    except (Unauthenticated, Forbidden) as error:
        if not is_admin:
            raise
        raise Failure(
            f"{error.message} Set THOUGHTBOX_ADMIN_KEY to the server's --admin-key, "
            "or THOUGHTBOX_TOKEN to an agent's token.",
            code=error.code,
        ) from None
    except (OSError, ValueError) as error:
        raise Failure(f"cannot use the agent's token file: {error}") from None


async def _require_listener(urls: list[str]) -> None:
    failures = await asyncio.gather(*map(_knock, urls))
    if all(failures):
        advice = "Start one with `thoughtbox serve`, or check --url and THOUGHTBOX_URL."
        if any(isinstance(each, ssl.SSLCertVerificationError) for each in failures):
            advice = "Check the host's name, or set SSL_CERT_FILE to the certificate of its authority."
        raise Failure(
            f"no server answers at {', '.join(map(_describe, urls, failures))}. {advice}",
            code=Unavailable.code,
            exit_code=exit_codes.UNREACHABLE,
        )


async def _knock(url: str) -> BaseException | None:
    """Why the address does not answer, or None if it does."""
    try:
        connection = await Connection.open(url, lambda frame, size_bytes: None, KNOCK_TIMEOUT_S)
    except Unavailable as error:
        return error.__cause__ or error
    await connection.close()
    return None


def _describe(url: str, failure: BaseException | None) -> str:
    reason = "connection refused" if isinstance(failure, ConnectionRefusedError) else str(failure)
    return f"http{url.removeprefix('ws').removesuffix('/ws')} ({reason.rstrip('.')})"


def _failure(error: ThoughtboxError) -> Failure:
    exit_code = exit_codes.UNREACHABLE if isinstance(error, Unavailable) else exit_codes.FAILED
    return Failure(error, code=error.code, exit_code=exit_code, details=error.to_wire())
