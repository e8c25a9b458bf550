"""Each host reads the files of `thoughtbox setup`, and a scripted model looks at what the host then sends it."""

import contextlib
import json
import os
import subprocess

from tests.support.git import add_worktree, edit, new_repository
from tools.try_hosts.model import Model, Use
from tools.try_hosts.trial import TIMEOUT_S

CLAIM = {"operation": "thought", "args": {"thought": "CLAIM: the cache is warm"}}
SCOUTING = {"operation": "thought", "args": {"thought": "Scouting"}}
MAX_REQUESTS = 30
ALERT, BRIEFING = "Your claim is in the certain conflict", "This is where you stand"
CLASH, RIVAL_LINE = "will not merge with those of", "limit = 99"


def _one_turn(trial, our_call, own_call):
    request = yield
    trial.check("its model is offered both tools", "thoughtbox_hub" in request and "read_thoughts" in request)
    trial.check("the prompt from setup reaches the model", "Working with other agents" in request)
    trial.check("catch_up reaches the model at the start", BRIEFING in request)
    request = yield our_call
    trial.check("a thought is written", "contentHash" in request, request)
    trial.teammate("thought", thought="CLAIM: the cache is not warm")
    request = yield own_call
    trial.check("an alert is in the request after a tool call that isn't ours", ALERT in request)
    # The script makes the edit, since a host with its default settings would ask its user first.
    edit(trial.repository, 12, "limit = 10")
    yield own_call
    trial.check("the hook after an edit has the clash found", trial.wait_for_clash())
    request = yield own_call
    trial.check("the clash is in the next request", CLASH in request and "app.py:12" in request, request)
    trial.check("so is the teammate's hunk", RIVAL_LINE in request)
    request = yield "I have finished."
    trial.check("the conflict is raised before it stops", "Before you stop: a claim" in request)
    trial.check("the clash is raised before it stops", "Before you stop: your changes" in request)
    trial.check("the clash's notice is not repeated", request.count(RIVAL_LINE) == 1)
    trial.check("the alert is not repeated", request.count(ALERT) == 1)


@contextlib.contextmanager
def _scripted(trial, script):
    new_repository(trial.repository)
    trial.run("thoughtbox", "setup", trial.name, "--workspace", "trial")
    worktree = add_worktree(trial.repository, "rival")
    edit(worktree, 12, RIVAL_LINE)
    with trial.teammate_in(worktree), Model(script) as model:
        trial.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), model.url)
        trial.env["NO_PROXY"] = "127.0.0.1"
        try:
            yield model
        finally:
            model.shutdown()
            (trial.home / "requests.json").write_text(json.dumps(model.requests, indent=1))


def _check_listed(trial, word):
    listed, _ = trial.run(trial.name, "mcp", "list")
    trial.check("`mcp list` shows the server", "thoughtbox" in listed and word in listed, listed)


def _check_signed_by_sub_agent(trial):
    parents, *_, last = trial.teammate("timeline")["thoughts"]
    trial.check(
        "a sub-agent signs as itself", last["agentId"].startswith(f"{parents['agentId']}."), str(last)
    )


def _claude_script(trial):
    thought = Use("mcp__thoughtbox__thoughtbox_gateway", CLAIM)
    yield from _one_turn(trial, thought, Use("Read", {"file_path": str(trial.repository / ".mcp.json")}))
    task = {"description": "Scout", "prompt": "Look around", "subagent_type": "general-purpose"}
    yield Use("Agent", task | {"run_in_background": False})
    trial.teammate("post_message", workspaceId=trial.workspace_id, content="@all for the parent")
    request = yield thought._replace(arguments=SCOUTING)
    _check_signed_by_sub_agent(trial)
    trial.check("a sub-agent is not given its parent's notice", "for the parent" not in request)
    request = yield "Scouted."
    trial.check("the parent gets that notice", "for the parent" in request)
    request = yield "Idle now."
    trial.check("a message wakes it when idle", "wake up" in request, request)
    yield "Awake."
    request = yield "<summary>We talked.</summary>"
    trial.check("catch_up reaches the model after compaction", BRIEFING in request and "Scouting" in request)


def claude(trial):
    with _scripted(trial, _claude_script(trial)) as model:
        trial.env |= {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        trial.write_in_home(
            ".claude.json", {"projects": {str(trial.repository): {"hasTrustDialogAccepted": True}}}
        )
        _check_listed(trial, "Connected")
        streaming = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = ["timeout", str(TIMEOUT_S), "claude", "--print", "--permission-mode", "default", *streaming]
        with subprocess.Popen(command, cwd=trial.repository, env=trial.env, **pipes) as host:

            def until_idle(said=None):
                if said:
                    message = {"type": "user", "message": {"role": "user", "content": said}}
                    print(json.dumps(message), file=host.stdin, flush=True)
                any(json.loads(line)["type"] == "result" for line in host.stdout)

            until_idle("Begin.")
            trial.teammate("post_message", workspaceId=trial.workspace_id, content="@all wake up")
            for said in (None, "/compact", "Go on."):
                until_idle(said)
            host.terminate()
        trial.check("the script ran to its end", model.finished.is_set())
        output, code = trial.run("timeout", "90", "claude", "--print", "Once more.")
        trial.check("a one-off run does not wait for the hook that wakes it", code == 0, output)


def _codex_script(trial):
    thought = Use("thoughtbox_gateway", CLAIM, "mcp__thoughtbox")
    yield from _one_turn(trial, thought, Use("exec_command", {"cmd": "true"}))
    request = yield Use("spawn_agent", {"message": "Look around"}, "multi_agent_v1")
    # The two now ask in any order, and only the parent was told to begin.
    for _ in range(MAX_REQUESTS):
        if "Scouting" in request:
            break
        is_parent = '"Begin."' in request
        request = (
            yield Use("exec_command", {"cmd": "sleep 1"})
            if is_parent
            else thought._replace(arguments=SCOUTING)
        )
    _check_signed_by_sub_agent(trial)


def codex(trial):
    with _scripted(trial, _codex_script(trial)) as model:
        trial.write_in_home(
            ".codex/config.toml",
            f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{ plugins = false, apps = false }}
            model_providers.scripted = {{ name = "Scripted", base_url = "{model.url}/v1" }}
            projects.{json.dumps(str(trial.repository))}.trust_level = "trusted"
            """.replace("            ", ""),
        )
        _check_listed(trial, "enabled")
        # The flag stands for the user's approval in /hooks.
        output, _ = trial.run("codex", "exec", "--dangerously-bypass-hook-trust", "Begin.")
        trial.check("the script ran to its end", model.finished.is_set(), output)


def gemini(trial):
    thought = Use("mcp_thoughtbox_thoughtbox_gateway", CLAIM)
    with _scripted(trial, _one_turn(trial, thought, Use("read_file", {"file_path": "GEMINI.md"}))) as model:
        trial.env |= {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": "scripted"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        trial.write_in_home(".gemini/settings.json", settings)
        trial.write_in_home(".gemini/trustedFolders.json", {os.fspath(trial.repository): "TRUST_FOLDER"})
        _check_listed(trial, "Connected")
        output, _ = trial.run("gemini", "--model", "gemini-2.5-flash", "--prompt", "Begin.")
        trial.check("the script ran to its end", model.finished.is_set(), output)
