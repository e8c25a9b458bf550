"""Reads what a claim asserts, under the current rules. The result is never stored, so the rules are free to change."""

import re
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import NamedTuple

from ..claims import MAX_ANALYSED_CHARS, Kind, asserted, split_atom
from ..formula import (
    And,
    Atom,
    Formula,
    Iff,
    Implies,
    Not,
    Or,
    count_operators,
    fingerprint,
    negate,
    parse_formula,
)
from ..logic import literals
from ..prose import INDEFINITE, Proposition, read
from ..text import fold

MAX_OPERATORS_PER_TEXT = 3000
MAX_CONJUNCTS_COMPARED = 8
_MAX_KEY_CHARS = 400

_SYMBOL = re.compile(r"[A-Za-z0-9_]+|.")
_STRAY_OPERATOR = re.compile("^¬|[∧∨↔]")
_ENDS_IN_A_FIGURE = re.compile(r"\d ?[^\s\d]{0,7}\Z")
_CAPITAL_UNIT_OR_LETTER = re.compile(r"(\d ?[BMG]\b)|[^\W\d]")
_CONNECTIVE = re.compile("[¬∧∨↔→]")
_FORMAL = re.compile(r"[¬∧∨↔]|&&|\|\||^\(")


class Stance(NamedTuple):
    """A literal: the proposition named by `key` is true (`holds`) or false, within a scope."""

    scope: str
    key: str
    holds: bool

    @property
    def is_definite(self) -> bool:
        """Whether the subject is one definite thing. If not, a conflict with the opposite is never certain."""
        return not self.key.startswith(INDEFINITE)

    def opposite(self) -> "Stance":
        return Stance(self.scope, self.key, not self.holds)


@dataclass(slots=True)
class Meaning:
    """What a claim asserts.

    `propositions` are the input of the prose rules. A compound claim has a `formula` whose atoms are proposition
    keys. `unread` marks a claim that was past the text's limits, and is compared only by its exact words.
    """

    stance: Stance
    propositions: tuple[Proposition, ...] = ()
    formula: Formula | None = None
    unread: bool = False

    def denied(self) -> "Meaning":
        return Meaning(self.stance.opposite(), (), self.formula and negate(self.formula), self.unread)


class MeaningReader:
    """Reads the statements of one text, which share one budget of characters and of operators."""

    def __init__(self, scope: str | None) -> None:
        self._scope = fold(scope) if scope else ""
        self._operators_left = MAX_OPERATORS_PER_TEXT
        self._chars_left = MAX_ANALYSED_CHARS
        self._propositions: dict[tuple[str, bool], Proposition] = {}

    def read(self, kind: Kind, text: str, cause: str | None = None) -> tuple[Meaning | None, Meaning | None]:
        """The meanings of the main point, and of the claim that `cause` explains it."""
        operators, chars = count_operators(text), len(text) + len(cause or "")
        if operators > self._operators_left or chars > self._chars_left:
            return self._unread(kind, text), None
        self._operators_left -= operators
        self._chars_left -= chars
        formula = asserted(kind, text)
        if formula is None:
            return None, None
        core = formula.operand if isinstance(formula, Not) else formula
        words, negated = _unwrap(text)[0], core is not formula
        if isinstance(core, Implies) and kind != "derivation" and _is_narration(words, core):
            core = Atom(words)
        if words != text and (explained_formula := _formula_with_cause(words)):
            return self._plain(_verbatim(explained_formula, negated=True)), None
        if negated or not isinstance(core, Atom):
            because = self._plain(_verbatim(f"{text} because {cause}", negated=False)) if cause else None
            if isinstance(core, Atom):
                return self._plain(self._proposition(core.text, negated=True)), because
            return self._compound(formula), because
        point = self._proposition(core.text, negated=False)
        if cause is None:
            return self._plain(point), None
        return self._explained(core.text, point, cause)

    def _explained(self, text: str, point: Proposition, cause: str) -> tuple[Meaning, Meaning | None]:
        whole = self._proposition(f"{text} because {cause}", negated=False)
        if not point.positive and cause.startswith(
            "of "
        ):  # "it didn't fail because of X": it may have failed
            return self._plain(whole), None
        explained = read(text, reason=cause)
        of_cause = tuple(position for position in explained.positions if position not in point.positions)
        because = Meaning(self._stance(whole), (replace(explained, positions=of_cause),) if of_cause else ())
        return self._plain(point), because

    def _plain(self, proposition: Proposition) -> Meaning:
        return Meaning(self._stance(proposition), (proposition,) if proposition.positions else ())

    def _stance(self, proposition: Proposition) -> Stance:
        return Stance(self._scope, proposition.key, proposition.positive)

    def _unread(self, kind: Kind, text: str) -> Meaning:
        words, negated = _unwrap(text)
        return Meaning(self._stance(_verbatim(words, negated or kind == "refutation")), unread=True)

    def _compound(self, written: Formula) -> Meaning:
        formula, _ = self._over_keys(written)
        core = formula.operand if isinstance(formula, Not) else formula
        conjuncts = written.operands[:MAX_CONJUNCTS_COMPARED] if isinstance(written, And) else ()
        stated = (
            self._proposition(atom.text, negated=atom is not part)
            for part in conjuncts
            if isinstance(atom := part.operand if isinstance(part, Not) else part, Atom)
        )
        mark = INDEFINITE if any(key.startswith(INDEFINITE) for key, _ in literals(formula)) else ""
        stance = Stance(self._scope, f"{mark}∧ {fingerprint(core).hex()}", core is formula)
        return Meaning(stance, tuple({each: None for each in stated if each.positions}), formula)

    def _over_keys(self, formula: Formula) -> tuple[Formula, bool]:
        """The formula with a key for each atom, and whether any atom is prose rather than a symbol."""
        match formula:
            case Atom(text):
                is_prose = not _SYMBOL.fullmatch(text)
                proposition = self._proposition(text, negated=False)
                return Atom(proposition.key) if proposition.positive else Not(Atom(proposition.key)), is_prose
            case Not(operand):
                operand, is_prose = self._over_keys(operand)
                return negate(operand), is_prose
            case And(operands) | Or(operands):
                operands, prose = zip(*map(self._over_keys, operands), strict=True)
                return type(formula)(operands), any(prose)
            case Implies(left, right) | Iff(left, right):
                (left, right), prose = zip(*map(self._over_keys, (left, right)), strict=True)
                joined = Iff(left, right) if isinstance(formula, Iff) else Implies(left, right, any(prose))
                return joined, any(prose)

    def _proposition(self, text: str, *, negated: bool) -> Proposition:
        if (text, negated) not in self._propositions:
            self._propositions[text, negated] = _read_atom(text, negated)
        return self._propositions[text, negated]


