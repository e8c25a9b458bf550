"""A file is not trusted: each case changes the sample export, and then gives it a trailer that fits."""

from pathlib import Path

import pytest

from tests.support.full_workspace import values_in
from thoughtbox_server.storage.ports import FORMAT_VERSION
from thoughtbox_server.transfer.export_file import ExportReader
from thoughtbox_server.transfer.framing import EXPORT, BadFile, Unreadable, Writer

SAMPLE = (Path(__file__).parents[2] / "formats" / str(FORMAT_VERSION) / "export.jsonl").read_text("utf-8")
OTHER_ID = "5d1c7a52-90be-4a53-8d3c-0f6a1b2c3d4e"


def read(text):
    reader = ExportReader()
    for line in text.split("\n"):
        reader.feed(line)
    reader.finish()
    return reader


def forged(kind=None, path="", value=None, **header):
    first, *events, _ = values_in(SAMPLE)
    if kind:
        *outer, last = path.split(".")
        record = next(each for each in events if each["type"] == kind)
        for name in outer:
            record = record[name]
        record[last] = value
    writer = Writer(EXPORT)
    return "".join([writer.header(**first | header), *map(writer.line, events), writer.trailer()])


def test_writing_the_sample_again_changes_nothing():
    assert forged() == SAMPLE
    assert read(SAMPLE).checked == 9


@pytest.mark.parametrize(
    ("kind", "path", "value", "cause"),
    [
        ("message_posted", "data.content", "a\0b", "NUL"),
        ("message_posted", "data.content", "x" * 300_000, "bytes as JSON"),
        ("message_posted", "data.extra", 2**60, "an integer beyond"),
        ("message_posted", "data.extra", "x" * 1_100_000, "the limit is"),
        ("message_posted", "data.timestamp", "yesterday", "is not a time"),
        ("message_posted", "data.problemId", "none", "no problem"),
        ("message_posted", "admin", True, "the admin's"),
        ("message_posted", "type", "unheard_of", "no event that this release knows"),
        ("message_posted", "mark", "", "malformed"),
        ("message_posted", "seq", 1, "is missing"),
        ("session_started", "at", "2026-01-01 10:00", "is not a time"),
        ("workspace_created", "data.id", OTHER_ID, "another workspace"),
        ("workspace_created", "data.agents", [], "by one member"),
        ("workspace_created", "data.private", False, "if it is private"),
        ("agent_joined", "data.handle", "lead", "Two members"),
        ("agent_joined", "data.handle", "a\x1b[2J", "malformed"),
        ("agent_joined", "data.name", "x" * 201, "200 characters"),
        ("agent_left", "data.agentId", "nobody", "does not fit"),
        ("problem_claimed", "data.assignedTo", "stranger", "no member"),
        ("problem_claimed", "data.commentCount", 1, "a new comment"),
        ("problem_updated", "data.comments", [], "a new comment"),
        ("thought_added", "data.thought", "Altered", "does not match its hash"),
        ("thought_added", "agentId", "ada", "different authors"),
        ("thought_added", "data.revisesThought", 7, "to revise"),
        ("claim_status_changed", "data.status", "odd", "cannot be"),
        ("conflict_detected", "data.openedBy", ["a", "b"], "does not fit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_a_live_call_could_not_write_is_refused(kind, path, value, cause):
    with pytest.raises(BadFile, match=cause):
        read(forged(kind, path, value))


def test_an_id_that_could_name_another_key_is_refused():
    with pytest.raises(BadFile, match="UUID"):
        read(forged(workspaceId="a}:b c"))


def test_a_later_version_is_named():
    with pytest.raises(Unreadable, match="Upgrade Thoughtbox"):
        read(forged(version=FORMAT_VERSION + 1))


def test_a_cut_anywhere_is_noticed():
    for length in range(0, len(SAMPLE) - 1, 997):
        with pytest.raises(BadFile):
            read(SAMPLE[:length])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SAMPLE.replace("Deployed", "Reverted"), "does not match its trailer"),
        (SAMPLE * 2, "after its trailer"),
    ],
    ids=["changed", "joined"],
)
def test_what_no_chain_covers_is_covered_by_the_trailer(text, cause):
    with pytest.raises(BadFile, match=cause):
        read(text)
