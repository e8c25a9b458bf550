"""Takes one simple statement apart: who, does what, to what, how often, and whether it is denied."""

from .clauses import Clause
from .gist import DOES, IS
from .lexicon import GRAMMAR
from .nouns import is_plural
from .shares import ALL, MOST, SHARES, SOME, UNKNOWN, Share, logical_form
from .tense import times_of
from .verbs import BE, VERBS, VerbGroup, find_verb_group, inflected, is_participle
from .words import Word, Words, find, text_at, word_for

_EXIST = word_for("exist")
_NOT = word_for("not")
_THING = word_for("thing")
_NAMED_A = Word("a", "a", "a", is_name=True, sense="a")
_SOME_BUT_NOT_ALL = Share(SOME.low, ALL.denied().high)
_AFTER_A_DOER = GRAMMAR["occasions"] | GRAMMAR["prepositions"] - {"of"}
_QUANTIFIER_NAMES = {"≥1": "some", "0": "no", "100%": "all"}
_OWNING = VERBS["has a direction"]
_FLOATING = frozenset({"all", "both"})
_NO_OBJECT = frozenset({"no", "none", "nothing", "zero", "0"})
_SOME_OBJECT = frozenset({"some", "several", "certain", "something"})


def parse(words: Words) -> Clause:
    denied = False
    while len(words) > 1 and words[0].text == "not" and words[1].text not in ("only", "just"):
        words, denied = words[1:], not denied
    words, group = _with_verb_group(words)
    if group.verb is BE and group.start and _is_floating_quantifier(words, group.end):
        words, group = _with_verb_group([words[group.end], *words[: group.end], *words[group.end + 1 :]])
    subject = _without_articles(words[: group.start]) + ([group.adverb] if group.adverb else [])
    texts = frozenset([word.text for word in words])
    clause = Clause(subject, group.mood, group.verb, [], texts=texts)
    negative = _take_object(clause, words[group.end :], group.negative)
    if len(subject) == 1 and subject[0].text == "there" and group.verb is BE:
        clause.subject, clause.verb, clause.rest = clause.rest, _EXIST, []
    if words[0].text != "the" or text_at(words, 1) not in ("most", "2"):  # "the two ledgers" counts nothing
        _take_quantifier(clause)
    if not clause.quantifier and "by" in texts:
        _make_active(clause)
    _apply_negation(clause, group, negative)
    if (
        words[0].text in ("a", "an")
        and clause.verb is BE
        and clause.share == MOST
        and not _is_named_a(subject)
    ):
        clause.share = SOME  # "a replica is down" says nothing of the others
    if denied:
        clause.deny()
    # Who does what to whom matters little to "makes" and "gets".
    mark = (
        IS if clause.verb is BE else DOES if clause.verb.sense or clause.verb.stem in _OWNING else clause.verb
    )
    clause.lead = [*clause.subject, mark, *clause.modal, clause.verb]
    clause.times = times_of(clause, group)
    clause.has_a_measure = bool(clause.rest and (amount := clause.rest[0].amount) and amount.dimension)
    clause.is_note = group.start == group.end or words[group.start].text in ":="
    return clause


def subject_end(words: Words) -> int:
    return (find_verb_group(words) or _verbless(words)).start


def _with_verb_group(words: Words) -> tuple[Words, VerbGroup]:
    """Also moves a first or last "sometimes" into the group."""
    for at in (0, -1):
        if (outer := words[at]).text in GRAMMAR["frequencies"] and outer.text != "never" and len(words) > 2:
            inner = words[:-1] if at else words[1:]
            group = find_verb_group(inner)
            if group and group.start and not group.frequency and not group.negative:
                return inner, group._replace(frequency=outer.text)
    return words, find_verb_group(words) or _verbless(words)


def _is_floating_quantifier(words: Words, at: int) -> bool:
    """As in "the tokens are all signed"."""
    if text_at(words, at) not in _FLOATING or at + 1 == len(words) or find(words, {"and"}, at) < len(words):
        return False
    return words[at - 1].text in ("are", "were", "been", "not") and words[0].text not in SHARES


def _take_object(clause: Clause, rest: Words, negative: bool) -> bool:
    """Set what follows the verb, and say whether the verb is negated after that."""
    first = rest[0].text if rest else ""
    if first in _NO_OBJECT and (len(rest) > 1 or first == "nothing") and _can_have(clause):
        rest, negative = rest[1 + (text_at(rest, 1) == "of") :], not negative
        clause.denies_its_object = negative
    elif negative and first == "any":
        rest, clause.denies_its_object = rest[1 + (text_at(rest, 1) == "of") :], True
    elif negative and (_picks_some(rest) or _picks_some(clause.subject[1:])):
        rest, negative, clause.share = [_NOT, *rest], False, UNKNOWN  # it may hold for others
    clause.article = first if first in ("the", "a", "an") else ""
    clause.rest = _without_articles(rest)
    return negative


