"""Today's code can change while tasks are open."""

import asyncio
from contextlib import suppress

import pytest
from temporalio.service import RPCError

from tests.harness import sources
from tests.harness.cluster import Embedded, running
from tests.harness.processes import ROOT
from tests.harness.rig import until
from tests.upgrade import cases
from tests.upgrade.home import SETTINGS, living

pytestmark = pytest.mark.slow

CASES = (
    cases.planning,
    cases.thinking,
    cases.in_mid_call,
    cases.in_a_turn_of_three_calls,
    cases.checking,
    cases.asking_its_agent,
    cases.paused,
    cases.awaiting_an_approval,
    cases.awaiting_a_reply,
    cases.awaiting_a_decision,
    cases.awaiting_a_body,
    cases.awaiting_a_provider,
    cases.awaiting_a_budget,
    cases.awaiting_an_event,
    cases.awaiting_another_task,
    cases.awaiting_its_sub_task,
    cases.in_mid_script,
    cases.script_awaiting_an_approval,
    cases.with_workers_ended_running_and_to_come,
    cases.with_paused_workers,
    cases.four_on_one_stack,
    cases.chat_in_mid_turn,
    cases.schedule,
    cases.ended_and_rewound,
)


async def restart(cluster, source):
    cluster.kill_all()
    cluster.install(source).start()
    await cluster.ready()


async def test_new_wording_breaks_no_run_and_new_commands_lose_no_work(tmp_path, model):
    reworded = sources.reworded(tmp_path / "reworded")
    diverging = sources.diverging(tmp_path / "diverging")
    async with (
        running(lambda: Embedded(tmp_path, model.url, **SETTINGS)) as cluster,
        living(cluster, model, ROOT, CASES) as home,
    ):

        async def run_of(id):
            return (await home.temporal.get_workflow_handle(id).describe()).run_id

        async def state_of(id):
            async def answer():
                # Just after its start, Temporal may cancel a query.
                with suppress(RPCError):
                    return await home.temporal.get_workflow_handle(id).query("state")

            # A new worker replays the whole history to answer.
            return await until(answer)

        open_tasks = [id for id, task in home.tasks.items() if task["result"] is None]
        runs = {id: await run_of(id) for id in ["agent-vagus", *(f"task-{t}" for t in open_tasks)]}

        await restart(cluster, reworded)

        states = dict(zip(runs, await asyncio.gather(*map(state_of, runs)), strict=True))
        for task in ("paused", "planning", "awaiting-another-task"):
            assert sources.REWORDED in states[f"task-{task}"]["doing"], states[f"task-{task}"]
        assert runs.items() <= (await home.running()).items()

        cluster.kill_all()
        home.model.mended.set()
        await restart(cluster, diverging)

        await home.begin(cases.UPGRADED)
        await home.finish()
        assert [id for id, run in runs.items() if await run_of(id) == run] == []
