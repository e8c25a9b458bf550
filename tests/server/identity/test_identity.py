"""Whose name ends up on a thought."""

import pytest

from thoughtbox_reasoning import GENESIS_HASH, compute_hash


def unique(team, name):
    return f"{name}-{team.id}"


async def authors(wire, **target):
    thoughts = (await wire.call("timeline", **target))["thoughts"]
    return [(each.get("agentId"), each.get("agentName")) for each in thoughts]


async def test_with_no_identity_a_thought_is_hashed_unattributed_and_private(server, connect):
    nobody, other = await connect(server), await connect(server)
    first = await nobody.call("thought", thought="one")
    second = await nobody.call("thought", thought="two")

    assert first["contentHash"] == compute_hash("one", 1, None, GENESIS_HASH)
    assert (second["sessionId"], second["parentHash"]) == (first["sessionId"], first["contentHash"])
    assert await authors(nobody) == [(None, None)] * 2
    assert "Anonymous" in (await nobody.call("timeline"))["rendered"]
    await other.refused("forbidden", "read_thoughts", sessionId=first["sessionId"])
    assert (await other.call("thought", thought="mine"))["sessionId"] != first["sessionId"]


async def test_a_guest_token_carries_a_session_to_the_next_connection(server, connect, tmp_path):
    first, second = await connect(server), await connect(server)
    for wire in (first, second):
        await wire.call("hello", guestToken=f"secret of {tmp_path}")
    began = await first.call("thought", thought="one")

    assert (await second.call("thought", thought="two"))["sessionId"] == began["sessionId"]


async def test_a_name_alone_is_only_a_label(server, connect):
    nobody = await connect(server)
    result = await nobody.call("thought", thought="one", agentName="Ada")

    assert await authors(nobody) == [(None, "Ada")]
    assert result["contentHash"] == compute_hash("one", 1)


async def test_an_id_alone_is_its_own_name(team, server, connect):
    nobody, agent_id = await connect(server), unique(team, "solo")
    result = await nobody.call("thought", thought="one", agentId=agent_id)

    assert await authors(nobody) == [(agent_id, agent_id)]
    assert result["contentHash"] == compute_hash("one", 1, agent_id)


async def test_the_author_can_change_between_thoughts_on_one_chain(team):
    helper = unique(team, "helper")
    await team.a.call("thought", thought="one")
    await team.a.call("thought", thought="two", agentId=helper, agentName="Helper")
    await team.a.call("thought", thought="three", agentName="Just a label")
    await team.a.call("thought", thought="four", agentId=helper)

    me = team.a.agent_id
    assert await authors(team.b) == [
        (me, "Agent-A"),
        (helper, "Helper"),
        (me, "Just a label"),
        (helper, "Helper"),
    ]
    assert (await team.b.call("verify"))["valid"]


async def test_a_delegate_works_on_its_parents_branch_and_belongs_to_it_alone(team):
    helper, problem = unique(team, "helper"), await team.problem(owner=team.a)
    result = await team.a.call("thought", thought="digging", agentId=helper)

    assert result["branchId"] == f"agent-a/{problem}"
    assert (await team.b.event("thought_added"))["onBehalfOf"] == team.a.agent_id
    assert (await team.a.call("whoami", agentId=helper))["parentId"] == team.a.agent_id
    await team.b.refused("forbidden", "thought", thought="me too", agentId=helper)
    await team.b.refused("forbidden", "register", name="Thief", agentId=helper)


@pytest.mark.parametrize("operation", ["thought", "timeline"])
async def test_someone_elses_id_is_refused_unless_its_token_is_shown(team, server, connect, operation):
    nobody, head = await connect(server), await team.head()
    args = {"workspaceId": team.id, "thought": "forged", "agentId": team.a.agent_id}
    for caller in (team.b, nobody):
        await caller.refused("forbidden", operation, **args)
    await team.lead.refused("forbidden", operation, **args, agentToken=team.b.token)
    assert await team.head() == head

    await nobody.call(operation, **args, agentToken=team.a.token)


