"""The faults. Each says what it did, or gives None if it found nothing to hit."""

import asyncio
import random
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil
from temporalio.client import Client
from temporalio.service import RPCError

from benchmarks.chaos.jobs import job_behind, job_name
from benchmarks.chaos.overlaps import EVERYTHING
from benchmarks.chaos.owner import Owner
from benchmarks.chaos.proxy import Proxy
from benchmarks.chaos.timelines import Reset
from tests.harness.cluster import Cluster
from tests.harness.device import Device
from tests.harness.processes import frozen, python
from tests.harness.recording_body import SMEAR_SECONDS
from vagus.core.orders import DEFAULT_AGENT
from vagus.core.receipts import UndoReport
from vagus.core.views import ENDED, TaskInfo
from vagus.launch.programs import temporal_program
from vagus.temporal import agent_workflow, task_workflow

# A rewind that takes longer goes on in the background, and meets the next faults.
REWIND_SECONDS = 3
# The longer outlasts a heartbeat's timeout and a workflow task's.
FREEZE_SECONDS = (1, 6)
AIM_SECONDS = 3
UNDO_SECONDS = 20
RPC_TIMEOUT = timedelta(seconds=3)


class Fault(NamedTuple):
    kind: str
    detail: str = ""
    severs: str | None = None
    """The body or the job whose calls it can cut off from their tasks."""


Strike = Callable[[], Awaitable[Fault | None]]


