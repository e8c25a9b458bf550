"""One simple statement, taken apart. This is what the rules read."""

from dataclasses import dataclass, field

from .gist import ANY_TIME
from .lexicon import GRAMMAR
from .shares import MOST, Share
from .verbs import BE
from .words import Word, Words, terms, text_at, word_for

_DEMONSTRATIVES = GRAMMAR["determiners"] & GRAMMAR["pronouns"]


@dataclass(slots=True)
class Clause:
    """A parsed simple statement: subject, verb, the words after it, quantifier and polarity."""

    subject: Words
    """Without its quantifier. All of the words, if no verb was found."""
    mood: str
    verb: Word
    rest: Words
    quantifier: Word | None = None
    share: Share = MOST
    """Of the subjects or occasions, how many the verb holds for, with every negation applied."""
    prefix: str = ""
    """The quantifier and frequency, as the key writes them."""
    positive: bool = True
    was_passive: bool = False
    denies_its_object: bool = False
    """As "has no replicas" does."""
    article: str = ""
    """The one that `rest` began with."""
    lead: Words = field(default_factory=list)
    """For a gist, all that comes before `rest`: the subject, a mark, a modal if any, and the verb."""
    times: int = ANY_TIME
    texts: frozenset[str] = frozenset()
    """Of all its words, so that a rule can tell at a glance that it has nothing to do."""
    has_a_measure: bool = False
    """Whether `rest` starts with a figure and its unit."""
    is_note: bool = False
    """Written without a verb, as "status: green" is."""

    @property
    def key(self) -> str:
        pieces = (self.prefix, terms(self.subject), self.mood, self.verb.term, terms(self.rest))
        return " ".join(filter(None, pieces))

    @property
    def is_fragment(self) -> bool:
        """Whether it is a title, which asserts nothing, or has a bare "this" that may mean anything."""
        is_bare = len(self.subject) == 1 and self.subject[0].text in _DEMONSTRATIVES
        return is_bare or (self.verb is BE and not self.rest) or (self.is_note and "(" in self.texts)

    @property
    def has_a_vague_subject(self) -> bool:
        """Two agents may mean two things by "this job", though not by "this week's job"."""
        subject = self.subject
        return not subject or (subject[0].text in GRAMMAR["vague subjects"] and text_at(subject, 2) != "'s")

    @property
    def modal(self) -> Words:
        return [word_for(self.mood)] if self.mood in GRAMMAR["modals"] else []

    @property
    def affirmed(self) -> bool:
        return self.share.low > 0.5

    def deny(self) -> None:
        self.positive = not self.positive
        self.share = self.share.denied()
