"""The TypeScript Thoughtbox's sessions: forks of branches, and the folder that it stores."""

import json

import pytest

from tests.support.server import thoughtbox
from thoughtbox_cli.data_files import DataFile
from thoughtbox_cli.failure import Failure
from thoughtbox_server.transfer.framing import BadFile
from thoughtbox_server.transfer.session_file import SessionFile

# Branch, number, and the number that it forks from, in the order written.
THOUGHTS = [
    (None, 1, None),
    ("cache", 2, 1),
    ("net", 2, 1),
    ("cache/keys", 3, 2),
    ("dns", 5, 2),
    ("ttl", 4, 3),
    (None, 2, None),
    ("late", 3, 2),
]
FORKS = {
    "cache": (None, 1),
    "net": (None, 1),
    "cache/keys": ("cache", 2),
    "dns": ("net", 2),
    "ttl": ("cache/keys", 3),
    "late": (None, 2),
}


def write_folder(folder, wrap=lambda data: {"data": data, "prev": None}):
    manifest = {"id": "s", "version": "1.0.0", "thoughtFiles": [], "branchFiles": {}}
    for second, (branch, number, fork) in enumerate(THOUGHTS):
        file = (folder / "branches" / branch if branch else folder) / f"{number:03}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        data = {"thought": f"idea {second}", "thoughtNumber": number, "branchFromThought": fork}
        file.write_text(json.dumps(wrap(data | {"timestamp": f"2025-03-01T10:00:0{second}Z"}), indent=2))
        listed = manifest["branchFiles"].setdefault(branch, []) if branch else manifest["thoughtFiles"]
        listed.append(file.name)
    (folder / "manifest.json").write_text(json.dumps(manifest | {"metadata": {"title": "Slow"}}, indent=2))
    return folder


def convert(path):
    notes = []
    lines = map(json.loads, SessionFile(DataFile.open(str(path)).text()).as_export(notes.append))
    return [line["data"] for line in lines if line.get("type") == "thought_added"], notes


@pytest.mark.parametrize(("named", "options"), [("", {}), ("manifest.json", {}), ("", {"wrap": dict})])
def test_a_folder_is_read_in_written_order_with_its_nested_forks(tmp_path, named, options):
    thoughts, notes = convert(write_folder(tmp_path, **options) / named)

    assert [each["thought"] for each in thoughts] == [f"idea {second}" for second in range(len(THOUGHTS))]
    forks = {
        each["branchId"]: (each.get("branchFromBranch"), each["branchFromThought"])
        for each in thoughts
        if "branchId" in each
    }
    assert forks == FORKS
    (note,) = notes
    assert "branches/dns/005.json: Several branches have a thought 2" in note


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("002.json", None, "002.json does not exist"),
        ("002.json", '{"data": {"thou', "002.json is not a whole file"),
        ("002.json", '{"data": {"thought": 7}}', "002.json: .*thought"),
        ("manifest.json", None, "no manifest.json"),
        ("manifest.json", '{"id": "s", "version": "1", "thoughtFiles": ["../x.json"]}', "not in its folder"),
    ],
)
def test_a_damaged_folder_is_refused_by_the_file_at_fault(tmp_path, file, text, said):
    (write_folder(tmp_path) / file).unlink()
    if text:
        (tmp_path / file).write_text(text)
    with pytest.raises((Failure, BadFile), match=said):
        convert(tmp_path)


def test_verify_takes_the_folder_as_import_does(tmp_path):
    done = thoughtbox("verify", write_folder(tmp_path))

    assert done.returncode == 0
    assert f"the session can be imported ({len(THOUGHTS)} thoughts)" in done.stdout


def test_one_thoughts_file_points_to_its_folder(tmp_path):
    with pytest.raises(BadFile, match="Name the folder"):
        convert(write_folder(tmp_path) / "001.json")
