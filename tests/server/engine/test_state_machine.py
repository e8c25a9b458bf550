"""Random operations by several agents never break the hub's rules."""

import graphlib
import json

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, multiple, rule
from hypothesis.stateful import run_state_machine_as_test as run
from websockets.sync.client import connect

NAMES = ["lead", "a", "b"]
LISTS = {"list_problems": "problems", "list_proposals": "proposals", "list_consensus": "markers"}
READS = [
    *LISTS,
    "ready_problems",
    "blocked_problems",
    "timeline",
    "read_channel",
    "list_claims",
    "list_conflicts",
]
FINISHED = ("resolved", "closed")

agents = st.sampled_from(NAMES)
texts = st.sampled_from(["plain @a", "CLAIM: p", "CLAIM: ¬p", "PREMISE: p\nCLAIM: q", "CLAIM: ¬q"])


def ask(socket, operation, **args):
    socket.send(json.dumps({"id": 1, "operation": operation, "args": args}))
    return json.loads(socket.recv(30))


def snapshot(socket, workspace, token):
    return {each: ask(socket, each, workspaceId=workspace, agentToken=token)["result"] for each in READS}


def hub_machine(socket, snapshots, outcomes):
    class Hub(RuleBasedStateMachine):
        problems, proposals = Bundle("problems"), Bundle("proposals")

        def __init__(self):
            super().__init__()
            registered = {name: ask(socket, "register", name=name)["result"] for name in NAMES}
            self.tokens = {name: each["token"] for name, each in registered.items()}
            created = ask(
                socket, "create_workspace", name="w", description="", subscribe=False, **self.by("lead")
            )
            self.workspace = created["result"]["workspaceId"]
            for name in NAMES:
                ask(socket, "join_workspace", workspaceId=self.workspace, subscribe=False, **self.by(name))
            self.state = snapshot(socket, self.workspace, self.tokens["lead"])

        def by(self, agent):
            return {"agentToken": self.tokens[agent]}

        def do(self, agent, operation, **args):
            reply = ask(socket, operation, workspaceId=self.workspace, **self.by(agent), **args)
            before, self.state = self.state, snapshot(socket, self.workspace, self.tokens["lead"])
            outcomes.add((operation, "result" in reply))
            if "error" in reply:
                assert reply["error"]["code"] not in ("internal", "unavailable")
                assert self.state == before, "a refused call changed something"
            return reply.get("result")

        def listed(self, operation):
            return {each["id"]: each for each in self.state[operation][LISTS.get(operation, "problems")]}

        @initialize(target=problems)
        def first_problems(self):
            return multiple(
                *(self.do("lead", "create_problem", title="t", description="")["problemId"] for _ in "xy")
            )

        @rule(target=problems, agent=agents, parent=problems)
        def split(self, agent, parent):
            made = self.do(agent, "create_sub_problem", parentId=parent, title="t", description="")
            return made["problemId"] if made else multiple()

        @rule(agent=agents, problem=st.none() | problems, paths=st.none() | st.just(["src"]))
        def claim(self, agent, problem, paths):
            self.do(agent, "claim_problem", problemId=problem, paths=paths)

        @rule(agent=agents, problem=problems)
        def release(self, agent, problem):
            self.do(agent, "release_problem", problemId=problem)

        @rule(agent=agents, problem=problems, status=st.sampled_from(["open", "in-progress", *FINISHED]))
        def update(self, agent, problem, status):
            self.do(agent, "update_problem", problemId=problem, status=status, comment="c")

        @rule(agent=agents, problem=problems, other=problems, verb=st.sampled_from(["add", "add", "remove"]))
        def depend(self, agent, problem, other, verb):
            self.do(agent, f"{verb}_dependency", problemId=problem, dependsOnProblemId=other)

        @rule(agent=agents, text=texts, revises=st.none() | st.integers(1, 2))
        def think(self, agent, text, revises):
            self.do(agent, "thought", thought=text, revisesThought=revises)

        @rule(agent=agents, text=texts)
        def post(self, agent, text):
            self.do(agent, "post_message", content=text)

        @rule(target=proposals, agent=agents, problem=problems)
        def propose(self, agent, problem):
            branch = self.listed("list_problems")[problem].get("branchId", "main")
            made = self.do(
                agent, "create_proposal", title="t", description="", sourceBranch=branch, problemId=problem
            )
            return made["proposalId"] if made else multiple()

        @rule(
            agent=agents,
            proposal=proposals,
            verdict=st.sampled_from(["approve", "comment", "request-changes"]),
        )
        def review_and_try_to_merge(self, agent, proposal, verdict):
            self.do(agent, "review_proposal", proposalId=proposal, verdict=verdict, reasoning="")
            self.do("lead", "merge_proposal", proposalId=proposal)

        @rule(agent=agents, to=agents)
        def hand_over(self, agent, to):
            self.do(agent, "transfer_coordinator", to=to)

        @rule(agent=agents)
        def agree(self, agent):
            self.do(agent, "mark_consensus", name="n", description="", thoughtRef=1)

        @invariant()
        def dependencies_have_no_cycle_and_decide_what_is_ready(self):
            problems = self.listed("list_problems")
            graphlib.TopologicalSorter(
                {key: each.get("dependsOn", []) for key, each in problems.items()}
            ).prepare()
            waiting = {
                key
                for key, each in problems.items()
                if any(problems[needed]["status"] not in FINISHED for needed in each.get("dependsOn", []))
            }
            assert set(self.listed("blocked_problems")) == {
                key for key in waiting if problems[key]["status"] not in FINISHED
            }
            assert (
                set(self.listed("ready_problems"))
                == {key for key in problems if problems[key]["status"] == "open"} - waiting
            )

        @invariant()
        def nothing_is_merged_without_anothers_approval(self):
            for proposal in self.listed("list_proposals").values():
                approvers = {
                    each["reviewerId"] for each in proposal["reviews"] if each["verdict"] == "approve"
                }
                assert proposal["status"] != "merged" or approvers - {proposal["createdBy"]}

        @invariant()
        def the_events_alone_give_the_records_and_one_owner_at_a_time(self):
            page = ask(socket, "read_events", workspaceId=self.workspace, limit=1000, **self.by("a"))[
                "result"
            ]
            records = {}
            for event in page["events"]:
                record = event["data"]
                if event["type"] == "problem_claimed":
                    assert "assignedTo" not in records[record["id"]]
                if event["type"].startswith(("problem_", "proposal_")):
                    records[record["id"]] = record
            assert records == self.listed("list_problems") | self.listed("list_proposals")

        def teardown(self):
            assert ask(socket, "verify", workspaceId=self.workspace, **self.by("a"))["result"]["valid"]
            snapshots[self.workspace, self.tokens["lead"]] = self.state

    return Hub


def tour(machine):
    """One fixed run beside the random ones, so that each contested call is sure to be both granted and refused."""
    one, other = machine.first_problems()
    for agent in ("a", "b"):
        machine.claim(agent, one, None)
        machine.update(agent, one, "in-progress")
    machine.depend("a", one, other, "add")
    machine.depend("a", other, one, "add")
    proposal = machine.propose("a", one)
    for verdict in ("comment", "approve"):
        machine.review_and_try_to_merge("b", proposal, verdict)
    machine.nothing_is_merged_without_anothers_approval()
    machine.teardown()


@pytest.mark.timeout(600)
def test_the_rules_hold_and_replay_gives_the_same_state(start_server):
    server, snapshots, outcomes = start_server(), {}, set()
    options = settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=15,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
    )
    with connect(server.ws_url, proxy=None) as socket:
        machine = hub_machine(socket, snapshots, outcomes)
        tour(machine())
        run(machine, settings=options)
    with connect(server.restart().ws_url, proxy=None) as socket:
        assert {place: snapshot(socket, *place) for place in snapshots} == snapshots

    contested = ("claim_problem", "add_dependency", "merge_proposal", "update_problem")
    assert outcomes >= {
        (operation, went_through) for operation in contested for went_through in (True, False)
    }
