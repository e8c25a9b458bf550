"""`thoughtbox serve`."""

import argparse
import base64
import contextlib
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from thoughtbox_cli import exit_codes
from thoughtbox_cli.environment import DEFAULT_PORT
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.judge_flags import add_judge_flags, endpoint_of
from thoughtbox_cli.key_flags import add_key_flags, keys_of, not_blank

DEFAULT_MODEL = "default"
MIN_WEBHOOK_SECRET_BYTES = 24


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "serve", help="run a server", description="Run a server. A flag wins over its variable."
    )
    parser.set_defaults(run=run)

    def option(
        flag: str, variable: str, read: Callable[[str], object], about: str, default: str | None = None
    ) -> None:
        parser.add_argument(
            flag,
            type=read,
            default=os.environ.get(f"THOUGHTBOX_{variable}") or default,
            metavar=variable.rpartition("_")[2],
            help=f"{about} (THOUGHTBOX_{variable}{f'; default {default}' if default else ''})",
        )

    option(
        "--host", "HOST", not_blank, "the address to listen on; beyond loopback it needs --key", "127.0.0.1"
    )
    option("--port", "PORT", _port, "the port to listen on, or 0 for any free one", str(DEFAULT_PORT))
    option("--data", "DATA_DIR", not_blank, "the folder of the SQLite store, by default in your data folder")
    option("--redis", "REDIS_URL", not_blank, "keep everything in this Redis, which several nodes can share")
    add_key_flags(parser)
    option("--lease", "LEASE", _seconds, "seconds that a silent agent keeps its problem or its role", "1800")
    option(
        "--rate", "RATE", _count, "writes and claim checks a second for each agent, or 0 for no limit", "1000"
    )
    option(
        "--max-workspace-bytes",
        "MAX_WORKSPACE_BYTES",
        _count,
        "the size of a log, or 0 for no limit",
        str(2**31),
    )
    option(
        "--max-memory-bytes",
        "MAX_MEMORY_BYTES",
        _count,
        "the memory for loaded workspaces, past which idle ones are unloaded; 0 for no limit",
        str(2**30),
    )
    option(
        "--max-connections",
        "MAX_CONNECTIONS",
        _count,
        "open WebSockets, and as many HTTP calls; 0 for no limit",
        "20000",
    )
    option(
        "--webhook",
        "WEBHOOK",
        _webhook_url,
        "post to this URL when a team needs a person, signed with THOUGHTBOX_WEBHOOK_SECRET",
    )
    add_judge_flags(parser, with_variables=True)
    parser.add_argument(
        "--semantic",
        nargs="?",
        const=DEFAULT_MODEL,
        type=not_blank,
        default=os.environ.get("THOUGHTBOX_SEMANTIC") or None,
        metavar="MODEL",
        help="also find contradictions by meaning, with an NLI model: a name on Hugging Face, a folder, or "
        f"{DEFAULT_MODEL} (THOUGHTBOX_SEMANTIC)",
    )
    option("--embedder", "EMBEDDER", not_blank, "with --semantic, the model that finds the nearest claims")
    parser.add_argument(
        "--allow-origin",
        action="append",
        metavar="URL",
        help="let web pages from this origin in; repeat it, or list several with commas (THOUGHTBOX_ALLOW_ORIGIN)",
    )


