"""The flags that name a judge, for `serve` and `check`."""

import argparse
import math
import os
from typing import TYPE_CHECKING

from thoughtbox_cli.failure import Failure

if TYPE_CHECKING:
    from thoughtbox_reasoning.semantic import Endpoint

DEFAULT_TIMEOUT_S = 120

_FLAGS = {
    "--judge": (
        "URL",
        "also find contradictions by sending claims to this OpenAI-compatible endpoint, such as "
        "http://localhost:11434/v1; its key is read from THOUGHTBOX_JUDGE_KEY",
    ),
    "--judge-model": ("NAME", "with --judge, the model to ask"),
    "--judge-timeout": ("SECONDS", f"with --judge, the time for one request, by default {DEFAULT_TIMEOUT_S}"),
}


def add_judge_flags(parser: argparse.ArgumentParser, *, with_variables: bool) -> None:
    for flag, (metavar, about) in _FLAGS.items():
        variable = f"THOUGHTBOX_{flag[2:].upper().replace('-', '_')}"
        parser.add_argument(
            flag,
            metavar=metavar,
            default=(os.environ.get(variable) or None) if with_variables else None,
            help=f"{about} ({variable})" if with_variables else about,
        )


def endpoint_of(arguments: argparse.Namespace, *, semantic: bool) -> "Endpoint | None":
    if arguments.judge is None and arguments.judge_model is None:
        return None
    from thoughtbox_reasoning.semantic import Endpoint

    if arguments.judge is None or not (arguments.judge_model or "").strip():
        raise Failure("--judge URL and --judge-model NAME go together. Give both, or neither.")
    if semantic:
        raise Failure("--judge and --semantic are two judges for the same claims. Give one of them.")
    key = os.environ.get("THOUGHTBOX_JUDGE_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Failure("THOUGHTBOX_JUDGE_KEY holds a character that no key has. Copy the key again.")
    return Endpoint(
        _url(arguments.judge), arguments.judge_model.strip(), _timeout(arguments.judge_timeout), key
    )


def _url(text: str) -> str:
    import httpx2

    try:
        url = httpx2.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= 65535:
            return str(url)
    except (httpx2.InvalidURL, ValueError):
        pass
    raise Failure("--judge is not an HTTP address. Give one such as http://localhost:11434/v1.")


def _timeout(text: str | None) -> float:
    try:
        if 0 < (seconds := float(text or DEFAULT_TIMEOUT_S)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise Failure(f"--judge-timeout {text!r} is not a time. Give a number of seconds above 0.")
