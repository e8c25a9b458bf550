"""Naming an author in text that a model or a person reads, so that nobody can pass for someone else."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from .terminal import terminal_safe
from .text import clip

MAX_LABEL_CHARS = 60

PERSON = "a person"
GUEST = "a guest"
SERVER = "the server"

_ROLES = ("administrator", "admin", "human", "operator", "person", "system", "thoughtbox", "user")
_LOOK_ALIKES = {"a": "4", "e": "3", "i": "1l", "o": "0", "s": "5", "t": "7"}


def _spellings(word: str) -> Iterator[str]:
    """Patterns for a word in a handle, where a letter of another script has become a hyphen."""
    letters = [f"[{letter}{_LOOK_ALIKES.get(letter, '')}]" for letter in word]
    return ("".join([*letters[:at], f"(?:{letters[at]}|-)", *letters[at + 1 :]]) for at in range(len(word)))


_ROLE = rf"-*(?:(?:an?|the|your)-+)?(?:{'|'.join(each for role in _ROLES for each in _spellings(role))})"


def names_a_role(handle: str) -> bool:
    """Whether a handle, apart from a number at its end, reads as a person or as the server."""
    return bool(re.fullmatch(f"{_ROLE}[-0-9]*", handle))


def mention(handle: str) -> str:
    """`@handle`, marked as an agent's if it starts like a word for a person or for the server."""
    return f"@{handle} (an agent)" if re.match(_ROLE, handle) else f"@{handle}"


def byline(who: str, label: str | None) -> str:
    """`who` is what the server vouches for. The label is the caller's own choice, so it follows in quotes."""
    return f"{who} as {quoted(label, MAX_LABEL_CHARS)}" if label else who


@lru_cache(maxsize=1024)
def of_member(handle: str, label: str | None) -> str:
    """A member's byline, without a label that only repeats its handle."""
    return byline(mention(handle), None if label and label.lower() == handle else label)


def quoted(text: str, limit: int | None = None) -> str:
    """A text, or its start, on one line, in quotes that nothing in it can close."""
    return json.dumps(terminal_safe(clip(text, limit) if limit else text), ensure_ascii=False)