def run(arguments: argparse.Namespace) -> None:
    import platformdirs

    from thoughtbox_reasoning.semantic import CannotLoad, Choice
    from thoughtbox_server.logging_setup import set_up_logging
    from thoughtbox_server.serve import CannotStart, serve
    from thoughtbox_server.settings import Settings, Webhook

    origins = ",".join(arguments.allow_origin or [os.environ.get("THOUGHTBOX_ALLOW_ORIGIN", "")])
    settings = Settings(
        host=arguments.host,
        port=arguments.port,
        data_dir=Path(arguments.data or platformdirs.user_data_path("thoughtbox")).expanduser(),
        redis_url=arguments.redis,
        **keys_of(arguments),
        lease_s=arguments.lease,
        writes_per_second=arguments.rate,
        max_workspace_bytes=arguments.max_workspace_bytes,
        max_memory_bytes=arguments.max_memory_bytes,
        max_connections=arguments.max_connections,
        semantic=Choice.of(arguments.semantic, arguments.embedder) if arguments.semantic else None,
        judge=endpoint_of(arguments, semantic=bool(arguments.semantic)),
        webhook=Webhook(arguments.webhook, _webhook_secret()) if arguments.webhook else None,
        allowed_origins=tuple(_origin(each.strip()) for each in origins.split(",") if each.strip()),
    )
    set_up_logging()
    try:
        serve(
            settings,
            lambda url: print(
                _welcome(url, _store(settings.redis_url, settings.data_dir), settings.key), flush=True
            ),
        )
    except (CannotStart, CannotLoad) as error:
        raise Failure(error) from None


def run_with_flags(*flags: str) -> int:
    """Serve as `thoughtbox serve FLAGS` does, in a child process that another command started."""
    from thoughtbox_cli.terminal import report

    parser = argparse.ArgumentParser(prog="thoughtbox")
    add_to(parser.add_subparsers())
    try:
        run(parser.parse_args(["serve", *flags]))
    except KeyboardInterrupt:
        return exit_codes.INTERRUPTED
    except Failure as failure:
        report(failure, as_json=False)
        return failure.exit_code
    return exit_codes.OK


def _store(redis_url: str | None, data_dir: Path) -> str:
    if redis_url is None:
        return f"SQLite in {data_dir}"
    from thoughtbox_server.storage.redis.address import Address

    return str(Address.parse(redis_url))


def _welcome(url: str, store: str, key: str | None) -> str:
    bearer = " -H 'Authorization: Bearer YOUR-KEY'" if key else ""
    return f"""\
Thoughtbox is serving at {url} on {store}

What to try next:
  Watch the dashboard       {url}
  See two agents disagree   thoughtbox demo   (in a checkout: make demo)
  Register an agent         curl {url}/call{bearer} -d '{{"operation": "register", "name": "Ada"}}'
  Connect from Python       async with thoughtbox_client.Client("{url}", agent_id="ada") as ada: ...

Ctrl+C stops the server."""


def _port(text: str) -> int:
    if not (text.strip().isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; give a number from 0 to 65535")
    return int(text)


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a count; give a whole number, or 0 for no limit")
    return int(text)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a time; give a number of seconds above 0")


def _webhook_url(text: str) -> str:
    url = text.strip()
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and len(url.split()) == 1:
            return url
    # The address is not quoted, since it may hold a secret.
    raise argparse.ArgumentTypeError("it is not a URL; give one such as https://example.com/hook")


def _webhook_secret() -> bytes:
    given = os.environ.get("THOUGHTBOX_WEBHOOK_SECRET", "").strip().removeprefix("whsec_")
    with contextlib.suppress(ValueError):
        if len(secret := base64.b64decode(given, validate=True)) >= MIN_WEBHOOK_SECRET_BYTES:
            return secret
    raise Failure(
        f"--webhook needs THOUGHTBOX_WEBHOOK_SECRET to hold {MIN_WEBHOOK_SECRET_BYTES} bytes or more, in base64. "
        'Make one: export THOUGHTBOX_WEBHOOK_SECRET="whsec_$(openssl rand -base64 32)"'
    )


def _origin(url: str) -> str:
    """An origin as a browser writes it: lower case, with no path and no default port."""
    try:
        parts = urlsplit(url.lower())
        default_port = {"http": 80, "https": 443}[parts.scheme]
        if parts.hostname and parts.port != 0 and "*" not in parts.netloc:
            return f"{parts.scheme}://{parts.netloc.removesuffix(f':{default_port}')}"
    except (ValueError, KeyError):
        pass
    raise Failure(f"--allow-origin {url!r} is not an origin. Give one such as https://example.com.")
