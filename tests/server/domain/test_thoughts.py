"""Numbering, branching, revising and selecting thoughts."""

import pytest

from thoughtbox_reasoning import GENESIS_HASH


def think(wire, *texts, **args):
    return [wire.call("thought", thought=text, **args) for text in texts]


def texts(thoughts):
    return [each["thought"] for each in thoughts]


def test_a_free_number_is_kept_and_a_taken_one_overwrites_nothing(workspace):
    results = [
        workspace.a.call("thought", thought=str(each), thoughtNumber=each) for each in (10, 9, 10, None)
    ]

    assert [each["thoughtNumber"] for each in results] == [10, 9, 11, 12]
    assert "taken" in results[2]["warnings"][0]
    assert [each["parentHash"] for each in results] == [
        GENESIS_HASH,
        *(each["contentHash"] for each in results[:3]),
    ]


def test_a_branch_numbers_on_from_its_fork_and_keeps_it(workspace):
    main = think(workspace.a, "one", "two", "three")
    first = workspace.b.call("thought", thought="alt", branchId="alt", branchFromThought=2)
    second = workspace.b.call("thought", thought="more", branchId="alt", branchFromThought=1)

    assert (first["thoughtNumber"], first["parentHash"]) == (3, main[1]["contentHash"])
    assert (second["thoughtNumber"], second["parentHash"]) == (4, first["contentHash"])
    assert "forks at 2" in second["warnings"][0]


def test_forks_and_revisions_must_name_what_exists(workspace):
    think(workspace.a, "one")

    assert (
        "branchFromThought: 1"
        in workspace.a.refused("invalid_args", "thought", thought="x", branchId="new")["hint"]
    )
    workspace.a.refused("not_found", "thought", thought="x", branchId="new", branchFromThought=5)
    workspace.a.refused("not_found", "thought", thought="x", isRevision=True, revisesThought=5)
    workspace.a.refused("invalid_args", "thought", thought="x", isRevision=True)
    workspace.a.refused("not_found", "read_thoughts", branchId="new")


def test_the_pages_of_a_diff_and_an_analysis_follow_new_thoughts(workspace):
    def pages():
        found = [workspace.lead.call("diff_branches", branchA="x", limit=2, cursor=each) for each in "02"]
        return [[texts(page[side]) for side in ("shared", "onlyA", "onlyB")] for page in found]

    def load():
        return workspace.lead.call("deep_analysis", sessionId=workspace.id, analysisType="full")[
            "cognitiveLoad"
        ]

    think(workspace.a, "m1", "m2")
    think(workspace.a, "x2", branchId="x", branchFromThought=1)
    assert pages() == [[["m1"], [], ["m2"]], [[], ["x2"], []]]
    assert load() == {"complexityScore": 15, "depthIndicator": 2, "breadthIndicator": 2}
    think(workspace.a, "m3")
    assert pages() == [[["m1"], [], ["m2"]], [[], ["x2"], ["m3"]]]
    assert load() == {"complexityScore": 20, "depthIndicator": 3, "breadthIndicator": 2}


def test_revising_supersedes_ones_own_claims_but_not_anothers(workspace):
    think(workspace.a, "CLAIM: the disk is full", "CLAIM: the pool is small")
    own = workspace.a.call("thought", thought="It was not.", isRevision=True, revisesThought=1)
    others = workspace.b.call("thought", thought="I disagree.", isRevision=True, revisesThought=2)

    assert len(own["superseded"]) == 1
    assert "superseded" not in others
    assert think(workspace.b, "CLAIM: ¬(the disk is full)")[0]["conflicts"] == []
    assert len(think(workspace.b, "CLAIM: ¬(the pool is small)")[0]["conflicts"]) == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "34567"),
        ({"last": 2}, "67"),
        ({"thoughtNumber": 3}, "3"),
        ({"range": [2, 4]}, "234"),
        ({"range": "[6, 99]"}, "67"),
        ({"branchId": "alt"}, "ab"),
        ({"branchId": "alt", "thoughtNumber": 3}, "b"),
        ({"branchId": "alt", "last": 1}, "b"),
    ],
)
def test_read_thoughts_selects(workspace, query, expected):
    think(workspace.a, *"1234567")
    think(workspace.a, *"ab", branchId="alt", branchFromThought=1)
    found = workspace.b.call("read_thoughts", **query)

    assert ("".join(texts(found["thoughts"])), found["count"]) == (expected, len(expected))
    assert found["availableBranches"] == ["alt"]
    assert all(each["agentName"] == "Agent-A" and each["contentHash"] for each in found["thoughts"])


def test_a_range_is_paged(workspace):
    think(workspace.a, *"1234567")
    first = workspace.b.call("read_thoughts", range=[2, 6], limit=3)
    rest = workspace.b.call("read_thoughts", range=[2, 6], limit=3, cursor=first["nextCursor"])

    assert (texts(first["thoughts"]), texts(rest["thoughts"]), "nextCursor" in rest) == (
        [*"234"],
        [*"56"],
        False,
    )
    workspace.b.refused("invalid_args", "timeline", cursor="junk")
