import asyncio

import psutil

from tests.support.tiny_model import CORRUPTS, SAFE
from tests.support.wire import eventually, metric


async def claim(team, who, text, **args):
    return await who.call("thought", workspaceId=team.id, thought=f"CLAIM: {text}", **args)


async def disagree(team):
    await claim(team, team.a, SAFE)
    assert (await claim(team, team.b, CORRUPTS))["conflicts"] == []


async def conflicts(team, who=None):
    return (await (who or team.lead).call("list_conflicts", workspaceId=team.id))["conflicts"]


async def until(condition):
    return await eventually(lambda: asyncio.to_thread(condition))


async def caught_up(*servers):
    await until(lambda: not any(metric(each, "semantic_lag_claims") for each in servers))


def worker_of(server):
    [worker] = psutil.Process(server.process.pid).children()
    return worker
