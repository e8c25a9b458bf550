import numpy as np

from thoughtbox_reasoning.semantic.memory import Memory, StoredSentence


def at(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], np.float32)


def test_it_finds_the_nearest_of_the_newest_that_still_stand():
    memory = Memory(capacity=5)
    for number, degrees in enumerate([1, 50, 20, 80, 10, 30, 40]):
        memory.add(StoredSentence(str(degrees), number, None), at(degrees))
    memory.remove("20")
    memory.remove("never there")

    assert len(memory) == 4
    assert [each.key for each in memory.near(at(0), min_cosine=0.5)] == ["10", "30", "40"]
