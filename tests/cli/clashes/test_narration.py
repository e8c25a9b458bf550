import pytest

from thoughtbox_cli.narrator import Narrator
from thoughtbox_protocol import Clash, ClashDetected, ClashEnded, ClashingFile, ClashUpdated


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (ClashDetected, "app.py:3-5,9 of @ann and app.py:4,12 of @bob"),
        (ClashUpdated, "has changed"),
        (ClashEnded, "between @ann and @bob has ended"),
    ],
)
def test_tail_tells_a_clash_and_a_files_name_stays_text(kind, words):
    files = [
        ClashingFile(path="app.py", lines=[[3, 5], [9, 9]], their_lines=[[4, 4], [12, 12]]),
        ClashingFile(path="\x1b[2J.png", lines=[], their_lines=[]),
    ]
    at = "2026-01-01T00:00:00Z"
    clash = Clash(
        clash_id="c", agent_ids=["a", "b"], handles=["ann", "bob"], files=files, status="open", detected_at=at
    )

    told = Narrator({}).describe(kind(data=clash, seq=1, at=at, workspace_id="w"))

    assert words in told
    assert "\x1b[2J" not in told
