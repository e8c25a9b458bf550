"""Waking an idle agent. Claude Code runs this in the background as a turn ends, and resumes on exit code 2."""

import contextlib
import os
import sys
import time

from thoughtbox_cli.hosts.agent import Agent
from thoughtbox_cli.hosts.agent_state import WAKER, WAKES
from thoughtbox_cli.hosts.posting import Fields, NoAnswer

WAKE_UP = 2
WATCH_S = 8 * 3600
# Each wake-up costs a turn, and two agents could otherwise keep each other awake for ever.
WAKES_PER_WINDOW = 6
WINDOW_S = 3600
# Notices come in bursts, and one turn should see the whole burst.
GATHER_S = 2
POLL_S = 10


def wake(event: Fields) -> int:
    # Cursor runs Claude Code's hooks too, under its own event names, and would wait for this one.
    agent = event["hook_event_name"] == "Stop" and Agent.of(event, may_be_starting=False)
    if not agent:
        return 0
    state, deadline = agent.state, time.monotonic() + WATCH_S
    state.write(WAKER, os.getpid())

    def is_idle() -> bool:
        return state.is_live and state.read(WAKER) == os.getpid()

    while is_idle() and time.monotonic() < deadline:
        wakes = [at for at in state.read(WAKES, []) if abs(time.time() - at) < WINDOW_S]
        if len(wakes) >= WAKES_PER_WINDOW:
            time.sleep(POLL_S)
        elif (text := _gathered_notices(agent)) and is_idle():
            state.write(WAKES, [*wakes, time.time()])
            print(text, file=sys.stderr, flush=True)
            agent.note_delivered()
            return WAKE_UP
    return 0


def _gathered_notices(agent: Agent) -> str:
    with contextlib.suppress(NoAnswer):
        if not agent.notices(timeout_s=POLL_S):
            return ""
        time.sleep(GATHER_S)
        return agent.notices()
    time.sleep(POLL_S)
    return ""
