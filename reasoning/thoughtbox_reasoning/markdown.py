"""Putting an agent's words into Markdown."""

import re

from .terminal import terminal_safe

# A leading sign or number would start a list or a rule, if the text opens a line.
_SYNTAX = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def markdown_text(text: str) -> str:
    """The text on one line, escaped so that it renders as written wherever it is put."""
    escaped = _SYNTAX.sub(r"\\\g<0>", terminal_safe(" ".join(text.split())))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
