"""One run: set up, strike, let things settle, and judge."""

import asyncio
import random
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from temporalio.client import Client
from temporalio.service import RPCError

from benchmarks.chaos.faults import Faults
from benchmarks.chaos.judge import Failures, judge
from benchmarks.chaos.overlaps import Severance, find_overlaps
from benchmarks.chaos.owner import Owner
from benchmarks.chaos.proxy import Proxy
from benchmarks.chaos.timelines import Timelines, read_stored
from tests.harness import sources
from tests.harness.big_steps import BODIES, STAMP
from tests.harness.cluster import Cluster, Embedded, OnServers, running
from tests.harness.device import Device, joined
from tests.harness.forgetful import forgetful
from tests.harness.recording_body import CALL_SECONDS
from tests.harness.scripted_model import ScriptedModel
from vagus.core.base import Value
from vagus.core.views import ENDED, CallInfo
from vagus.temporal import connect

# The next fault comes once a body has acted again, or after this long without.
LULL_SECONDS = 3
# After so many faults in a row on a brain that is still down, it gets the time to come back.
FAULTS_IN_A_LULL = 1
LONGEST_LULL_SECONDS = 30
# Longer than the slowest of the product's own back-ups for a lost signal.
STUCK_SECONDS = 90
# Longer than a body takes to send an order again, or the brain a report.
QUIET_SECONDS = 12
EVERY_TASK = 100_000


class Setup(Value):
    faults: int
    seed: int
    servers: bool
    journal: bool
    minutes: float
    from_release: bool


class Outcome(Value):
    setup: Setup
    seconds: int
    kills: int
    faults: dict[str, int]
    work: dict[str, int]
    failures: Failures


async def hold_trial(setup: Setup, folder: Path) -> Outcome:
    def rng(purpose: str) -> random.Random:
        return random.Random(f"{setup.seed} {purpose}")

    async with AsyncExitStack() as stack:
        model = ScriptedModel(forgetful, keep_requests=False)
        stack.callback(model.close)
        # Copies, so that work on the checkout does not change a long run.
        today = sources.copied(folder / "today")
        variant = sources.diverging(folder / "variant")
        first = sources.released(folder / "release") if setup.from_release else today
        versions = (today, variant) if setup.from_release else (variant, today)
        kind = OnServers if setup.servers else Embedded
        cluster = await stack.enter_async_context(
            running(lambda: kind(folder, model.url).install(first))
        )
        proxies = [Proxy(cluster.urls, rng(name)) for name in BODIES]
        devices = []
        for name, proxy in zip(BODIES, proxies, strict=True):
            await stack.enter_async_context(proxy.serving())
            device = joined(cluster, name, proxy.url, setup.journal, today)
            devices.append(await stack.enter_async_context(device))
        await cluster.await_bodies(*BODIES)
        temporal = await connect(cluster.settings)
        owner = Owner(cluster, temporal, devices, rng("owner"))
        # The release has neither scripts nor workers.
        owner.gives_big_jobs = not setup.from_release
        faults = Faults(cluster, temporal, owner, devices, proxies, versions, rng("faults"))
        return await Trial(cluster, temporal, devices, owner, faults).run(setup, rng("pace"))


