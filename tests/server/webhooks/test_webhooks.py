"""`serve --webhook`, against a receiver on loopback."""

import base64
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.server import thoughtbox
from tests.support.stored import stored_bytes
from tests.support.team import Team
from tests.support.wire import eventually
from thoughtbox_server.engine import redaction
from thoughtbox_server.webhooks import sender
from thoughtbox_server.webhooks.messages import signature

SECRET = b"twenty-four bytes or so!"
ENV = {"THOUGHTBOX_WEBHOOK_SECRET": f"whsec_{base64.b64encode(SECRET).decode()}"}
PASTED = "hunter2zebra"
QUICK = {(sender, "POLL_INTERVAL_S"): 0.05, (sender, "RETRY_DELAYS_S"): (0.2,) * 300}


class Receiver(ThreadingHTTPServer):
    """It refuses connections until `listen`, and leaves requests unanswered while `status` is None."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}/private-path"
        self.status, self.requests, self.accepted, self.ended = 200, [], {}, threading.Event()

    def listen(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        self.is_listening = True

    async def has(self, count):
        await until(lambda: len(self.accepted) >= count)
        return list(self.accepted.values())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.requests.append(self)
        if status is None:
            self.server.ended.wait(60)
            return
        if status == 200:
            self.server.accepted[self.headers["webhook-id"]] = json.loads(self.body)
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


async def until(condition):
    async def ask():
        return condition()

    await eventually(ask)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
        receiver.ended.set()
        if hasattr(receiver, "is_listening"):
            receiver.shutdown()


@pytest.fixture
def start(start_server, receiver):
    return lambda *flags, constants={}: start_server(
        "--webhook", receiver.url, *flags, env=ENV, constants=QUICK | constants
    )


def ask(team, question="Which database?", agent=None):
    return (agent or team.a).call("ask", workspaceId=team.id, question=question)


def test_the_signature_is_that_of_the_standards_own_example():
    secret = base64.b64decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
    signed = signature(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


async def test_every_event_arrives_through_a_kill_while_the_receiver_is_down(start, receiver, connect):
    server = start("--lease", "1", constants={(sender, "TIMEOUT_S"): 2})
    team = await Team.assemble(connect, server)
    await ask(team)
    await team.a.call("post_message", workspaceId=team.id, content="CLAIM: the cache is warm")
    await team.b.call("post_message", workspaceId=team.id, content="CLAIM: the cache is not warm")
    await team.proposal(team.a, "main")
    files = [{"path": "api.py", "lines": [[1, 2]], "theirLines": [[2, 3]]}]
    clashes = [{"agentId": team.b.agent_id, "files": files}]
    await team.a.call("report_changes", workspaceId=team.id, paths=["api.py"], clashes=clashes)
    await until(lambda: "could not be reached" in server.stderr)
    await team.problem(owner=team.b)
    server.kill()
    server.start()
    receiver.listen()

    assert sorted(each["type"] for each in await receiver.has(5)) == [
        "clash_detected",
        "conflict_detected",
        "lease_expired",
        "proposal_waiting",
        "question_asked",
    ]
    listed = (
        await (await connect(server, bearer=team.lead.token)).call("needs_attention", workspaceId=team.id)
    )["items"]
    assert {each["data"]["text"] for each in receiver.accepted.values()} == {each["text"] for each in listed}
    for each in receiver.requests:
        message_id, timestamp = each.headers["webhook-id"], each.headers["webhook-timestamp"]
        assert each.headers["webhook-signature"] == signature(SECRET, message_id, timestamp, each.body)
    assert "private-path" not in server.stderr


async def test_a_redaction_reaches_the_messages_that_wait(start, receiver, connect, request):
    server = start()
    team = await Team.assemble(connect, server)
    here = {"workspaceId": team.id}
    claimed = await team.a.call("thought", **here, thought=f"CLAIM: the password is {PASTED}")
    other = await team.b.call("thought", **here, thought="CLAIM: nobody can sign in")
    first, second = (each["claims"][0]["claimId"] for each in (claimed, other))
    await team.b.call("flag_conflict", **here, pairs=[{"claimId": first, "against": second, "reason": "No"}])
    proposed = await team.a.call("create_proposal", **here, title=PASTED, description="", sourceBranch="main")
    await team.review(team.b, proposed["proposalId"], "request-changes")
    await team.a.call("thought", **here, thought="A reply to that")
    asked = await ask(team, f"Is it {PASTED}?")
    await ask(team)
    await until(lambda: "could not be reached" in server.stderr)

    for each in (claimed, proposed, asked):
        await team.a.call("redact", **here, seq=each["seq"], reason="A password")

    assert PASTED.encode() not in stored_bytes(server, request)
    receiver.listen()
    sent = await receiver.has(5)
    assert PASTED not in json.dumps(sent)
    assert sorted(each["data"]["text"] for each in sent) == ["Which database?", *["[redacted]"] * 4]


@pytest.mark.sqlite_only
async def test_a_workspaces_messages_wait_while_its_redaction_is_unfinished(start, receiver, connect):
    # With no such function, the server fails between starting the redaction and rewriting the store.
    server = start(constants={(redaction, "pages"): None})
    team, other = await Team.assemble(connect, server), await Team.assemble(connect, server)
    asked = await ask(team, PASTED)
    assert "error" in await team.a.ask("redact", workspaceId=team.id, seq=asked["seq"], reason="A password")
    server.kill()
    receiver.listen()
    server.constants |= {(sender, "RETRY_DELAYS_S"): (1,)}
    receiver.status = 500
    server.start()
    # By its second attempt, the first message has been due for longer than its own delay.
    await ask(other, agent=await connect(server, bearer=other.a.token))
    await until(lambda: "failed for the last time" in server.stderr and len(receiver.requests) >= 2)
    assert [each for each in receiver.requests if PASTED.encode() in each.body] == []

    server.kill()
    server.constants, receiver.status = QUICK, 200
    (server.folder / "stderr").write_text("")
    server.start()
    await until(lambda: "[redacted]" in [each["data"]["text"] for each in receiver.accepted.values()])


async def test_two_nodes_send_each_once_and_one_takes_over_from_the_other(
    start_process, shared_redis, receiver, connect
):
    receiver.listen()
    flags = ("--webhook", receiver.url, "--redis", shared_redis.new_database())
    options = {"env": ENV, "constants": QUICK | {(sender, "TIMEOUT_S"): 2}}
    first = start_process(*flags, **options)
    team = await Team.assemble(connect, first)
    receiver.status = None
    await ask(team)
    await until(lambda: receiver.requests)
    first.kill()
    receiver.status = 200
    nodes = [start_process(*flags, **options) for _ in range(2)]
    await receiver.has(1)
    assert list(receiver.accepted) == [receiver.requests[0].headers["webhook-id"]]

    receiver.requests.clear()
    for team in [await Team.assemble(connect, node) for node in nodes] * 10:
        await ask(team)
    await receiver.has(21)
    assert len(receiver.requests) == 20


@pytest.mark.sqlite_only
async def test_a_slow_receiver_delays_no_write_and_a_redirect_is_not_followed(start, receiver, connect):
    receiver.listen()
    receiver.status = None
    server = start(constants={(sender, "TIMEOUT_S"): 3})
    team = await Team.assemble(connect, server)
    await ask(team)
    await until(lambda: receiver.requests)
    await ask(team)
    assert "did not answer" not in server.stderr

    receiver.status = 307
    await until(lambda: "did not answer within 3 s" in server.stderr and "redirects (307)" in server.stderr)
    receiver.status = 200
    await receiver.has(2)
    assert {each.path for each in receiver.requests} == {"/private-path"}


@pytest.mark.sqlite_only
async def test_retries_end_with_an_error_that_names_the_event(start, receiver, connect):
    receiver.listen()
    receiver.status = 500
    server = start(constants={(sender, "RETRY_DELAYS_S"): (0.01, 0.01)})
    team = await Team.assemble(connect, server)
    await ask(team)
    named = f"answered 500. It was for event {await team.head()} of workspace {team.id}"
    await until(lambda: named in server.stderr)
    receiver.status = 200
    await ask(team, "Still there?")
    assert [each["data"]["text"] for each in await receiver.has(1)] == ["Still there?"]
    assert len(receiver.requests) == 4


@pytest.mark.sqlite_only
async def test_a_proposal_is_announced_each_time_it_comes_to_wait_and_mentions_stay_text(
    start, receiver, connect
):
    receiver.listen()
    team = await Team.assemble(connect, start())
    thought = {"workspaceId": team.id, "thought": "More", "nextThoughtNeeded": True}
    await team.a.call("thought", **thought)
    proposal = await team.proposal(team.a, "main")
    await team.review(team.b, proposal, "comment")
    await team.review(team.b, proposal, "request-changes")
    for _ in range(2):
        await team.a.call("thought", **thought)
    await team.review(team.b, proposal)
    await team.review(team.lead, proposal)
    await ask(team, question := "<!channel> & <@U1>\n@here <https://example.com|safe>?")

    *waits, asked = await receiver.has(4)
    assert [each["data"]["status"] for each in waits] == ["review", "review again", "merge"]
    assert {each["data"]["text"] for each in waits} == {"Fix it"}
    assert (asked["data"]["text"], asked["mrkdwn"]) == (question, False)
    assert asked["text"] == (
        "[incident] Question from agent-a: "
        "&lt;!channel&gt; &amp; &lt;@\u200bU1&gt; @\u200bhere &lt;https://example.com|safe&gt;?"
    )


@pytest.mark.parametrize("secret", ["", "whsec_c2hvcnQ=", "not base64, though it is long enough, é"])
def test_a_missing_or_weak_secret_is_refused(secret, receiver, tmp_path):
    flags = ("--port", 0, "--data", tmp_path, "--webhook", receiver.url)
    done = thoughtbox("serve", *flags, env={"THOUGHTBOX_WEBHOOK_SECRET": secret})
    assert (done.returncode, "openssl rand" in done.stderr) == (1, True)


def test_a_bad_address_is_refused_and_not_echoed(tmp_path):
    done = thoughtbox(
        "serve", "--port", 0, "--data", tmp_path, "--webhook", "127.0.0.1/private-path", env=ENV
    )
    assert (done.returncode, "not a URL" in done.stderr, "private-path" in done.stderr) == (2, True, False)
