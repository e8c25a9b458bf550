"""The generated reference is current, and true of a real server."""

import json

import jsonschema
import pytest

from tools.reference import FILES, schema


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_the_file_is_current(file):
    is_current = file.read_text(encoding="utf-8") == FILES[file]()

    assert is_current, "run `make reference`"


@pytest.mark.sqlite_only
async def test_real_frames_fit_the_schema(team):
    document = json.loads(schema())
    frames = jsonschema.Draft202012Validator(document)
    await team.problem(owner=team.a)
    await team.b.call("thought", thought="CLAIM: x")
    calls = {"thought": {"thought": "CLAIM: ¬x"}, "catch_up": {}, "join_workspace": {"workspaceId": team.id}}
    here = {"workspaceId": team.id}
    calls |= dict.fromkeys(["list_claims", "list_problems", "workspace_status", "claim_problem"], here)
    calls |= {"check_claim": here | {"claim": "y"}, "post_message": here | {"content": "CLAIM: y"}}

    for operation, args in calls.items():
        frames.validate({"id": 1, "operation": operation, "args": args})
        reply = await team.a.ask(operation, **args)
        frames.validate(reply)
        jsonschema.validate(
            reply["result"], {"$defs": document["$defs"], **document["operations"][operation]["result"]}
        )
    events = await team.lead.events_to(reply["result"]["seq"])
    frames.validate({"workspaceId": team.id, "events": events})
    for field in ("seq", "mark", "at"):
        without = {name: value for name, value in events[-1].items() if name != field}
        assert not frames.is_valid({"workspaceId": team.id, "events": [without]})
    frames.validate(await team.a.ask("nothing"))
    assert not frames.is_valid({"id": 1, "operation": "thought", "args": {"thought": 7}})
