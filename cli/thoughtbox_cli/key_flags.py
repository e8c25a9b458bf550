"""The flags that give a server its keys, directly or from files."""

import argparse
import itertools
import os
from pathlib import Path
from typing import Any

from thoughtbox_cli.failure import Failure

_KEYS = {
    "key": "a secret that an agent must show to register",
    "admin_key": "a secret that makes its holder the admin",
    "old_key": "the former --key, which still works while you change it",
    "old_admin_key": "the former --admin-key, which still works while you change it",
}


def add_key_flags(parser: argparse.ArgumentParser) -> None:
    for name, about in _KEYS.items():
        flag, variable = _flag(name), _variable(name)
        either = parser.add_mutually_exclusive_group()
        either.add_argument(flag, type=not_blank, metavar="KEY", help=f"{about} ({variable})")
        either.add_argument(
            f"{flag}-file", type=not_blank, metavar="FILE", help=f"read {flag} from a file ({variable}_FILE)"
        )


def keys_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keys, by their names in `Settings`."""
    keys = {name: _key(arguments, name) for name in _KEYS}
    for name in ("key", "admin_key"):
        if keys[f"old_{name}"] and not keys[name]:
            raise Failure(f"{_flag('old_' + name)} needs the new key too. Give that as {_flag(name)}.")
    for ordinary, admin in itertools.product(("key", "old_key"), ("admin_key", "old_admin_key")):
        if keys[ordinary] and keys[ordinary] == keys[admin]:
            raise Failure(
                f"{_flag(ordinary)} and {_flag(admin)} are the same, which would make every agent the admin. Use two."
            )
    return keys


def _key(arguments: argparse.Namespace, name: str) -> str | None:
    key, path = getattr(arguments, name), getattr(arguments, f"{name}_file")
    if not (key or path):
        variable = _variable(name)
        key, path = os.environ.get(variable), os.environ.get(f"{variable}_FILE")
        if key and path:
            raise Failure(f"{variable} and {variable}_FILE are both set. Unset one.")
        if key and not key.strip():
            raise Failure(f"{variable} is blank. Give a value, or unset it.")
    return _read(path, f"{_flag(name)}-file") if path else key or None


def _read(path: str, flag: str) -> str:
    try:
        key = Path(path).expanduser().read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise Failure(f"cannot read {flag} {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Failure(f"{flag} {path} is not UTF-8 text. Save it as that.") from None
    if not (key and key.isprintable()):
        raise Failure(f"{flag} {path} must hold the key alone, on one line of UTF-8 text.")
    return key


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _variable(name: str) -> str:
    return f"THOUGHTBOX_{name.upper()}"


def not_blank(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it is blank; give a value, or leave it out")
    return text
