"""Every declared operation, as every kind of caller, with and without a key.

The cases come from the declarations, so a new operation is tried the moment it exists. What each level of
access means is written out here, apart from the code that enforces it.
"""

import asyncio
import typing

import pytest
from msgspec import inspect as types

from tests.support.team import Team
from thoughtbox_protocol.operation import Access, Write
from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_protocol.usage import alternatives

KEY, ADMIN_KEY = "the-key", "the-admin-key"
MEMBERS = {"member", "delegate", "owner", "coordinator"}
OUTSIDERS = {"stranger", "removed member"}
UNIDENTIFIED = {"nobody", "key holder"}
IDENTIFIED = MEMBERS | OUTSIDERS | {"viewer", "admin"}
DENIALS = {"unauthenticated", "not_member", "forbidden"}

# Where a rule of the operation refuses a caller whom its level of access lets in.
NARROWED = {
    **dict.fromkeys(["claim_problem", "start_problem", "report_changes"], frozenset({"admin"})),
    "preview_resolution": MEMBERS - {"coordinator"} | {"viewer"},
    "join_workspace": {"removed member"},
    "ask": {"admin"},
    "leave_workspace": {"admin", "delegate"},
    **dict.fromkeys(
        ["create_sub_problem", "release_problem", "update_problem"], frozenset({"member", "delegate"})
    ),
    **dict.fromkeys(
        ["transfer_coordinator", "redact", "retract_claim", "resolve_conflict"], MEMBERS - {"coordinator"}
    ),
}
# These name a workspace without being its members' alone.
OPEN_TO_OUTSIDERS = {"join_workspace", "quick_join", "unsubscribe"}


def expected_denial(declaration, caller, has_key):
    access = declaration.access
    if access is Access.OPEN:
        return None
    if access is Access.KEY_HOLDER:
        return "unauthenticated" if has_key and caller not in ("key holder", "admin") else None
    if caller in UNIDENTIFIED:
        return None if not has_key and access in (Access.ANYONE, Access.WATCHER) else "unauthenticated"
    allowed = {
        Access.ANYONE: IDENTIFIED,
        Access.IDENTIFIED: IDENTIFIED,
        Access.REGISTERED: MEMBERS | OUTSIDERS,
        Access.WATCHER: IDENTIFIED - OUTSIDERS,
        Access.MEMBER: IDENTIFIED
        - OUTSIDERS
        - ({"viewer"} if issubclass(declaration.args, Write) else set()),
        Access.COORDINATOR: {"coordinator", "admin"},
        Access.ADMIN: {"admin"},
    }[access] - NARROWED.get(declaration.name, set())
    if caller in allowed:
        return None
    return (
        "not_member"
        if caller in OUTSIDERS and access not in (Access.REGISTERED, Access.ADMIN)
        else "forbidden"
    )


def sample(kind):
    match alternatives(kind)[0]:
        case types.LiteralType(values=values):
            return values[0]
        case types.IntType():
            return 1
        case types.ListType(item_type=item):
            return [sample(item)]
        case types.StructType(fields=fields):
            return {each.encode_name: sample(each.type) for each in fields if each.required}
        case _:
            return "main"


def arguments_for(declaration, known):
    fields = types.type_info(declaration.args).fields
    args = {
        each.encode_name: known.get(each.encode_name, sample(each.type)) for each in fields if each.required
    }
    useful = {"workspaceId", "sourceBranch", "timeout", "dismiss"} | (
        {"status"} if issubclass(declaration.args, Write) else set()
    )
    useful |= {"keep"} if declaration.name == "preview_resolution" else set()
    return args | {each.encode_name: known[each.encode_name] for each in fields if each.encode_name in useful}


async def furnish(team, owner):
    """One of everything that an operation can name, none of it made by the member under test."""
    here = {"workspaceId": team.id}
    problem, other = await team.problem(owner=owner), await team.problem()
    proposal = await team.proposal(team.b, "main")
    claimed = await team.b.call("thought", thought="CLAIM: the timeout is 30 s", agentName="One")
    disputed = await team.b.call("thought", thought="CLAIM: ¬(the timeout is 30 s)", agentName="Other")
    ids = [each["claims"][0]["claimId"] for each in (claimed, disputed)]
    marker = await team.lead.call("mark_consensus", **here, name="n", description="", thoughtRef=1)
    return here | {
        "sessionId": team.id,
        "problemId": problem,
        "parentId": problem,
        "dependsOnProblemId": other,
        "proposalId": proposal,
        "consensusId": marker["consensusId"],
        "claimId": ids[0],
        "pairs": [{"claimId": ids[0], "against": ids[1], "reason": "Both cannot hold"}],
        "conflictId": disputed["conflicts"][0]["conflictId"],
        "sourceBranch": "main",
        "questionId": (await team.b.call("ask", **here, question="Why?"))["questionId"],
        "keep": ids[1],
        "to": team.b.agent_id,
        "timeout": 0,
        "status": "closed",
        "memberId": team.b.agent_id,
        "holderId": team.b.agent_id,
        "dismiss": True,
    }


