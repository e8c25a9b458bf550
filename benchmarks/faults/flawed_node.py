"""Runs `thoughtbox serve` on a store that is broken on purpose, to show that the checker notices.

python -m benchmarks.faults.flawed_node FLAW ... serve FLAGS
"""

import itertools
import runpy
import sys

from msgspec.structs import replace

LOSE_ONE_APPEND_IN = 8


def forget_receipts(append_each):
    """A write whose reply was lost is then stored again by its retry."""

    async def flawed(logs, appends):
        return await append_each(logs, [replace(each, receipts={}) for each in appends])

    return flawed


def acknowledge_without_storing(append_each):
    numbers = itertools.count(1)

    def kept(append):
        # Only batches with a thought, so that the workspaces can be set up.
        has_thought = any(b'"thought_added"' in entry.body for entry in append.entries)
        is_lost = has_thought and next(numbers) % LOSE_ONE_APPEND_IN == 0
        return replace(append, entries=[], receipts={}) if is_lost else append

    async def flawed(logs, appends):
        return await append_each(logs, list(map(kept, appends)))

    return flawed


FLAWS = {flaw.__name__: flaw for flaw in (forget_receipts, acknowledge_without_storing)}

if __name__ == "__main__":
    from thoughtbox_server.storage.redis.logs import RedisLogs

    RedisLogs.append_each = FLAWS[sys.argv[1]](RedisLogs.append_each)
    del sys.argv[1 : sys.argv.index("serve")]
    runpy.run_module("thoughtbox_cli", run_name="__main__")
