import json

from benchmarks.judge import Workspace, read, report, write

ROWS = [
    {"a": "The orders migration is safe to rerun", "b": "Rerunning the orders migration corrupts rows"},
    {"a": "The billing cache expires hourly", "b": "Entries in the billing cache last for an hour"},
]


def test_replies_in_a_folder_are_scored_against_the_labels(tmp_path, capsys):
    workspace = Workspace([ROWS[0] | {"contradiction": True}, ROWS[1] | {"contradiction": False}])
    write(workspace, tmp_path, "any")
    always = {"reason": "They differ.", "contradiction": True}
    (tmp_path / "001.reply.txt").write_text(json.dumps({"1": always, "2": always}))

    report(workspace, *read(workspace, tmp_path), errors=False)

    printed = capsys.readouterr().out
    assert "recall     1.000  (1 of 1)" in printed
    assert "precision  0.500  (1 of 2)" in printed
