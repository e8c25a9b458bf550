from thoughtbox_reasoning.prose import Proposition, RivalIndex, read
from thoughtbox_reasoning.prose.index import MAX_COMPARED_PER_SIDE, MAX_QUOTE_CHARS, MAX_RIVALS
from thoughtbox_reasoning.prose.proposition import Rule, TopicPosition


def index_of(*texts):
    index = RivalIndex()
    for text in texts:
        index.add(read(text))
    return index


def rivals(index, text):
    return [clash.rival.text for clash in index.rivals(read(text))]


def test_the_values_of_one_subject_share_a_topic():
    index = index_of("The API timeout is 30 s", "The timeout of the API is 1 min", "The DB timeout is 9 s")
    clashes = list(index.rivals(read("API timeout = 5s")))
    assert [clash.type for clash in clashes] == ["value", "value"]
    assert clashes[0].topic == clashes[1].topic


def test_an_explanation_quotes_both_claims_on_one_short_line():
    subject = "very " * 60 + "slow\nquery"
    (clash,) = index_of(f"The {subject} takes 3 s").rivals(read(f"the {subject} takes 9 s"))
    assert clash.explanation.startswith("“The very very")
    assert "…” and “the very" in clash.explanation
    assert len(clash.explanation) < 2 * MAX_QUOTE_CHARS + 150


def test_a_plain_negation_is_left_to_the_key():
    assert rivals(index_of("The cache is warm"), "The cache is not warm") == []


def test_a_proposition_stays_until_every_copy_is_removed():
    index = index_of("Latency rose", "latency rose.")
    index.remove(read("Latency rose"))
    assert rivals(index, "Latency fell") == ["Latency rose"]
    index.remove(read("Latency rose"))
    index.remove(read("Latency rose"))
    assert rivals(index, "Latency fell") == []
    assert vars(index) == vars(RivalIndex())


def test_only_the_newest_rivals_are_returned():
    texts = [f"The pool size is {size}" for size in range(1, 1000)]
    assert rivals(index_of(*texts), "The pool size is 5000") == texts[::-1][:MAX_RIVALS]


def test_limits_do_not_hide_an_older_figure():
    index = index_of("The pool size is 7", *(f"The pool size is under {size}" for size in range(10, 1000)))
    assert rivals(index, "The pool size is under 5") == ["The pool size is 7"]


def test_a_look_up_compares_a_bounded_number_of_claims():
    compared = []
    rule = Rule("spy", "value", "", {"side": ("side",)}, lambda _mine, theirs: compared.append(theirs))
    claims = [
        Proposition("key", True, positions=(TopicPosition(rule, "topic", "side", n),)) for n in range(1000)
    ]
    index = RivalIndex()
    for claim in claims:
        index.add(claim)
    assert list(index.rivals(claims[0])) == []
    assert len(compared) == MAX_COMPARED_PER_SIDE
    assert len(set(map(hash, claims))) == len(claims)