@pytest.mark.sqlite_only
@pytest.mark.parametrize("has_key", [False, True], ids=["no key", "key"])
@pytest.mark.parametrize("caller", sorted(UNIDENTIFIED | IDENTIFIED))
async def test_every_operation_lets_in_exactly_whom_it_should(start_server, connect, caller, has_key):
    server = start_server(*["--key", KEY, "--admin-key", ADMIN_KEY] if has_key else [])
    key = KEY if has_key else None

    async def attempt(declaration):
        team = await Team.assemble(lambda server: connect(server, bearer=key), server)
        here, other = {"workspaceId": team.id}, await (await connect(server, bearer=key)).register("Other")
        if caller != "stranger":
            await other.call("join_workspace", **here)
        args = arguments_for(declaration, await furnish(team, other if caller == "owner" else team.b))
        bearer = {"nobody": None, "key holder": key, "coordinator": team.lead.token}.get(caller, other.token)
        if caller == "removed member":
            await team.lead.call("remove_member", **here, memberId=other.agent_id)
        elif caller == "viewer":
            bearer = (await team.lead.call("create_viewer", **here))["token"]
        elif caller == "admin":
            bearer = ADMIN_KEY if has_key else None
        if declaration.name == "revoke_token":
            args |= {"token": team.a.token, "holderId": team.a.agent_id}
        head = await team.head()
        wire = await connect(server, bearer=bearer)
        if caller == "admin":
            await wire.call("hello", admin=True)
        if caller == "delegate":
            args["agentId"] = f"delegate of {other.agent_id}"
        code = (await wire.ask(declaration.name, **args)).get("error", {}).get("code")
        assert code in (None, *DENIALS, "precondition_failed"), (
            f"{declaration.name} never reached its check: {code}"
        )
        assert code is None or await team.head() == head, f"{declaration.name} was refused, and wrote"
        return code if code in DENIALS else None

    denials = dict(zip(OPERATIONS, await asyncio.gather(*map(attempt, OPERATIONS.values())), strict=True))
    assert denials == {name: expected_denial(each, caller, has_key) for name, each in OPERATIONS.items()}


def test_an_operation_that_names_a_workspace_is_declared_for_its_members():
    lax = {
        name
        for name, declaration in OPERATIONS.items()
        if "workspace_id" in typing.get_type_hints(declaration.args) and declaration.access.stage < 2
    }
    assert lax == OPEN_TO_OUTSIDERS


@pytest.mark.parametrize("caller", ["nobody", "stranger"])
async def test_no_operation_reaches_someone_elses_lone_session(server, connect, caller):
    owner, wire = await (await connect(server)).register("Owner"), await connect(server)
    if caller == "stranger":
        await wire.register("Stranger")
    session = (await owner.call("thought", thought="private"))["sessionId"]
    known = dict.fromkeys(("workspaceId", "sessionId", "sourceBranch", "keep"), session)
    known["pairs"] = [{"claimId": "one", "against": "other", "reason": "Both cannot hold"}]

    for name, declaration in OPERATIONS.items():
        args = arguments_for(declaration, known | {"timeout": 0, "dismiss": True, "status": "closed"})
        takes = declaration.args.__struct_fields__
        if "workspace_id" in takes and name != "unsubscribe":
            assert (await wire.ask(name, **args))["error"]["code"] in ("not_found", *DENIALS), name
        if "session_id" in takes:
            args = args | {"sessionId": session, "workspaceId": None}
            assert (await wire.ask(name, **args))["error"]["code"] in ("forbidden", "unauthenticated"), name


async def test_an_early_call_names_the_missing_step(team, server, connect):
    wire = await connect(server)
    assert "register" in (await wire.refused("unauthenticated", "list_problems", workspaceId=team.id))["hint"]
    await wire.register("Newcomer")
    assert (
        "join_workspace" in (await wire.refused("not_member", "list_problems", workspaceId=team.id))["hint"]
    )
    await wire.call("join_workspace", workspaceId=team.id)
    assert (await wire.call("list_problems", workspaceId=team.id))["problems"] == []