def _read_atom(text: str, negated: bool) -> Proposition:
    text, wrapped = _unwrap(text)
    said, cause = split_atom(text)
    text, negated = f"{said} because {cause}" if cause else said, negated != wrapped
    if len(text) > _MAX_KEY_CHARS or text.count("(") != text.count(")") or _STRAY_OPERATOR.search(text):
        return _verbatim(text, negated)
    proposition = read(_lower_if_all_caps(text), negated)
    # What asserts nothing is contradicted only by a formal denial of its very words.
    return proposition if proposition.asserted else _verbatim(text, negated)


def _lower_if_all_caps(text: str) -> str:
    """Lower the case of an all-capitals sentence, where capitals mark no names. Units ("8 B") keep theirs."""
    if not text.isupper() or text.count(" ") < 2:
        return text
    return _CAPITAL_UNIT_OR_LETTER.sub(lambda found: found[1] or found[0].lower(), text)


def _unwrap(text: str) -> tuple[str, bool]:
    """Strip an enclosing ¬(…), even around plain prose, and say whether there was one."""
    return (text[2:-1], True) if text.startswith("¬(") and text.endswith(")") else (text, False)


def _formula_with_cause(words: str) -> str | None:
    """In "¬(p ∨ q because r)" the "because" covers the whole formula, as it does without the ¬."""
    said, cause = split_atom(words)
    return f"{said} because {cause}" if cause and not isinstance(parse_formula(said), Atom) else None


def _verbatim(text: str, negated: bool) -> Proposition:
    """A proposition keyed by a hash of the text, so that only the same words match it."""
    spelling = fold(text.replace("`", "")).rstrip(". ").encode(errors="surrogatepass")
    atoms = _CONNECTIVE.split(text[:_MAX_KEY_CHARS])
    mark = INDEFINITE if any(read(atom).key.startswith(INDEFINITE) for atom in atoms if " " in atom) else ""
    return Proposition(f"{mark}“ {blake2b(spelling, digest_size=16).hexdigest()}", not negated)


def _is_narration(text: str, arrow: Implies) -> bool:
    """ "p99 went 80 ms → 900 ms" and "open it → click save → it hangs" are sentences, not formulas."""
    first, rest = arrow.condition, arrow.consequence
    if not isinstance(first, Atom) or " " not in first.text or _FORMAL.search(text):
        return False
    if isinstance(rest, Atom):
        return rest.text[0].isdigit() and _ENDS_IN_A_FIGURE.search(first.text[-10:]) is not None
    return isinstance(rest, Implies)