def _picks_some(phrase: Words) -> bool:
    """As "on some nodes" and "on one node" do."""
    return any(
        word.text in _SOME_OBJECT
        or (word.text in ("1", "many", "another") and text_at(phrase, at - 1) in ("on", "in", "for"))
        for at, word in enumerate(phrase)
    )


def _is_named_a(subject: Words) -> bool:
    return bool(subject) and subject[0] is _NAMED_A


def _verbless(words: Words) -> VerbGroup:
    """Notes leave the copula out: "replica healthy", "cutover on Saturday", "router ASN 64512"."""
    start = find(words, _AFTER_A_DOER | {"as"}, 1)
    last = words[-1]
    if start == len(words) > 1 and find(words, {"of"}) == start:
        start -= len(words) > 2 if last.amount else not last.is_name
    return VerbGroup(start, start, BE)


def _can_have(clause: Clause) -> bool:
    return clause.verb is not BE or text_at(clause.subject, 0) == "there"


def _without_articles(phrase: Words) -> Words:
    """A capital A is a name, unless it opens a longer phrase. "As a" stays, for it means one of several."""
    kept = []
    for at, word in enumerate(phrase):
        if word.term:
            kept.append(word)
        elif word.text == "a" and (at == len(phrase) - 1 or (word.is_name and at > 0)):
            kept.append(_NAMED_A)
        elif word.text in ("a", "an") and text_at(phrase, at - 1) == "as":
            kept.append(word)
    return kept


def _take_quantifier(clause: Clause) -> None:
    subject = clause.subject
    if len(subject) > 2 and subject[1].amount:
        if subject[0].text == "total":
            clause.subject = subject = subject[1:]
        elif subject[0].text == "only":
            subject, clause.share = subject[1:], _SOME_BUT_NOT_ALL
    if not subject:
        return
    first = subject[0]
    is_counted = first.amount and not first.amount.dimension and len(subject) > 1
    if first.text in SHARES or (is_counted and _counts(first, subject[1:])):
        clause.quantifier = first
        clause.subject = subject[1 + (text_at(subject, 1) == "of") :] or [_THING]
        if clause.subject[0].text == "in":  # "nothing in the codebase"
            clause.subject = [_THING, *clause.subject]
    elif subject is not clause.subject:
        clause.share = UNKNOWN


def _counts(number: Word, phrase: Words) -> bool:
    """Tell "3 tests" and "one test" from "500 response"."""
    is_singular = number.amount is not None and number.amount.value <= 1
    return is_singular or phrase[0].text == "of" or any(map(is_plural, phrase))


def _make_active(clause: Clause) -> None:
    """Turn "B is caused by A" into "A causes B"."""
    words = clause.rest if clause.verb is BE else [clause.verb, *clause.rest]
    if len(words) < 3 or words[1].text != "by" or not clause.subject:
        return
    participle, agent = words[0], words[2:]
    if (
        not is_participle(participle)
        or participle.stem in VERBS["arranges by"]
        or (agent[0].ending == "ing" and participle is clause.verb)  # "entered by guessing"
        or agent[0].amount
        or agent[0].text in GRAMMAR["manners"]
        or agent[0].text in SHARES
    ):
        return
    # A cause tends to be a long phrase ("the missing index on orders"), and a doer a short one.
    end = find(agent, GRAMMAR["occasions"] if participle.text == "caused" else _AFTER_A_DOER)
    clause.subject, clause.rest = agent[:end], clause.subject + agent[end:]
    clause.verb = inflected(participle, is_past=clause.mood == "was")
    clause.mood = "" if clause.mood == "was" else clause.mood
    clause.was_passive = True


def _apply_negation(clause: Clause, group: VerbGroup, negative: bool) -> None:
    """Work outwards from the verb: its own negation, how often it holds, and then for how many."""
    share = clause.share.of_the_rest() if negative else clause.share
    positive = not negative
    if group.frequency:
        form, positive = logical_form(group.frequency, negative)
        clause.prefix = f"{form} time"
        share = SHARES[group.frequency].of_the_rest() if negative else SHARES[group.frequency]
        if group.frequency_denied:
            positive, share = not positive, share.denied()
    if quantifier := clause.quantifier:
        name = _QUANTIFIER_NAMES.get(quantifier.text, quantifier.text)
        if clause.share == _SOME_BUT_NOT_ALL:
            name = f"only {quantifier.text}"
        elif group.frequency or clause.share == UNKNOWN:
            share = UNKNOWN
        else:
            share = _quantified(SHARES.get(name) or _counted(quantifier), negative)
        form, positive = logical_form(name, not positive)
        if clause.verb.stem == _EXIST.stem and form == "∃":
            form = ""
        clause.prefix = f"{form} {clause.prefix}".strip()
    clause.share, clause.positive = share, positive


def _counted(number: Word) -> Share:
    amount = number.amount
    if amount and amount.unit == "%":
        return Share(max(amount.low, 0), min(amount.high, 1))
    return SOME if amount and amount.low > 0 else UNKNOWN


def _quantified(share: Share, negative: bool) -> Share:
    if negative and share.low == 1:
        return share.denied()  # "all tests don't pass" may mean only that not all do
    return share.of_the_rest() if negative else share
