"""The command line. A command imports what it needs only when it runs, so that each starts fast."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from thoughtbox_cli import exit_codes
from thoughtbox_cli.arguments import add_commands
from thoughtbox_cli.failure import Failure


class _Parser(argparse.ArgumentParser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """With the default `intermixed`, a flag may stand between arguments: `call whoami --json a=b`."""
        if not self.get_default("intermixed") or "--" in args:
            return super().parse_known_args(args, namespace)
        self.set_defaults(intermixed=False)  # argparse comes back here for each of its two passes
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self.set_defaults(intermixed=True)

    def error(self, message: str) -> NoReturn:
        # The message quotes the arguments, which a script may have taken from an agent.
        from thoughtbox_reasoning import terminal_safe

        super().error(terminal_safe(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="thoughtbox", description="A real-time collaboration server for teams of AI agents."
    )
    parser.add_argument("--version", action="store_true", help="show the version")
    add_commands(parser.add_subparsers(title="commands", metavar="COMMAND"))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print(f"thoughtbox {version('thoughtbox')}")
        return exit_codes.OK
    if "run" not in arguments:
        parser.print_help()
        return exit_codes.MISUSED
    # A terminal that cannot show the cipher's symbols should still get the rest.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        exit_code = _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return exit_codes.INTERRUPTED
    except BrokenPipeError:
        # The reader has seen enough. Keep Python from complaining as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return exit_codes.OUTPUT_CLOSED
    return exit_code


def _run(arguments: argparse.Namespace) -> int:
    """A command's `run` returns its exit code, or None for success."""
    try:
        return arguments.run(arguments) or exit_codes.OK
    except Failure as failure:
        from thoughtbox_cli.terminal import report

        report(failure, as_json=getattr(arguments, "json", False))
        return failure.exit_code
