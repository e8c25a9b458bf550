"""Contradictions by meaning, found by local NLI models or by a language model. It is not part of the public API.

Importing this needs nothing. `load_judge` needs the extra `semantic`. It and `llm` are the library's only I/O.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .judge import Judge

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

# How many of a workspace's newest statements a claim is compared with.
MAX_REMEMBERED = 10_000


class Choice(NamedTuple):
    """The NLI model and the embedding model to load. Each is a name on Hugging Face, or a folder."""

    model: str = DEFAULT_MODEL
    embedder: str = DEFAULT_EMBEDDER

    @classmethod
    def of(cls, model: str | None, embedder: str | None) -> "Choice":
        """From what a user gave: either may be nothing, or the word `default`."""
        given = {"model": model, "embedder": embedder}
        return cls(**{role: name for role, name in given.items() if name and name != "default"})


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible chat endpoint. Its address may hold a secret too."""

    url: str = field(repr=False)
    model: str
    timeout_s: float
    key: str = field(default="", repr=False)


class CannotLoad(Exception):
    """A model cannot be loaded. The message is one line, with the cause and the fix."""


def load_judge(choice: Choice) -> "Judge":
    try:
        from .judge import Judge
        from .models import Models
    except ImportError as error:
        raise CannotLoad(
            f"--semantic needs the extra of that name, and {error.name or 'a part of it'} cannot be imported. "
            "In Thoughtbox's folder, run: pip install '.[semantic]'"
        ) from None
    return Judge(Models(choice))
