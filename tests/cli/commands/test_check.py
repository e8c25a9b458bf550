import json

import pytest

from tests.support.server import thoughtbox

pytestmark = pytest.mark.sqlite_only

WARM, COLD = "CLAIM: the cache is warm", "CLAIM: ¬(the cache is warm)"


@pytest.fixture
def check(tmp_path):
    def run(files, *flags, **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        done = thoughtbox("check", *files, *flags, cwd=tmp_path, **options)
        assert "Traceback" not in done.stderr
        return done

    return run


def places(done):
    conflicts = json.loads(done.stdout)["conflicts"]
    assert done.returncode == (3 if conflicts else 0)
    return [sorted(f"{claim['file']}:{claim['line']}" for claim in each["claims"]) for each in conflicts]


def json_lines(*records):
    return "\n".join(map(json.dumps, records))


def test_each_side_has_its_file_and_line(check):
    done = check(
        {"a.md": f"# Notes\n\n- **CLAIM:** the cache is warm\n```\n{COLD}\n```", "b.txt": f"Hm.\n{COLD}"}
    )
    assert done.returncode == 3
    assert "  a.md:3: the cache is warm\n  b.txt:2: ¬(the cache is warm)\n" in done.stdout
    assert done.stdout.endswith("1 conflict among 2 claims in 2 files.\n")


def test_a_conflict_may_need_three_files(check):
    files = {"a": "CLAIM: A ∨ B", "b": "CLAIM: ¬A", "c": "CLAIM: C\nCLAIM: ¬B"}
    assert places(check(files, "--json")) == [["a:1", "b:1", "c:2"]]
    del files["b"]
    assert places(check(files, "--json")) == []


def test_a_long_file_is_checked_to_its_end(check):
    long = "".join(f"CLAIM: the service named s{number} is healthy\n" for number in range(2000))
    files = {"a": f"{long}CLAIM: the timeout is 30 s — from the config", "b": "CLAIM: the timeout is 5 s"}
    assert places(check(files, "--json")) == [["a:2001", "b:1"]]


@pytest.mark.parametrize("layout", ["{}: {}", "[{}] {}", "- **{}:** {}", "[10:02] {}: {}"])
def test_speakers_in_one_file_can_disagree(check, layout):
    chat = f"{layout.format('Ada', WARM)}\n{layout.format('Bo', COLD)}"
    assert places(check({"chat.md": chat}, "--json")) == [["chat.md:1", "chat.md:2"]]


def test_a_log_that_was_saved_with_its_colours(check):
    log = "\x1b[1;36mAda:\x1b[0m \x1b[1mCLAIM:\x1b[0m the cache is \x1b[31mwarm\x1b[0m"
    assert places(check({"a.log": log, "b": COLD}, "--json")) == [["a.log:1", "b:1"]]


def test_a_change_of_mind_is_shown_and_is_no_conflict(check):
    done = check({"a": f"{WARM}\n{COLD}", "b": COLD}, "./a")
    assert (done.returncode, "a:1: the cache is warm (superseded" in done.stdout) == (0, True)


def test_a_refutation_reaches_a_later_file_or_says_that_it_missed(check):
    done = check({"bo.md": "REFUTE: Ada/CLAIM bc cold\nREFUTE: Cy/CLAIM", "ada.md": WARM}, "--json")
    assert places(done) == [["ada.md:1", "bo.md:1"]]
    assert [(each["line"], each["status"]) for each in json.loads(done.stdout)["setAside"]] == [
        (2, "unchecked")
    ]


@pytest.mark.parametrize(
    ("transcript", "line"),
    [
        (
            json.dumps(
                [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": f"So:\n{COLD}"}],
                indent=1,
            ),
            8,
        ),
        (json.dumps(["Hello", COLD], indent=1), 3),
        (json.dumps({"claims": ["¬(the cache is warm)"]}), 1),
        (json.dumps({"claims": [{"agent": "Bo", "text": "¬(the cache is warm)"}]}), 1),
        (
            "\n"
            + json_lines({"type": "summary"}, {"message": {"content": [{"type": "text", "text": COLD}]}}),
            3,
        ),
        (
            json_lines({"tool_calls": [{"function": {"arguments": json.dumps({"thought": f"So\n{COLD}"})}}]}),
            1,
        ),
    ],
)
def test_json_transcripts_of_many_shapes(check, transcript, line):
    assert places(check({"a": WARM}, "-", "--json", input=transcript)) == [
        [f"(standard input):{line}", "a:1"]
    ]


def test_what_an_agent_was_shown_or_has_revised_is_not_its_claim(check):
    transcript = json_lines(
        {"role": "system", "content": COLD},
        {"role": "tool", "content": COLD},
        {"message": {"role": "user", "content": [{"type": "tool_result", "content": COLD}]}},
        {"thoughtNumber": 1, "thought": COLD},
        {"thoughtNumber": 2, "revisesThought": 1, "thought": "CLAIM: the disk is full"},
        {"thoughtNumber": 3, "thought": COLD, "scope": "staging"},
    )
    assert (
        places(
            check({"a.jsonl": json_lines({"text": WARM, "scope": "prod"}), "b.jsonl": transcript}, "--json")
        )
        == []
    )


SHOWN = "CLAIM: the example is shown"


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def claude(*content):
    return {"type": "assistant", "message": {"role": "assistant", "content": list(content)}}


def gateway(operation, **args):
    return {"operation": operation, "args": args}


GEMINI_TURN = {
    "id": "m2",
    "type": "gemini",
    "content": COLD,
    "toolCalls": [{"name": "read_file", "args": {}, "result": [{"text": SHOWN}], "resultDisplay": SHOWN}],
}
HOSTS = {
    "claude": json_lines(
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [SHOWN]}},
        {"type": "a-kind-from-next-year", "content": SHOWN},
        {"type": "user", "isCompactSummary": True, "message": {"role": "user", "content": SHOWN}},
        claude({"type": "tool_use", "name": "Write", "input": {"content": SHOWN}}),
        claude({"type": "tool_use", "input": gateway("check_claim", text=SHOWN, claim=SHOWN)}),
        claude({"type": "tool_use", "input": gateway("post_message", content=COLD)}),
    ),
    "codex": json_lines(
        codex("session_meta", base_instructions={"text": SHOWN}),
        codex("turn_context", user_instructions=SHOWN),
        codex("response_item", type="message", role="user", content=[{"text": SHOWN}]),
        codex("event_msg", type="user_message", message=SHOWN),
        codex("event_msg", type="exec_command_end", stdout=SHOWN),
        codex("event_msg", type="mcp_tool_call_end", invocation={}, result={"Ok": {"text": SHOWN}}),
        codex("event_msg", type="agent_message", message=COLD),
        codex("response_item", type="message", role="assistant", content=[{"text": COLD}]),
        codex("compacted", message=SHOWN),
    ),
    "codex exec": json_lines(
        {"type": "item.completed", "item": {"type": "command_execution", "aggregated_output": SHOWN}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": COLD}},
    ),
    "gemini": json.dumps(
        {"messages": [{"type": "user", "content": SHOWN}, {"type": "info", "content": SHOWN}, GEMINI_TURN]}
    ),
    "gemini lines": json_lines(
        GEMINI_TURN, {"type": "gemini", "content": "Done."}, {"$set": {"messages": [GEMINI_TURN]}}
    ),
    "cursor": json_lines(
        {"role": "user", "message": {"content": [{"type": "text", "text": SHOWN}]}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": COLD}]}},
    ),
    "cursor stream": json_lines(
        {"type": "tool_call", "tool_call": {"readToolCall": {"args": {}, "result": {"content": SHOWN}}}},
        claude({"type": "text", "text": COLD}),
    ),
    "cursor text": f"user:\n{SHOWN}\n\nassistant:\n[Tool call] Write\n  contents: {SHOWN}\n\n{COLD}",
}


@pytest.mark.parametrize("host", HOSTS)
def test_only_what_the_agent_said_counts_and_counts_once(check, host):
    found = json.loads(check({"log": HOSTS[host], "a": WARM}, "--json").stdout)
    assert (found["files"][0]["claimCount"], len(found["conflicts"])) == (1, 1)


@pytest.mark.parametrize(
    "bad", [b'{"id": "a{"text": "b"}', b'{"text": [', b"\0" * 40, b'{"text": "\xe2\x80"}', b"[" * 5000]
)
def test_a_bad_line_is_named_and_the_rest_is_checked(check, bad):
    files = {"log.jsonl": b"\n".join([b'{"text": "Hm."}', bad, f'{{"text": "{COLD}"}}'.encode()])}
    done = check(files | {"a": WARM}, "--json")
    assert places(done) == [["a:1", "log.jsonl:3"]]
    assert [each["line"] for each in json.loads(done.stdout)["skipped"]] == [2]
    alone = check(files)
    assert (alone.returncode, "log.jsonl:2 " in alone.stderr) == (3, True)


@pytest.mark.parametrize(
    ("first", "second", "stands"),
    [
        ({"thoughtNumber": 1}, {"revisesThought": 1, "isRevision": False}, True),
        ({"thoughtNumber": 1}, {"revisesThought": 1, "branchId": "main"}, False),
        ({"thoughtNumber": 1}, {"revisesThought": 1, "thoughtNumber": 1}, False),
        ({}, {"revisesThought": 1}, False),
    ],
)
async def test_revisions_count_as_on_the_server(check, team, first, second, stands):
    calls = [{"thought": COLD, **first}, {"thought": "CLAIM: the disk is full", **second}]
    for call in calls:
        await team.a.call("thought", **call)
    assert bool((await team.b.call("thought", thought=WARM)).get("conflicts")) == stands
    log = json_lines(*(claude({"type": "tool_use", "input": gateway("thought", **call)}) for call in calls))
    assert bool(places(check({"log": log, "a": WARM}, "--json"))) == stands


async def test_a_thought_has_the_number_that_the_server_gave_it(check, team):
    await team.b.call("thought", thought="Looking.")
    records = []
    for call in ({"thought": COLD}, {"thought": "CLAIM: x"}, {"thought": "CLAIM: y", "revisesThought": 2}):
        reply, call_id = await team.a.call("thought", **call), f"call{len(records)}"
        result = {"type": "tool_result", "tool_use_id": call_id, "content": json.dumps(reply)}
        records += [
            claude({"type": "tool_use", "id": call_id, "input": gateway("thought", **call)}),
            {"type": "user", "message": {"role": "user", "content": [result]}},
        ]
    assert places(check({"log": json_lines(*records), "a": f"{WARM}\nCLAIM: ¬x"}, "--json")) == [
        ["a:2", "log:3"]
    ]


def test_a_revision_by_another_agent_leaves_the_claim_standing(check):
    log = json_lines(
        {"agent": "Ada", "thoughtNumber": 1, "thought": COLD},
        {"agent": "Bo", "thoughtNumber": 2, "revisesThought": 1, "thought": WARM},
    )
    assert places(check({"log": log}, "--json")) == [["log:1", "log:2"]]


async def test_it_reads_what_tail_writes(check, cli, team):
    await team.a.call("thought", thought=WARM)
    await team.b.call("thought", thought=COLD)
    log = await cli.text("tail", team.id, "--no-follow", "--json")
    assert places(check({"log": log}, "--json")) == [["log:4", "log:5"]]


def test_a_file_with_no_claim_is_named(check):
    some, none = check({"a": WARM, "b": "Nothing marked."}), check({"b": "Nothing marked.", "c": ""})
    assert (some.returncode, none.returncode, none.stdout) == (0, 5, "")
    assert [line.split(",")[0] for line in (some.stderr + none.stderr).splitlines()] == [
        f"thoughtbox: {name} holds no claim" for name in "bbc"
    ]


def test_unmarked_sentences_are_read_on_request_and_never_certain(check):
    files = {
        "a.md": "# The disk is full\n\nI looked around. The pool is\nexhausted. Is the queue empty?"
        "\n\n```\nThe job is done.\n```",
        "b.md": "The disk is not full. The queue is not empty. The job is not done.\n- The pool is not exhausted.",
    }
    assert check(files).returncode == 5
    assert places(check(files, "--unmarked", "--json")) == [["a.md:3", "b.md:2"]]
    shown = check(files, "--unmarked").stdout
    assert "negation, advisory\n  a.md:3: The pool is exhausted (unmarked)" in shown


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_symbol_may_come_late(check, encoding):
    late = ("Hm.\n" * 70_000 + "CLAIM: ¬(café)").encode(encoding)
    assert places(check({"a": late, "b": "CLAIM: café"}, "--json")) == [["a:70001", "b:1"]]


def test_a_transcript_that_ends_in_mid_character_is_checked(check):
    log = f'{{"text": "{COLD}"}}\n{{"text": "→'.encode()[:-1]
    done = check({"a": WARM, "log.jsonl": log}, "--json")
    assert places(done) == [["a:1", "log.jsonl:1"]]
    assert [each["line"] for each in json.loads(done.stdout)["skipped"]] == [2]


def test_text_that_starts_like_a_binary_format_is_read(check):
    assert places(check({"a": f"BMW notes\n{WARM}", "b": COLD}, "--json")) == [["a:2", "b:1"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_files_as_people_save_them(check, encoding):
    files = {
        "a.md": f"{WARM}\r\rCLAIM: ¬(café)\r",
        "b.jsonl": f'\r\n{{"text": "{COLD}"}}\r\n\r\n',
        "c": "CLAIM: café",
    }
    done = check({name: text.encode(encoding) for name, text in files.items()}, "--json")
    assert places(done) == [["a.md:1", "b.jsonl:2"], ["a.md:3", "c:1"]]
    assert ("Windows-1252" in done.stderr) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("files", "more", "cause"),
    [
        ({}, ["gone.md"], "gone.md does not exist"),
        ({}, ["."], ". is a folder"),
        ({"a.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"}, [], "a.png is not a text file"),
        ({"a": "¬\n".encode() + b"\xe9\n"}, [], "a:2 is not UTF-8"),
        ({"a": WARM.encode("utf-16")[:-1]}, [], "a is not whole UTF-16"),
        ({"a.json": '{"text": "x",\n"more": "cut sh'}, [], "a.json:2 is not valid JSON"),
        ({"a.json": "[" * 5000}, [], "too deep"),
    ],
)
def test_a_file_that_cannot_be_read_is_one_line(check, files, more, cause):
    done = check(files, *more)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout, cause in line) == (1, "", True), line