class Trial:
    def __init__(
        self,
        cluster: Cluster,
        temporal: Client,
        devices: Sequence[Device],
        owner: Owner,
        faults: Faults,
    ) -> None:
        self._cluster, self._temporal, self._devices = cluster, temporal, devices
        self._owner, self._faults = owner, faults
        self._quit: list[str] = []
        self._severances: list[Severance] = []
        self._amid_work = 0
        self._began = time.monotonic()

    async def run(self, setup: Setup, rng: random.Random) -> Outcome:
        async with asyncio.TaskGroup() as jobs:
            owning = jobs.create_task(self._owner.keep_going())
            await self._first_effects()
            while self._goes_on(setup):
                await self._strike(setup, rng)
                if self._faults.rewinds:
                    await asyncio.wait(self._faults.rewinds, timeout=STUCK_SECONDS)
            _say("Letting the open tasks finish")
            self._owner.busy = False
            await self._settle()
            for job in (owning, *self._faults.rewinds):
                job.cancel()
        return await self._judge(setup)

    async def _first_effects(self) -> None:
        while not all(device.effects() for device in self._devices):
            if not await self._progress(STUCK_SECONDS):
                return

    def _goes_on(self, setup: Setup) -> bool:
        has_time = not setup.minutes or time.monotonic() - self._began < setup.minutes * 60
        return has_time and self._faults.struck.total() < setup.faults

    async def _strike(self, setup: Setup, rng: random.Random) -> None:
        in_lull, struck = 0, self._faults.struck
        while self._goes_on(setup):
            self._restart_quitters()
            is_first = setup.from_release and not struck
            strike = self._faults.upgrade if is_first else self._faults.next_strike()
            began = time.time()
            if (fault := await strike()) is None:
                await asyncio.sleep(0.1)
                continue
            struck[fault.kind] += 1
            self._owner.gives_big_jobs = True
            if fault.severs is not None:
                self._severances.append(Severance(fault.severs, began, time.time()))
            self._amid_work += in_lull == 0
            _say(f"{struck.total()}/{setup.faults} {fault.kind} {fault.detail}")
            seconds = LULL_SECONDS if in_lull < FAULTS_IN_A_LULL else LONGEST_LULL_SECONDS
            in_lull = 0 if await self._progress(seconds) else in_lull + 1
            await asyncio.sleep(rng.uniform(0, 1.5 * CALL_SECONDS))

    def _written(self) -> int:
        return sum(device.record_size for device in self._devices)

    async def _progress(self, seconds: float) -> bool:
        before, deadline = self._written(), time.monotonic() + seconds
        while self._written() == before and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        return self._written() != before

    def _restart_quitters(self) -> None:
        processes = self._cluster.processes | {d.name: d.process for d in self._devices}
        for name, process in processes.items():
            if process.has_quit:
                last_words = process.log.read_text(errors="replace").splitlines()[-1:]
                self._quit.append(": ".join([name, *last_words]))
                process.start()

    async def _settle(self) -> None:
        """Until nothing is open, or nothing has moved for long."""
        self._restart_quitters()
        await self._cluster.ready()
        written, since = -1, 0.0
        while True:
            self._restart_quitters()
            if self._written() != written:
                written, since = self._written(), time.monotonic()
            quiet = time.monotonic() - since
            if quiet > STUCK_SECONDS or (quiet > QUIET_SECONDS and await self._is_idle()):
                return
            await asyncio.sleep(1)

    async def _is_idle(self) -> bool:
        tasks = await self._owner.list_tasks(0)
        if tasks is None or any(task.status not in ENDED for task in tasks):
            return False
        return not await self._left_on_stacks() and not await self._still_running()

    async def _left_on_stacks(self) -> list[str]:
        response = await self._owner.ask("GET", "stacks")
        if response is None:
            return ["The agent does not answer."]
        return [task for stack in response.json().values() for task in stack]

    async def _still_running(self) -> list[str]:
        query = "ExecutionStatus = 'Running' AND (WorkflowType = 'Task' OR WorkflowType = 'Rewind')"
        try:
            return [workflow.id async for workflow in self._temporal.list_workflows(query)]
        except RPCError as error:
            return [f"Temporal does not answer: {error}"]

    async def _calls_of(self, task: str) -> list[CallInfo]:
        response = await self._owner.ask("GET", f"tasks/{task}/calls")
        return list(map(CallInfo.model_validate, response.json())) if response else []

    async def _judge(self, setup: Setup) -> Outcome:
        owner = self._owner
        tasks = await owner.list_tasks(EVERY_TASK) or []
        kinds = ("effect", "undo", "acknowledged", "report")
        record = [entry for device in self._devices for entry in device.entries(*kinds)]
        stored = await read_stored(self._cluster, tasks)
        timelines = Timelines(stored.turns, stored.made_by)
        calls = {task.id: await self._calls_of(task.id) for task in tasks}
        standing = {row for head in stored.heads for row in timelines.chain(head)}
        jobs, resets = owner.jobs.values(), self._faults.resets
        repeats, failures = judge(
            jobs, record, tasks, calls, standing, timelines, resets, owner.approved
        )
        effects = {device.name: device.effects() for device in self._devices}
        stacks = {task.id: task.stack for task in tasks}
        overlaps = find_overlaps(effects, stacks, timelines, self._severances)
        scripts = [turn for turn in stored.turns.values() if turn.kind == "script"]
        made = [entry for entry in record if entry.kind == "effect"]
        known = {f"task-{task.id}" for task in tasks if task.status not in ENDED}
        unlisted = [f"{id} runs" for id in await self._still_running() if id not in known]
        counts = Counter(entry.kind for entry in record)
        return Outcome(
            setup=setup,
            seconds=round(time.monotonic() - self._began),
            kills=self._faults.kills,
            faults=dict(sorted((+self._faults.struck).items())),
            work={
                "faults just after a body had acted": self._amid_work,
                "acknowledged orders": counts["acknowledged"]
                + sum(job.owed for job in owner.jobs.values()),
                "tasks": len(tasks),
                "orders that the owner stopped": sum(job.stopped for job in jobs),
                "scripts": len(scripts),
                "scripts run by workers": sum(turn.task in stored.workers for turn in scripts),
                "workers": len(stored.workers),
                "workers of workers": sum(
                    timelines.maker(id) in stored.workers for id in stored.workers
                ),
                "retries by the owner": owner.retries,
                "approvals": len(owner.approved),
                "effects": counts["effect"],
                "effects of scripts": sum(STAMP in effect.label for effect in made),
                "effects of workers": sum(
                    timelines.turn_of(effect.call).task in stored.workers for effect in made
                ),
                "effects undone": counts["undo"],
                "overlaps within one order": overlaps.of_workers,
                "overlaps of two orders, where a fault cut off a call": overlaps.excused,
                "repeats that a reset asked for": repeats.by_reset,
                "repeats that an approval asked for": repeats.by_approval,
            },
            failures=failures.but(
                orders_out_of_turn=overlaps.out_of_turn,
                stuck_tasks=failures.stuck_tasks + unlisted,
                left_on_stacks=await self._left_on_stacks(),
                quit_by_themselves=self._quit,
            ),
        )


def _say(line: str) -> None:
    print(time.strftime("%H:%M:%S"), line.strip(), file=sys.stderr, flush=True)
