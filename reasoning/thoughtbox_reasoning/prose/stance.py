"""Decides whether an author asserts a statement, denies it, or only hedges, asks, plans or reports it."""

from itertools import pairwise
from typing import NamedTuple

from .decisions import as_our_decision
from .lexicon import GRAMMAR, word_sets
from .nouns import names_a_cause
from .verbs import find_verb_group, is_verb
from .words import Words, find, text_at, word_for

MAX_FRAME_WORDS = 6
MAX_FRAMES = 4

_STANCE = word_sets("stance")
_FRONTED = GRAMMAR["prepositions"] | {"when", "while", "once", "as"}
_NOT_A_SCOPE = _STANCE["labels"] | _STANCE["findings"] | _STANCE["headings"]
_THERE_ARE = [word_for("there"), word_for("are")]
_PLAIN_OPENERS = GRAMMAR["determiners"] | GRAMMAR["quantifiers"] - {"no"}
_DOUBTS = _STANCE["hedges"] | _STANCE["reports"] | _STANCE["findings"] | {"hypothesis"}
_CUES = _STANCE["findings"] | {"says", "say", "reports"}
_WE = word_for("we")
_NOT_AN_OBJECT = GRAMMAR["auxiliaries"] | GRAMMAR["prepositions"] | {"case", "cases", ":", ""}
_TRUTH_FRAMES = {
    ("it", "is", "true", "that"): False,
    ("it", "is", "the", "case", "that"): False,
    ("it", "is", "false", "that"): True,
    ("it", "is", "wrong", "that"): True,
    ("it", "is", "untrue", "that"): True,
    ("it", "is", "incorrect", "that"): True,
    ("not", "true", "that"): True,
    ("false", "that"): True,
    ("not", "the", "case", "that"): True,
    ("it", "is", "not", "true", "that"): True,
    ("it", "is", "not", "the", "case", "that"): True,
}


class Unframed(NamedTuple):
    """A statement without its introductory words, and whether those words denied it."""

    words: Words
    scope: Words
    """Where or when, if that came first: "In staging, …"."""
    denied: bool


def is_asserted(words: Words) -> bool:
    """False for a hedge, question, condition, plan or report, and for what is true only of its speaker."""
    texts = [word.text for word in words]
    if "?" in texts or texts[0] in _STANCE["question openers"]:
        return False
    if len(texts) > 2 and texts[0] in GRAMMAR["auxiliaries"] and texts[1] != "not":  # "Had we known, …"
        return False
    is_plan = texts[0] in _STANCE["plan openers"] and texts[1] in _STANCE["after a plan opener"]
    if is_plan and not words[1].is_name:  # but not "Option A is cheaper"
        return False
    if _DOUBTS.isdisjoint(texts):
        return True
    if "hypothesis" in texts and text_at(words, texts.index("hypothesis") + 1) in (":", "is", "to", "that"):
        return False
    if hedges := _STANCE["hedges"].intersection(texts):
        return hedges == {"may"} and all(word.is_name for word in words if word.text == "may")
    if _is_a_report(words):
        return False
    return _STANCE["findings"].isdisjoint(texts) or not _is_unconfirmed(texts)


def _is_a_report(words: Words) -> bool:
    """As in "the README says the endpoint is idempotent". What an instrument says is a finding."""
    for at, (word, following) in enumerate(pairwise(words)):
        if word.text not in _STANCE["reports"] or _is_a_reading(words, at):
            continue
        if following.text == "that":
            return True
        if at > 0 and following.text in GRAMMAR["determiners"]:
            return word.text not in _STANCE["tellings"] or find_verb_group(words[at + 1 :]) is not None
    return False


def _is_a_reading(words: Words, at: int) -> bool:
    """As in "the profiler says"."""
    is_said = text_at(words, at) in ("says", "say", "shows", "show", "reports", "confirms", "confirm")
    return is_said and at < MAX_FRAME_WORDS and text_at(words, at - 1) in _STANCE["instruments"]


def _is_unconfirmed(texts: list[str]) -> bool:
    """As in "I have not confirmed that …"."""
    return any(
        text in _STANCE["findings"] and texts[at + 1 : at + 2] == ["that"] and {"not", "no"} & {*texts[:at]}
        for at, text in enumerate(texts)
    )


