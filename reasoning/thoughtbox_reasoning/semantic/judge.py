"""Which of the statements near a new one it contradicts."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..ledger import Suspicion, Utterance
from .memory import Memory, Remembered
from .veto import Sentence, are_compatible, sentence_of

if TYPE_CHECKING:
    from .models import Models

# Both were checked on the development pairs, with the default models. The fresh set must never guide them.
MIN_COSINE = 0.4
MIN_SCORE = 0.9

MAX_LOOKED_AT = 16
MAX_JUDGED = 3
MAX_EMBEDDED_AT_ONCE = 16


class Judge:
    def __init__(self, models: "Models") -> None:
        self.model_name = models.name
        self._models = models

    def learn(self, memory: Memory, utterances: Sequence[Utterance], first_number: int) -> None:
        """Bring `memory` up to date with a stretch of the ledger's turnover. Doing so again changes nothing."""
        new: dict[str, Remembered] = {}
        for number, utterance in enumerate(utterances, first_number):
            if not utterance.text:
                memory.remove(utterance.key)
            elif utterance.key not in memory and (sentence := sentence_of(utterance)):
                new.setdefault(utterance.key, Remembered(utterance.key, number, sentence))
        waiting = iter(new.values())
        while some := list(islice(waiting, MAX_EMBEDDED_AT_ONCE)):
            vectors = self._models.embed([each.sentence.text for each in some])
            for item, vector in zip(some, vectors, strict=True):
                memory.add(item, vector)

    def suspect(self, memory: Memory, utterance: Utterance, number: float = math.inf) -> list[Suspicion]:
        """Its rivals among those that came before `number`. A score is the lower of the two directions'."""
        if utterance.key in memory:
            sentence, vector = memory.recall(utterance.key)
        elif read := sentence_of(utterance):
            sentence, vector = read, self._models.embed([read.text])[0]
        else:
            return []
        near = islice(_comparable(memory, utterance, sentence, vector, number), MAX_LOOKED_AT)
        rivals = list(
            islice((each for each in near if not are_compatible(each.sentence, sentence)), MAX_JUDGED)
        )
        forward = self._score([(each.sentence.text, sentence.text) for each in rivals])
        likely = [(each, score) for each, score in zip(rivals, forward, strict=True) if score >= MIN_SCORE]
        backward = self._score([(sentence.text, each.sentence.text) for each, _ in likely])
        return [
            Suspicion(each.key, utterance.key, min(there, back))
            for (each, there), back in zip(likely, backward, strict=True)
            if back >= MIN_SCORE
        ]

    def review(self, utterances: Sequence[Utterance]) -> Iterator[Suspicion]:
        """Judge a whole turnover, each statement against those before it."""
        memory = Memory()
        for start in range(0, len(utterances), MAX_EMBEDDED_AT_ONCE):
            some = utterances[start : start + MAX_EMBEDDED_AT_ONCE]
            self.learn(memory, some, start)
            for number, utterance in enumerate(some, start):
                yield from self.suspect(memory, utterance, number)

    def _score(self, pairs: list[tuple[str, str]]) -> list[float]:
        return self._models.contradiction(pairs) if pairs else []


def _comparable(
    memory: Memory, utterance: Utterance, sentence: Sentence, vector: Any, number: float
) -> Iterator[Remembered]:
    """The statements of one text are left alone: they list cases far more often than they disagree."""
    for other in memory.near(vector, MIN_COSINE):
        is_new_to_it = other.number < number and other.key != utterance.key and other.key not in utterance.met
        if is_new_to_it and other.sentence.scope == sentence.scope and other.sentence.ref != sentence.ref:
            yield other
