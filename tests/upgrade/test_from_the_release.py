"""A home that the release left by kill -9 opens whole, and all its work ends, each effect once."""

import asyncio
from contextlib import ExitStack, suppress

import pytest
from temporalio.client import WorkflowFailureError
from temporalio.service import RPCError

from tests.harness import rig, servers, sources
from tests.harness.cluster import Embedded, OnServers, running
from tests.harness.processes import ROOT, Process, frozen, python
from tests.upgrade.cases import ALL_DOWN, CASES, NO_WORKER, UPGRADED
from tests.upgrade.home import PATIENCE_SECONDS, SETTINGS, living

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ON_THE_OLD_QUEUE = "TaskQueue = 'vagus'"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return sources.released(tmp_path_factory.mktemp("release"))


async def stop_the_worker(cluster, closing):
    if isinstance(cluster, OnServers):
        cluster.processes["worker-1"].kill()
        return
    # `vagus up` runs its worker in the gateway's process, so a gateway alone takes its place.
    closing.enter_context(frozen(cluster.processes["up"].pid))
    cluster.crash("brain")
    redis = closing.enter_context(servers.redis(cluster.folder))
    env = cluster.env | {"VAGUS_REDIS_URL": f"redis://127.0.0.1:{redis.port}"}
    gateway = Process(python("vagus", "gateway"), env, cluster.folder / "gateway.log")
    closing.callback(gateway.kill)
    gateway.start()
    await cluster.ready()


async def first_is_migrated(home, old_runs):
    async def closes(id, run):
        while True:
            # Temporal itself may still be starting.
            with suppress(RPCError), suppress(WorkflowFailureError):
                await home.temporal.get_workflow_handle(id, run_id=run).result(follow_runs=False)
            with suppress(RPCError):
                if (await home.temporal.get_workflow_handle(id, run_id=run).describe()).close_time:
                    return
            await asyncio.sleep(0.1)

    watches = [asyncio.create_task(closes(id, run)) for id, run in old_runs.items()]
    closed, _ = await asyncio.wait(watches, timeout=PATIENCE_SECONDS, return_when="FIRST_COMPLETED")
    for watch in watches:
        watch.cancel()
    assert closed, f"No old workflow was taken over. The logs are in {home.cluster.folder}"


@pytest.mark.parametrize("backend", ["sqlite", "postgresql"])
async def test_all_its_work_ends_on_the_new_code(tmp_path, model, release, backend):
    def make():
        if backend == "sqlite":
            return Embedded(tmp_path, model.url, **SETTINGS).install(release)
        return OnServers(tmp_path, model.url, workers=1, gateways=1, **SETTINGS).install(release)

    async with running(make) as cluster, living(cluster, model, release, CASES) as home:
        with ExitStack() as closing:
            await stop_the_worker(cluster, closing)
            await home.begin(NO_WORKER)
            old_runs = await home.running(ON_THE_OLD_QUEUE)
            cluster.kill_all()
        home.model.mended.set()
        await home.begin(ALL_DOWN)
        home.check()

        await asyncio.to_thread(cluster.install(ROOT).start)
        await first_is_migrated(home, old_runs)
        cluster.kill_all()
        await asyncio.to_thread(cluster.start)
        await cluster.ready()

        async def all_are_migrated():
            return not await home.running(ON_THE_OLD_QUEUE)

        await rig.until(all_are_migrated, "the old queue to be empty", PATIENCE_SECONDS)
        await home.begin(UPGRADED)
        await home.finish()
