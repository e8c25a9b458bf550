import numpy as np
import pytest

from thoughtbox_reasoning.ledger import ClaimText
from thoughtbox_reasoning.semantic.judge import DENIAL, Judge

READ_ONLY = "the account is read-only"
OF_THE_SAME = "the account can drop tables"
OF_ANOTHER = "the intern dropped a table"


class Scripted:
    """All sentences are near each other, and a pair that is not listed is no contradiction."""

    name = "scripted"

    def __init__(self, scores):
        self.scores = scores

    def embed(self, sentences):
        return np.ones((len(sentences), 1), np.float32)

    def contradiction(self, pairs):
        return [self.scores.get(pair, 0.01) for pair in pairs]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("other", "there", "back", "denial", "expected"),
    [
        (OF_THE_SAME, 0.95, 0.01, 0.01, [0.95]),
        (OF_THE_SAME, 0.85, 0.85, 0.01, []),
        (OF_THE_SAME, 0.99, 0.99, 0.5, []),
        (OF_ANOTHER, 0.99, 0.01, 0.01, []),
        (OF_ANOTHER, 0.99, 0.95, 0.01, [0.95]),
        (OF_ANOTHER, 0.99, 0.99, 0.5, []),
    ],
)
def test_what_it_takes_to_raise_an_alarm(order, other, there, back, denial, expected):
    scores = {
        (READ_ONLY, other): there,
        (other, READ_ONLY): back,
        (READ_ONLY, DENIAL + other): denial,
        (other, DENIAL + READ_ONLY): denial,
    }
    said = [ClaimText(text, text)._replace(ref=text) for text in (READ_ONLY, other)[::order]]

    assert [each.score for each in Judge(Scripted(scores)).review(said)] == expected
