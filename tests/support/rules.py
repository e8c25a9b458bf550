"""A workspace with no server: the rules and queries, run on a `State`, under a clock that the test moves.

Arguments, results and events have their form on the wire, and access is checked as a server checks it.
Handlers do not run, so identities, keys, notices, streams and storage are for the `team` fixture.
"""

import json

import msgspec

from thoughtbox_protocol import ThoughtboxError
from thoughtbox_protocol.events import decode_event
from thoughtbox_protocol.requests import read_request
from thoughtbox_server.api.access import Expect, Target, check_access
from thoughtbox_server.api.routes import ROUTES
from thoughtbox_server.domain.actor import GUEST_PREFIX, Actor
from thoughtbox_server.domain.rules import AgentPresence, Call, Fetch
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.timestamps import milliseconds
from thoughtbox_server.engine.batch import Batch, new_mark, random_id

LEASE_S = 1800


class Workspace:
    """It starts as a `Team` does, with `lead`, `a` and `b`. Every call is about this workspace."""

    def __init__(self):
        self.id = random_id()
        self.state = State(self.id)
        self._bodies = []
        self._now_ms = milliseconds("2026-01-01T00:00:00Z")
        self._last_call_ms = {}
        self.lead = Agent(self, "Lead")
        self.lead.call("create_workspace", name="incident", description="The API is slow")
        self.a, self.b = self.join("Agent-A"), self.join("Agent-B")

    def join(self, name):
        agent = Agent(self, name)
        agent.call("join_workspace", workspaceId=self.id)
        return agent

    def advance_clock(self, seconds):
        self._now_ms += round(seconds * 1000)

    @property
    def events(self):
        return [json.loads(body) for body in self._bodies]

    def event(self, kind):
        """The first event of a type."""
        return next(each for each in self.events if each["type"] == kind)

    def head(self):
        return self.state.position.seq

    def problem(self, title="Find the cause", owner=None):
        created = self.lead.call("create_problem", workspaceId=self.id, title=title, description="")
        if owner:
            owner.call("claim_problem", workspaceId=self.id, problemId=created["problemId"])
        return created["problemId"]

    def proposal(self, author, branch, **args):
        args = {"title": "Fix it", "description": "", "sourceBranch": branch, **args}
        return author.call("create_proposal", workspaceId=self.id, **args)["proposalId"]

    def review(self, reviewer, proposal, verdict="approve"):
        return reviewer.call(
            "review_proposal", workspaceId=self.id, proposalId=proposal, verdict=verdict, reasoning="Read it"
        )

    def run(self, actor, operation, given):
        """Returns the result, or raises the refusal."""
        args, warnings = read_request(json.loads(json.dumps({"operation": operation, "args": given})))
        assert not any((args.agent_id, args.agent_name, args.agent_token)), "identities need a server"
        assert getattr(args, "workspace_id", None) in (None, self.id), "other workspaces need a server"
        route = ROUTES[args.declaration.name]
        is_write, function = route.rule is not None, route.rule or route.query
        self._now_ms += 1
        self._last_call_ms[actor.principal] = self._now_ms
        target = Target(self.id, Expect.SESSION_OR_NOTHING)
        check_access(args.declaration, actor, target, self.state, writing=is_write)

        asked_about = route.presence_of(self.state, args) if route.presence_of else ()
        attendance = {
            each: AgentPresence(True, self._last_call_ms[each], self._now_ms - self._last_call_ms[each])
            for each in asked_about
        }
        call = Call(actor, self._now_ms, random_id, LEASE_S, attendance, warnings=warnings)
        result = function(self.state, call, args)
        if is_write:
            result = self._commit(result, call)
        elif isinstance(result, Fetch):
            result = result.build([decode_event(self._bodies[seq - 1]) for seq in result.seqs])
        result.seq, result.mark = self.state.position
        result.warnings = call.warnings + result.warnings
        return json.loads(msgspec.json.encode(result))

    def _commit(self, decision, call):
        batch = Batch(self.state, {}, call.presence, new_mark())
        try:
            result = batch.carry_out(decision, call)
        except ThoughtboxError:
            # A server would survive this, at the cost of loading the whole log again.
            assert not batch.entries, "the rule refused after it had yielded an event"
            raise
        self._bodies += [entry.body for entry in batch.entries]
        return result


class Agent:
    """`call` and `refused` are those of a `Wire`, without `await`."""

    def __init__(self, workspace, name):
        self.agent_id = random_id()
        self._workspace = workspace
        self._actor = Actor(self.agent_id, GUEST_PREFIX + self.agent_id, self.agent_id, name, name)

    def call(self, operation, /, **args):
        return self._workspace.run(self._actor, operation, args)

    def refused(self, code, operation, /, **args):
        try:
            result = self.call(operation, **args)
        except ThoughtboxError as refusal:
            error = refusal.to_wire()
        else:
            raise AssertionError(f"{operation} was not refused: {result}")
        assert error["code"] == code, error
        assert error["message"]
        assert error["hint"]
        return error
