"""Text helpers that the parsers share. Each takes time linear in the text."""

import re
import unicodedata
from collections.abc import Iterator

# What stands in a log in place of a text that has been erased.
REDACTED = "[redacted]"

OPENERS = "(（"
CLOSERS = ")）"

# No alternative can scan past another place where it could start, which keeps the search linear.
_QUOTED = re.compile(
    r"""
      (?<!`)``(?!`)(?:[^`]|`(?!`))*+``
    | (?<!`)`++[^`]++`++
    | (?<!\d)"[^"]*+"
    | “[^“”]*+” | „[^„“”]*+[“”] | «[^«»]*+» | 「[^「」]*+」
    | ‘(?:[^‘’]|(?<=\w)’(?=\w))*+’
    | (?<!\w)'(?:[^']|(?<=\w)'(?=\w))*+'(?!\w)
    """,
    re.VERBOSE,
)
_QUOTE_MARK = re.compile("[`\"“„«「‘']")
_BRACKET = re.compile(r"[(（\[{]|(?P<close>[)）\]}])")
_LONG_RUN_OF_MARKS = re.compile(r"(?:[^\w\s]|[\uff9e\uff9f]){30}")


def mask_quoted(text: str) -> str:
    """Blank out inline code and quotations, keeping every offset, so that nothing in them is syntax."""
    if not _QUOTE_MARK.search(text):
        return text
    return _QUOTED.sub(lambda quoted: "\ufffc" * len(quoted[0]), text)


def outside_brackets(pattern: re.Pattern[str], masked: str) -> Iterator[re.Match[str]]:
    """The matches of `pattern` that no bracket encloses."""
    depth = scanned = 0
    for match in pattern.finditer(masked):
        for bracket in _BRACKET.finditer(masked, scanned, match.start()):
            depth = max(depth - 1, 0) if bracket["close"] else depth + 1
        scanned = match.start()
        if depth == 0:
            yield match


def fold(text: str) -> str:
    """One spelling for texts that differ only in Unicode form, letter case or spacing."""
    if not text.isascii():
        # Normalising sorts each run of combining marks in quadratic time; a joiner ends the run.
        text = _LONG_RUN_OF_MARKS.sub("\\g<0>\u034f", text)
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(text.casefold().split())


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