class Faults:
    def __init__(
        self,
        cluster: Cluster,
        temporal: Client,
        owner: Owner,
        devices: Sequence[Device],
        proxies: Sequence[Proxy],
        versions: Sequence[Path],
        rng: random.Random,
    ) -> None:
        """Upgrades go round `versions`."""
        self.resets: list[Reset] = []
        self.struck: Counter[str] = Counter()
        self.rewinds: list[asyncio.Task[None]] = []
        self._cluster, self._temporal, self._owner = cluster, temporal, owner
        self._devices, self._proxies, self._rng = devices, proxies, rng
        self._versions = cycle(versions)
        # A brain takes ten times as long to start as a body does.
        self._kills = self._deal(
            {
                self._kill_everything: 1,
                self._kill_part: 12,
                self._kill_monty: 9,
                self._kill_body: 30,
            }
        )
        self._others = self._deal(
            {
                self.upgrade: 2,
                self._freeze: 4,
                self._pause: 9,
                self._terminate_agent: 3,
                self._drop_socket: 5,
                self._repeat_frames: 5,
                self._reset_task: 10,
                self._reset_sub_task: 7,
                self._cancel: 2,
                self._undo: 2,
                self._terminate_task: 1,
                self._reset_agent: 4,
                self._rewind: 4,
            }
        )

    @property
    def kills(self) -> int:
        return sum(count for kind, count in self.struck.items() if kind.startswith("kill"))

    def next_strike(self) -> Strike:
        """At least half of the faults are kills, wherever the run stops."""
        return next(self._kills if 2 * self.kills <= self.struck.total() else self._others)

    def _deal(self, counts: Mapping[Strike, int]) -> Iterator[Strike]:
        """From a shuffled deck, so that every long run has the same mix."""
        deck = list(Counter(counts).elements())
        while True:
            self._rng.shuffle(deck)
            yield from deck

    async def upgrade(self) -> Fault:
        """The bodies go on meanwhile."""
        await asyncio.to_thread(self._cluster.kill_all)
        self._cluster.install(version := next(self._versions))
        await asyncio.to_thread(self._cluster.start)
        await self._cluster.ready()
        return Fault("upgrade", f"to {version.name}")

    async def _kill_everything(self) -> Fault:
        for device in self._devices:
            device.process.kill()
        await asyncio.to_thread(self._cluster.kill_all)
        await asyncio.to_thread(self._cluster.start)
        for device in self._devices:
            device.process.start()
        # `vagus up` rightly gives up on a part that keeps dying before it was ever ready.
        await self._cluster.ready()
        return Fault("kill everything")

    async def _kill_part(self) -> Fault | None:
        part = self._rng.choice(self._cluster.parts)
        killed = await asyncio.to_thread(self._cluster.crash, part)
        return Fault(f"kill {part.partition('-')[0]}", part, EVERYTHING) if killed else None

    async def _kill_monty(self) -> Fault | None:
        """The processes in which scripts run, or are being checked."""
        deadline = time.monotonic() + AIM_SECONDS
        while not (found := self._cluster.interpreters()) and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return Fault("kill Monty", f"{len(found)} of them") if found else None

    async def _kill_body(self) -> Fault:
        # The one that acted last is likely to be in mid-call.
        device = max(self._devices, key=lambda device: device.last_written)
        device.crash()
        return Fault("kill body", device.name, device.name)

    async def _freeze(self) -> Fault | None:
        pids = {part: self._cluster.pid_of(part) for part in self._cluster.parts}
        pids["body"] = self._rng.choice(self._devices).process.pid
        part, seconds = self._rng.choice(list(pids)), self._rng.choice(FREEZE_SECONDS)
        with frozen(pids[part]) as found:
            await asyncio.sleep(seconds * found)
        kind = f"freeze {part.partition('-')[0]}"
        return Fault(kind, f"for {seconds} s", EVERYTHING) if found else None

    async def _pause(self) -> Fault | None:
        """Best between the effect and the answer of a write that can be interrupted."""
        deadline = time.monotonic() + AIM_SECONDS
        while not (jobs := self._smearing()) and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        tasks = [task for task in self._owner.tasks if task.status not in ENDED]
        aimed = [task for task in tasks if job_behind(task.goal) in jobs]
        if not tasks or not await self._owner.pause((task := self._rng.choice(aimed or tasks)).id):
            return None
        return Fault("pause task in mid-write" if aimed else "pause task", task.id)

    def _stop(self, tasks: Sequence[TaskInfo]) -> TaskInfo | None:
        """Picks one. Even a request that gets no answer may stop its job."""
        if not tasks:
            return None
        task = self._rng.choice(tasks)
        self._owner.jobs[job_behind(task.goal)].stopped = True
        return task

    def _stoppable(self) -> list[TaskInfo]:
        """No sub-task, which its parent's model would rightly have done again."""
        tasks = (task for task in self._owner.tasks if task.status not in ENDED)
        return [task for task in tasks if not _is_way_out(task)]

    async def _cancel(self) -> Fault | None:
        if (task := self._stop(self._stoppable())) is None:
            return None
        response = await self._owner.ask("POST", f"tasks/{task.id}/cancel")
        kind = "cancel worker" if task.parent else "cancel task"
        fault = Fault(kind, task.id, job_behind(task.goal))
        return fault if response and response.is_success else None

    async def _terminate_task(self) -> Fault | None:
        if (task := self._stop(self._stoppable())) is None:
            return None
        handle = self._temporal.get_workflow_handle(task_workflow(task.id))
        try:
            await handle.terminate(reason="chaos", rpc_timeout=RPC_TIMEOUT)
        except RPCError:
            return None
        kind = "terminate worker" if task.parent else "terminate task"
        return Fault(kind, task.id, job_behind(task.goal))

    async def _undo(self) -> Fault | None:
        jobs = self._owner.jobs
        if (task := self._stop([t for t in self._owner.tasks if job_name(t.goal) in jobs])) is None:
            return None
        job, asked = jobs[job_name(task.goal)], time.time()
        response = await self._owner.ask("POST", "undo", {"id": task.id}, UNDO_SECONDS)
        if not (response and response.is_success):
            return None
        if not UndoReport.model_validate_json(response.content).has_failed:
            job.undone_before = asked
        return Fault("undo", task.id, job.name)

    def _smearing(self) -> set[str]:
        since = time.time() - SMEAR_SECONDS / 2
        return {
            effect.label.partition(".")[0]
            for device in self._devices
            if device.last_written > since
            for effect in device.effects()
            if effect.tool == "smear" and effect.time > since
        }

    async def _terminate_agent(self) -> Fault | None:
        agent = self._temporal.get_workflow_handle(agent_workflow(DEFAULT_AGENT))
        try:
            await agent.terminate(reason="chaos", rpc_timeout=RPC_TIMEOUT)
        except RPCError:
            return None
        return Fault("terminate agent")

    async def _drop_socket(self) -> Fault | None:
        device, proxy = self._rng.choice(list(zip(self._devices, self._proxies, strict=True)))
        dropped = proxy.drop(self._rng.choice((0, 4)))
        return Fault("drop socket", device.name, device.name) if dropped else None

    async def _repeat_frames(self) -> Fault | None:
        return Fault("repeat messages") if await self._rng.choice(self._proxies).repeat() else None

    async def _reset_task(self) -> Fault | None:
        task = self._pick([task for task in self._owner.tasks if task.parent is None])
        if task is None:
            return None
        return await self._reset(f"reset {_standing(task)} task", task)

    async def _reset_sub_task(self) -> Fault | None:
        task = self._pick([task for task in self._owner.tasks if task.parent])
        if task is None:
            return None
        kind = "sub-task" if _is_way_out(task) else "worker"
        return await self._reset(f"reset {kind}", task)

    async def _reset_agent(self) -> Fault | None:
        return await self._reset("reset agent", None)

    def _pick(self, tasks: Sequence[TaskInfo]) -> TaskInfo | None:
        """Running, paused and finished ones are equally likely, however many there are of each."""
        if not tasks:
            return None
        standing = self._rng.choice(sorted(set(map(_standing, tasks))))
        return self._rng.choice([task for task in tasks if _standing(task) == standing])

    async def _reset(self, kind: str, task: TaskInfo | None) -> Fault | None:
        """With no task, the agent."""
        workflow = task_workflow(task.id) if task else agent_workflow(DEFAULT_AGENT)
        handle = self._temporal.get_workflow_handle(workflow)
        try:
            history = await handle.fetch_history(rpc_timeout=RPC_TIMEOUT)
        except RPCError:
            return None
        points = [
            (f"--event-id={event.event_id}", event.event_time.ToNanoseconds() / 1e9)
            for event in history.events
            if event.HasField("workflow_task_completed_event_attributes")
        ]
        if not points:
            return None
        named = [
            ("--type=FirstWorkflowTask", points[0][1]),
            ("--type=LastWorkflowTask", points[-1][1]),
        ]
        point, back_to = self._rng.choice(self._rng.choice((named, points, points, points[-8:])))
        options = [point, *self._rng.choice(([], ["--reapply-exclude=All"]))]
        self.resets.append(reset := Reset(task.id if task else workflow, time.time(), back_to))
        settings = self._cluster.settings
        code, said = await self._run(
            [str(temporal_program(settings)), "workflow", "reset", "-w", workflow, *options],
            f"--address={settings.temporal_target}",
            "--reason=chaos",
            "--command-timeout=20s",
        )
        # In a long history, the CLI's "last" workflow task can be a much earlier one.
        if chosen := re.search(r"to event ID (\d+)", said):
            reset.back_to = dict(points).get(f"--event-id={chosen[1]}", back_to)
        if not code:
            reset.ended = time.time()
        if task is None and len(options) > 1:
            self._owner.withdraw_unread_signals()
        severs = job_behind(task.goal) if task else EVERYTHING
        return None if code else Fault(kind, " ".join([workflow, *options]), severs)

    async def _rewind(self) -> Fault | None:
        begun = [t for t in self._owner.tasks if t.steps and t.steps[0].status != "active"]
        if (task := self._pick(begun)) is None:
            return None
        step = self._rng.randint(1, sum(step.status != "pending" for step in task.steps))
        self.rewinds.append(rewinding := asyncio.create_task(self._run_rewind(task.id, step)))
        await asyncio.wait([rewinding], timeout=REWIND_SECONDS)
        return Fault("rewind", f"{task.id} to step {step}", job_behind(task.goal))

    async def _run_rewind(self, task: str, step: int) -> None:
        self.resets.append(reset := Reset(task, time.time()))
        code, said = await self._run(python("vagus", "rewind"), task, f"--to-step={step}")
        if code and "vagus resume" in said:
            self._owner.to_resume[task] = 0
        if code:
            # It may never have reached the brain, so it does not count.
            self.struck["rewind"] -= 1
        else:
            reset.ended = time.time()

    async def _run(self, command: Sequence[str], *more: str) -> tuple[int, str]:
        process = await asyncio.create_subprocess_exec(
            *command,
            *more,
            env=self._cluster.env | {"VAGUS_URL": self._rng.choice(self._cluster.urls)},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            said = (await process.communicate())[0].decode(errors="replace")
        finally:
            if process.returncode is None:
                process.kill()
        with (self._cluster.folder / "commands.log").open("a", encoding="utf-8") as log:
            log.write(f"{' '.join([*command[1:], *more])}\n{said}\n")
        return await process.wait(), said


def _is_way_out(task: TaskInfo) -> bool:
    """A sub-task or a replacement, by the goal that the forgetful model gives those."""
    return task.goal.startswith("Clear ")


def _standing(task: TaskInfo) -> str:
    if task.status in ENDED:
        return "finished"
    return "paused" if task.status == "paused" else "running"
