"""A claim from the wire, in words."""

from thoughtbox_cli.paging import Fields
from thoughtbox_reasoning.thoughts import MAIN


def assertion(claim: Fields) -> str:
    """A refutation's `text` is what it denies, so shown alone it would read as agreement."""
    text: str = claim["text"]
    return claim.get("assertion") or (f"Refutes: {text}" if claim.get("kind") == "refutation" else text)


def place_of(claim: Fields) -> tuple[str, int] | None:
    """The chain and number of a claim's thought, whose ref is SESSION#7 or SESSION/BRANCH#7."""
    chain, _, number = claim.get("thoughtRef", "").rpartition("#")
    return (chain.partition("/")[2] or MAIN, int(number)) if number else None