def unframe(words: Words) -> Unframed:
    """Take off "However,", "Decision:", "I confirmed that" and "It is not true that"."""
    words = as_our_decision(words)
    if words[0].text in _PLAIN_OPENERS and find(words, _CUES) >= min(len(words), MAX_FRAME_WORDS):
        return Unframed(words, [], False)
    scope: Words = []
    denied = False
    for _ in range(MAX_FRAMES):
        first, second = words[0].text, text_at(words, 1)
        if first == ",":
            start = 1
        elif first in _STANCE["connectives"]:
            start = 1 + (second == ",")
        elif first in _STANCE["labels"] and second in (":", ","):
            start = 2
        elif first in _STANCE["remarks"] and (end := _end_of_remark(words)):
            start = end
        elif first in _FRONTED and (comma := find(words, {","})) < len(words):
            is_method = first in ("after", "by", "from") and words[1].ending == "ing"  # "After tracing it, …"
            scope, start = scope + ([] if is_method else words[:comma]), comma + 1
        elif first in _FRONTED and (we := find(words, {"we"})) < len(words) and not _has_a_verb(words[:we]):
            scope, start = scope + words[:we], we  # "For the edge proxy we chose Envoy"
        elif first in ("on", "in", "for") and second in GRAMMAR["quantifiers"] and text_at(words, 3) == "the":
            scope, start = scope + words[:3], 3  # "On some screens the app asks"
        elif first in ("it", "not", "false") and (frame := _truth_frame(words)):
            start, denied = len(frame), denied != _TRUTH_FRAMES[frame]
        elif first in _NOT_A_SCOPE and (colon := _end_of_heading(words)):
            scope, start = (
                scope + [word for word in words[:colon] if word.text not in _NOT_A_SCOPE],
                colon + 1,
            )
        else:
            start = _end_of_finding(words)
        if not 0 < start < len(words):
            break
        words = words[start:]
    if words[0].text == "i" and text_at(words, 1) in _STANCE["counts"] and len(words) > 3 and words[2].amount:
        words = [*_THERE_ARE, *words[2:]]
    elif words[0].text == "i" and text_at(words, 1) in _STANCE["measurements"]:
        words = [_WE, *words[1:]]
    elif words[0].text == "never" and (at := find(words, {"did", "does", "do", "has", "have"})) < len(words):
        words = _uninverted(words, at)
    elif words[0].text == "there":
        words = _as_some(words)
    is_order = words[0].text in _STANCE["orders"] and text_at(words, 1) not in _NOT_AN_OBJECT
    if is_order or (words[0].text == "do" and text_at(words, 2) in _STANCE["orders"]):
        words = [_WE, *words]  # "Use Redis for sessions" is a decision
    return Unframed(words, scope, denied)


def _uninverted(words: Words, auxiliary: int) -> Words:
    """ "Never in May did the job fail" is "the job did never fail in May"."""
    scope, rest = words[1:auxiliary], words[auxiliary + 1 :]
    verb = next((at for at in range(1, len(rest)) if is_verb(rest[at]) and rest[at - 1].term), 0)
    if not verb or (scope and scope[0].text not in GRAMMAR["prepositions"]):
        return words
    return [*rest[:verb], words[auxiliary], words[0], *rest[verb:], *scope]


def _as_some(words: Words) -> Words:
    """ "There is a host that is down" is "some host is down", and "a host with no disk" has none."""
    is_one = text_at(words, 1) in ("is", "are", "was", "were") and text_at(words, 2) in (
        "a",
        "an",
        "1",
        "≥1",
        "some",
    )
    at = find(words, {"that", "which", "who", "without"}, 4)
    if not is_one or at >= len(words) - 1 or words[at - 1].text in GRAMMAR["prepositions"]:
        return words
    joint = [word_for("has"), word_for("no")] if words[at].text == "without" else []
    return [word_for("some"), *words[3:at], *joint, *words[at + 1 :]]


def _end_of_remark(words: Words) -> int:
    """Where the statement starts in "Contrary to the docs, …" and "Checked the log, and …"."""
    comma = find(words[: MAX_FRAME_WORDS + 2], {",", ";", "—"})
    rest = words[comma + 1 :]
    if comma > MAX_FRAME_WORDS or _has_a_verb(words[:comma]) or len(rest) < 3:
        return 0
    return comma + 1 if rest[0].text in GRAMMAR["determiners"] | {"and"} or words[0].ending != "ed" else 0


def _end_of_heading(words: Words) -> int:
    """Where the colon is in "Checked the image: its signature is valid"."""
    colon = find(words[: MAX_FRAME_WORDS + 3], {":"})
    if colon >= min(MAX_FRAME_WORDS + 3, len(words) - 2):
        return 0
    return 0 if names_a_cause(words[:colon]) else colon


def _has_a_verb(words: Words) -> bool:
    return find(words, GRAMMAR["auxiliaries"] | GRAMMAR["subordinators"]) < len(words)


def _truth_frame(words: Words) -> tuple[str, ...] | None:
    texts = tuple(word.text for word in words[:MAX_FRAME_WORDS])
    return next((frame for frame in _TRUTH_FRAMES if texts[: len(frame)] == frame), None)


def _end_of_finding(words: Words) -> int:
    at = find(words[:MAX_FRAME_WORDS], _CUES)
    if at >= min(MAX_FRAME_WORDS, len(words)):
        return 0
    if _is_a_reading(words, at) and find(words, GRAMMAR["auxiliaries"], at) < len(words):
        return at + 1 + (text_at(words, at + 1) == "that")
    if text_at(words, at + 1) == "that":
        return at + 2
    is_ours = (
        words[0].text in ("i", "we") and at <= 2 and find(words, GRAMMAR["auxiliaries"], at) < len(words)
    )
    return at + 1 if is_ours and find(words, GRAMMAR["subordinators"]) == len(words) else 0
