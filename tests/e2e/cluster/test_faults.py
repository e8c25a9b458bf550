"""A short run of the fault test on each store, and some on broken stores that it must not pass."""

import pytest

from benchmarks.faults.cluster import NODES, STORES, start_cluster
from benchmarks.faults.nemesis import KINDS, Fault, plan
from benchmarks.faults.run import run

SEED = 1


def test_a_seed_fixes_the_faults():
    assert (
        plan("redis", 20, NODES, SEED) == plan("redis", 20, NODES, SEED) != plan("redis", 20, NODES, SEED + 1)
    )


@pytest.mark.parametrize("store", STORES)
async def test_nothing_is_lost_doubled_or_reordered_under_each_kind_of_fault(tmp_path, store):
    kinds = KINDS[store]
    report = await run(
        tmp_path, store=store, writes=3000, faults=plan(store, len(kinds), NODES, SEED), seed=SEED
    )
    assert report.passed, str(report)
    assert [report.tally[kind] for kind in kinds] == [1] * len(kinds)
    assert sum(call.is_acknowledged_write for call in report.history.calls) >= 3000
    assert any(call.result and not call.has_key for call in report.history.calls)
    assert report.history.disputes
    assert any(call.error for call in report.history.calls if call.operation == "claim_problem")


async def test_a_run_that_stalls_names_the_server_that_died(tmp_path):
    async def stall():
        async with start_cluster(tmp_path, "sqlite") as cluster:
            cluster.nodes[0].server.kill()
            raise TimeoutError

    with pytest.raises(TimeoutError, match="node-0 had exited with code -9"):
        await stall()


async def test_a_failover_that_waits_for_no_replica_is_caught(tmp_path):
    faults = [Fault("kill_primary", 0, 1)]
    report = await run(tmp_path, store="sentinel", replicas=0, writes=400, faults=faults, seed=SEED)
    assert report.breaches["lost"], str(report)


@pytest.mark.parametrize("kind", ["drop_replies_to_clients", "drop_replies_from_redis"])
async def test_a_store_that_forgets_receipts_is_caught(tmp_path, kind):
    # A drop doubles nothing unless it catches the commit of a keyed write, so one for each node can be too few.
    drops = [Fault(kind, node, 0.5) for node in range(NODES)] * 4
    report = await run(tmp_path, writes=400, faults=drops, seed=SEED, flaw="forget_receipts")
    assert report.breaches["doubled"], str(report)
    assert not report.breaches["lost"], str(report)
    assert str(report).endswith(f"FAILED in {report.seconds:.0f} s with --seed {SEED}")


async def test_a_store_that_acknowledges_without_storing_is_caught(tmp_path):
    report = await run(tmp_path, writes=500, faults=[], seed=SEED, flaw="acknowledge_without_storing")
    assert report.breaches["lost"], str(report)
    assert report.breaches["watchers_misled"], str(report)