async def test_agents_registered_on_one_connection_each_keep_their_rights(team):
    lead_id = team.lead.agent_id
    await team.lead.register("Second")
    problem = {"workspaceId": team.id, "title": "t", "description": ""}

    await team.lead.refused("not_member", "create_problem", **problem)
    await team.lead.call("create_problem", **problem, agentId=lead_id)


@pytest.mark.parametrize("reserved", ["system", "SYSTEM", "admin:Ada", "guest:0"])
async def test_reserved_ids_cannot_be_taken(team, reserved):
    await team.a.refused("forbidden", "register", name="x", agentId=reserved)
    await team.a.refused("forbidden", "thought", thought="x", agentId=reserved)


@pytest.mark.parametrize("by_header", [False, True])
async def test_a_token_brings_back_role_work_and_active_session(team, server, connect, by_header):
    problem = await team.problem(owner=team.lead)
    back = await connect(server, bearer=team.lead.token if by_header else None)
    greeting = await back.call("hello", **{} if by_header else {"token": team.lead.token})

    assert (greeting["agentId"], greeting["name"], greeting["workspaces"]) == (
        team.lead.agent_id,
        "Lead",
        [team.id],
    )
    assert (await back.call("thought", thought="where was I"))["branchId"] == f"lead/{problem}"
    await back.call("create_problem", workspaceId=team.id, title="Still mine to do", description="")
    assert back.events == []


async def test_registering_with_ones_own_token_can_be_repeated(team, server, connect):
    wire, token, agent_id = await connect(server), f"made by the caller {team.id}", unique(team, "ada")
    chosen = [await wire.call("register", name="Ada", agentId=agent_id, token=token) for _ in range(2)]
    unnamed = [await wire.call("register", name="Ada", token=f"another {token}") for _ in range(2)]

    assert chosen == [{"agentId": agent_id, "name": "Ada", "role": "contributor", "token": token}] * 2
    assert unnamed[0] == unnamed[1]
    await wire.refused("forbidden", "register", name="Ada", agentId=agent_id)
    await wire.refused("invalid_args", "register", name="Ada", agentId=f"{agent_id}-2", token=token)
    await wire.refused("unauthenticated", "hello", token="never issued")


async def test_namesakes_get_handles_of_their_own(team, server, connect):
    names = ["Agent A", "agent_a", "Agent-A-2", "All"]
    joined = [
        await (await connect(server)).call("quick_join", name=name, workspaceId=team.id) for name in names
    ]

    assert [each["handle"] for each in joined] == ["agent-a-2", "agent-a-3", "agent-a-2-2", "all-2"]


async def test_quick_join_binds_and_subscribes_or_leaves_no_agent(team, server, connect):
    wire, agent_id = await connect(server), unique(team, "quick")
    await wire.refused("not_found", "quick_join", name="Quick", agentId=agent_id, workspaceId="nowhere")
    await wire.refused("unauthenticated", "whoami")

    joined = await wire.call(
        "quick_join", name="Quick", agentId=agent_id, workspaceId=team.id, profile="debugger"
    )
    await wire.call("thought", thought="here")
    assert (joined["role"], joined["workspace"]["agentCount"]) == ("contributor", 4)
    assert (await wire.event("thought_added"))["agentId"] == agent_id
    assert (await wire.call("whoami"))["mentalModels"] == ["five-whys", "rubber-duck", "assumption-surfacing"]


async def test_the_admin_acts_as_a_person_and_displaces_nobody(team, server, connect):
    admin = await connect(server)
    await admin.call("hello", admin=True, name="Grace")
    await admin.call("create_problem", workspaceId=team.id, title="Look at this", description="")

    event = await team.a.event("problem_created")
    assert (event["admin"], event["agentName"]) == (True, "Grace")
    status = await admin.call("workspace_status", workspaceId=team.id)
    assert [member["role"] for member in status["agents"]] == ["coordinator", "contributor", "contributor"]
