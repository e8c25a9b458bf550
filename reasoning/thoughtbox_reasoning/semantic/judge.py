"""The NLI judge: finds earlier sentences near a new one by embedding, and scores each pair for contradiction."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..ledger import ClaimText, SuspectedConflict
from .memory import Memory, StoredSentence
from .veto import Sentence, are_compatible, sentence_of, share_a_subject

if TYPE_CHECKING:
    from .models import Models

# These were checked on the development pairs, with the default models. The fresh set must never guide them.
MIN_COSINE = 0.3
MIN_SCORE = 0.9
MAX_DENIAL_SCORE = 0.1

DENIAL = "It is not true that "

MAX_LOOKED_AT = 16
MAX_JUDGED = 3
MAX_EMBEDDED_AT_ONCE = 16


class Judge:
    def __init__(self, models: "Models") -> None:
        self.model_name = models.name
        self._models = models

    def learn(self, memory: Memory, claim_texts: Sequence[ClaimText], first_number: int) -> None:
        """Update `memory` with a range of the ledger's group changes. It is idempotent."""
        new: dict[str, StoredSentence] = {}
        for number, claim_text in enumerate(claim_texts, first_number):
            if not claim_text.text:
                memory.remove(claim_text.key)
            elif claim_text.key not in memory and (sentence := sentence_of(claim_text)):
                new.setdefault(claim_text.key, StoredSentence(claim_text.key, number, sentence))
        waiting = iter(new.values())
        while some := list(islice(waiting, MAX_EMBEDDED_AT_ONCE)):
            vectors = self._models.embed([each.sentence.text for each in some])
            for item, vector in zip(some, vectors, strict=True):
                memory.add(item, vector)

    def suspect(
        self, memory: Memory, claim_text: ClaimText, number: float = math.inf
    ) -> list[SuspectedConflict]:
        """The sentences in `memory`, numbered below `number`, that this claim seems to contradict."""
        if claim_text.key in memory:
            sentence, vector = memory.recall(claim_text.key)
        elif read := sentence_of(claim_text):
            sentence, vector = read, self._models.embed([read.text])[0]
        else:
            return []
        near = islice(_comparable(memory, claim_text, sentence, vector, number), MAX_LOOKED_AT)
        rivals = list(
            islice((each for each in near if not are_compatible(each.sentence, sentence)), MAX_JUDGED)
        )
        scores = self._refute({each.key: (each.sentence.text, sentence.text) for each in rivals})
        # Of one subject, either direction is enough. Otherwise it takes both.
        undecided = [
            each for each in rivals if (each.key in scores) != share_a_subject(each.sentence, sentence)
        ]
        backward = self._refute({each.key: (sentence.text, each.sentence.text) for each in undecided})
        for each in undecided:
            forward = scores.pop(each.key, 1.0)
            if each.key in backward:
                scores[each.key] = min(forward, backward[each.key])
        return [
            SuspectedConflict(each.key, claim_text.key, scores[each.key])
            for each in rivals
            if each.key in scores
        ]

    def review(self, claim_texts: Sequence[ClaimText]) -> Iterator[SuspectedConflict]:
        """Judge all of a ledger's group changes, each against those before it."""
        memory = Memory()
        for start in range(0, len(claim_texts), MAX_EMBEDDED_AT_ONCE):
            some = claim_texts[start : start + MAX_EMBEDDED_AT_ONCE]
            self.learn(memory, some, start)
            for number, claim_text in enumerate(some, start):
                yield from self.suspect(memory, claim_text, number)

    def _refute(self, pairs: dict[str, tuple[str, str]]) -> dict[str, float]:
        """The scores of the pairs whose first sentence rules out the second.

        A model also says "contradiction" of two sentences that are merely about different things. But then it says
        so of the second's denial too, and no sentence contradicts both another and its denial.
        """
        scores = {key: score for key, score in self._score(pairs).items() if score >= MIN_SCORE}
        denials = self._score({key: (pairs[key][0], _denial_of(pairs[key][1])) for key in scores})
        return {key: score for key, score in scores.items() if denials[key] < MAX_DENIAL_SCORE}

    def _score(self, pairs: dict[str, tuple[str, str]]) -> dict[str, float]:
        scores = self._models.contradiction(list(pairs.values())) if pairs else []
        return dict(zip(pairs, scores, strict=True))


def _denial_of(text: str) -> str:
    return f"{DENIAL}{text[0].lower()}{text[1:]}"


def _comparable(
    memory: Memory, claim_text: ClaimText, sentence: Sentence, vector: Any, number: float
) -> Iterator[StoredSentence]:
    """Earlier, similar sentences in the same scope.

    Those from the same text are skipped, because they list cases far more often than they disagree.
    """
    for other in memory.near(vector, MIN_COSINE):
        is_new_to_it = (
            other.number < number and other.key != claim_text.key and other.key not in claim_text.opponents
        )
        if is_new_to_it and other.sentence.scope == sentence.scope and other.sentence.ref != sentence.ref:
            yield other
