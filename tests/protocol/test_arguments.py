"""Loose typing is read as meant, and junk is refused by name."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import fields

from thoughtbox_protocol import InvalidArgs, MessageRef, ThoughtboxError
from thoughtbox_protocol.codecs import JSON, MSGPACK
from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_protocol.requests import read_request

REQUIRED = {
    "workspaceId": "w",
    "thought": "t",
    "content": "c",
    "proposalId": "p",
    "verdict": "approve",
    "reasoning": "",
}


def read(operation, **args):
    return read_request({"operation": operation, "args": REQUIRED | args}).args


@pytest.mark.parametrize(
    ("operation", "sent", "field", "meant"),
    [
        ("thought", {"thought_number": "1"}, "thought_number", 1),
        ("thought", {"thoughtNumber": 2.0}, "thought_number", 2),
        ("thought", {"isRevision": "false"}, "is_revision", False),
        ("thought", {"NEXT-THOUGHT-NEEDED": "False"}, "next_thought_needed", False),
        ("thought", {"nextThoughtNeeded": None}, "next_thought_needed", True),
        ("thought", {"branchFromThought": 0}, "branch_from_thought", 0),
        ("thought", {"branchFromThought": ""}, "branch_from_thought", None),
        ("thought", {"thought": "[1, 2]"}, "thought", "[1, 2]"),
        ("thought", {"sessionTags": '["a", "b"]'}, "session_tags", ["a", "b"]),
        ("thought", {"sessionTags": "a"}, "session_tags", ["a"]),
        ("thought", {"sessionTags": "2024"}, "session_tags", ["2024"]),
        ("review_proposal", {"verdict": "Request_Changes"}, "verdict", "request-changes"),
        ("review_proposal", {"thoughtRefs": ["1", 2]}, "thought_refs", [1, 2]),
        ("post_message", {"ref": '{"branch_id": "b", "sessionId": ""}'}, "ref", MessageRef(branch_id="b")),
        ("Wait", {"timeout": "0.5"}, "timeout", 0.5),
    ],
)
def test_what_models_send(operation, sent, field, meant):
    assert getattr(read(operation, **sent), field) == meant


@pytest.mark.parametrize(
    ("operation", "argument", "value"),
    [
        ("thought", "thought", " \n"),
        ("thought", "thought", 7),
        ("thought", "thoughtNumber", "seven"),
        ("thought", "thoughtNumber", 1.5),
        ("thought", "thoughtNumber", True),
        ("thought", "thoughtNumber", -1),
        ("review_proposal", "thoughtRefs", [0, 2]),
        ("thought", "isRevision", "perhaps"),
        ("wait", "timeout", "NaN"),
        ("read_thoughts", "range", [1, 2, 3]),
        ("read_channel", "since", "yesterday"),
        ("post_message", "ref", {"thoughtNumber": "x"}),
    ],
)
def test_junk_is_refused_by_name(operation, argument, value):
    with pytest.raises(InvalidArgs) as refusal:
        read(operation, **{argument: value})

    assert refusal.value.details["argument"] == argument
    assert argument in refusal.value.message


@pytest.mark.parametrize(
    ("operation", "argument", "placeholder"),
    [
        *(("thought", "thoughtNumber", each) for each in (0, 0.0, "0", False)),
        ("thought", "sessionTags", [""]),
        ("read_thoughts", "thoughtNumber", 0),
        ("read_thoughts", "last", 0),
        ("read_thoughts", "range", []),
        ("read_channel", "limit", 0),
        ("wait", "limit", 0),
        ("review_proposal", "thoughtRefs", [0]),
        ("post_message", "ref", False),
    ],
)
def test_a_placeholder_is_read_as_absent(operation, argument, placeholder):
    assert read(operation, **{argument: placeholder}) == read(operation)


def test_an_empty_value_that_has_a_meaning_is_kept():
    assert read("wait", timeout=0).timeout == 0
    assert read("thought", related=False).related is False
    assert read("claim_problem", paths=[]).paths == []


def test_a_secret_is_not_echoed():
    with pytest.raises(InvalidArgs) as refusal:
        read("register", name="Ada", token="hunter2")

    assert "hunter2" not in str(refusal.value)


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.binary(max_size=3)
text = st.text(st.characters(exclude_categories=()), max_size=5) | st.sampled_from(
    ["1", "1e400", "[[]]", '{"a":1}']
)
values = st.recursive(
    scalars | text, lambda inner: st.lists(inner) | st.dictionaries(text, inner), max_leaves=4
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.data())
def test_any_arguments_are_either_refused_in_words_or_fit_for_both_codecs(data):
    declaration = data.draw(st.sampled_from(list(OPERATIONS.values())))
    names = st.sampled_from([field.encode_name for field in fields(declaration.args)])
    args = REQUIRED | data.draw(st.dictionaries(names | text, values, max_size=3))
    try:
        outcome = read_request({"operation": declaration.name, "args": args})
    except ThoughtboxError as refusal:
        outcome = refusal.to_wire()

    assert JSON.decode(JSON.encode(outcome)) == MSGPACK.decode(MSGPACK.encode(outcome))
