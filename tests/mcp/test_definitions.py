"""What a model is told, and what `help` adds."""

import json
import subprocess
import sys

import jsonschema
import pytest

from tests.support.mcp import over_http
from thoughtbox_mcp.definitions import OFFERED, definitions, instructions
from thoughtbox_mcp.help import catalogue_entry, help_on
from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_protocol.requests import read_request

pytestmark = pytest.mark.sqlite_only

MAX_TOKENS = 2500
# Tokenizers get about 4 from this text, so 3 leaves a margin for any of them.
BYTES_PER_TOKEN = 3


@pytest.mark.parametrize("has_workspace", [False, True])
def test_definitions_and_instructions_stay_in_budget_and_teach_the_markers(has_workspace):
    told = instructions(has_workspace=has_workspace)

    assert len((json.dumps(definitions()) + told).encode()) < MAX_TOKENS * BYTES_PER_TOKEN
    for text in (told, definitions()[1]["description"]):
        assert "CLAIM:" in text
        assert "PREMISE:" in text
    for tool in definitions():
        assert len(tool["description"].encode()) < 2000
        assert len(json.dumps(tool["inputSchema"])) < 4000


@pytest.mark.parametrize("open_model", ["http-newest", "stdio-older"], indirect=True)
async def test_every_property_has_a_type_and_no_keyword_that_hosts_drop(open_model):
    tools = (await (await open_model()).client.list_tools()).tools

    def check(schema):
        assert isinstance(schema["type"], str)
        assert not {"$ref", "anyOf", "oneOf", "const"} & schema.keys()
        for each in schema.get("properties", {}).values():
            check(each)

    assert [tool.name for tool in tools] == ["thoughtbox_hub", "thoughtbox_gateway"]
    for tool in tools:
        check(tool.input_schema)


def test_what_an_agent_may_do_is_offered_and_what_sets_up_a_connection_is_not():
    listed = {
        name for tool in definitions() for name in tool["inputSchema"]["properties"]["operation"]["enum"]
    }

    assert listed >= {"help", "session", "wait", "quick_join", "post_system_message", "resolve_conflict"}
    assert OPERATIONS.keys() - listed >= {"hello", "subscribe", "unsubscribe"}


@pytest.mark.parametrize("name", OFFERED)
def test_each_example_is_a_valid_call_that_its_schema_accepts(name):
    entry = catalogue_entry(OFFERED[name])

    assert read_request(entry["example"]).warnings == []
    jsonschema.validate(entry["example"]["args"], entry["inputSchema"])
    assert help_on("hub", name)["args"].keys() == entry["inputSchema"]["properties"].keys()


async def test_help_needs_no_identity_and_mistakes_point_the_way(server):
    async with over_http(server) as model:
        everything, one = await model.call("help"), await model.call("help", operation="claimProblem")
        misspelt = await model.refused("unknown_operation", "claim_problems")
        withheld = await model.refused("unknown_operation", "hello", admin=True)
        early = await model.refused("unauthenticated", "create_workspace", name="w", description="")
        astray = await model.client.call_tool("thoughtbox_hub", {"operation": "thought"})
        unnamed = [
            await model.client.call_tool("thoughtbox_hub", each)
            for each in (None, {"operation": ""}, {"operation": ["whoami"]})
        ]
        nested = await model.call("help", operation="Session")

    assert everything["operations"]["whoami"] == OPERATIONS["whoami"].help
    assert "shortened" not in everything
    assert one["args"]["timeout"] == "optional: a number from 0 to 3,600; 0 by default"
    assert "claim_problem?" in misspelt["error"]
    assert "no operation 'hello'" in withheld["error"]
    assert "register" in early["error"]
    assert "hello" not in early["error"]
    assert "thoughtbox_gateway" in astray.content[0].text
    assert all(each.is_error and "names no operation" in each.content[0].text for each in unnamed)
    assert "resume" in nested["operations"]


def test_a_server_starts_without_importing_the_sdk():
    check = "import sys, thoughtbox_server.serve; sys.exit('mcp' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
