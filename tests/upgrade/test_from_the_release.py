"""A home that the release left by kill -9 opens whole, and all its work ends, each effect once."""

import asyncio
from contextlib import ExitStack, suppress

import pytest
from temporalio.service import RPCError

from tests.harness import rig, servers, sources
from tests.harness.cluster import Embedded, OnServers, running
from tests.harness.processes import ROOT, Process, frozen, python
from tests.upgrade.cases import ALL_DOWN, CASES, NO_WORKER, UPGRADED
from tests.upgrade.home import PATIENCE_SECONDS, SETTINGS, living

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ON_THE_OLD_QUEUE = "TaskQueue = 'vagus'"
# Of some 50 workflows.
MIGRATED_AT_THE_KILL = 10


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


async def has_begun_to_migrate(home):
    # Temporal itself may still be starting.
    with suppress(RPCError):
        query = f"{ON_THE_OLD_QUEUE} AND ExecutionStatus = 'Terminated'"
        return (await home.temporal.count_workflows(query)).count >= MIGRATED_AT_THE_KILL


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
            cluster.kill_all()
        home.model.mended.set()
        await home.begin(ALL_DOWN)
        home.check()

        await asyncio.to_thread(cluster.install(ROOT).start)
        await rig.until(lambda: has_begun_to_migrate(home), "the migration", PATIENCE_SECONDS)
        cluster.kill_all()
        await asyncio.to_thread(cluster.start)
        await cluster.ready()

        async def all_are_migrated():
            return not await home.running(ON_THE_OLD_QUEUE)

        await rig.until(all_are_migrated, "the old queue to be empty", PATIENCE_SECONDS)
        await home.begin(UPGRADED)
        await home.finish()
