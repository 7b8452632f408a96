"""The faults. Each says what it did, or gives None if it found nothing to hit."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from temporalio.client import Client
from temporalio.service import RPCError

from benchmarks.chaos.cluster import Cluster
from benchmarks.chaos.device import Device
from benchmarks.chaos.owner import Owner
from benchmarks.chaos.processes import python
from benchmarks.chaos.proxy import Proxy
from vagus.core.orders import DEFAULT_AGENT
from vagus.core.views import ENDED, TaskInfo
from vagus.launch.programs import temporal_program
from vagus.temporal import agent_workflow, task_workflow

# A rewind that takes longer goes on in the background, and meets the next faults.
REWIND_SECONDS = 5


class Fault(NamedTuple):
    kind: str
    detail: str = ""


class Faults:
    def __init__(
        self,
        cluster: Cluster,
        temporal: Client,
        owner: Owner,
        devices: Sequence[Device],
        proxies: Sequence[Proxy],
        rng: random.Random,
    ) -> None:
        self.resets: Counter[str] = Counter()
        """How many were asked of each workflow."""
        self.struck: Counter[str] = Counter()
        self.rewinds: list[asyncio.Task[None]] = []
        self._cluster, self._temporal, self._owner = cluster, temporal, owner
        self._devices, self._proxies, self._rng = devices, proxies, rng
        self._deck: list[Callable[[], Awaitable[Fault | None]]] = []

    async def strike(self) -> Fault | None:
        """Faults are dealt from a shuffled deck, so that every long run has the same mix."""
        if not self._deck:
            self._deck = [
                self._kill_everything,
                *[self._kill_part] * (len(self._cluster.parts) + 4),
                *[self._kill_body, self._drop_socket, self._repeat_frames] * 9,
                *[self._reset_task] * 16,
                *[self._reset_sub_task, self._reset_agent, self._rewind] * 7,
            ]
            self._rng.shuffle(self._deck)
        if fault := await self._deck.pop()():
            self.struck[fault.kind] += 1
        return fault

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
        return Fault(f"kill {part.partition('-')[0]}", part) if killed else None

    async def _kill_body(self) -> Fault:
        device = self._rng.choice(self._devices)
        # Best in mid-call, which is when its record has just grown.
        size = device.record_size
        for _ in range(20):
            await asyncio.sleep(0.1 * (device.record_size == size))
        device.crash()
        return Fault("kill body", device.name)

    async def _drop_socket(self) -> Fault | None:
        dropped = self._rng.choice(self._proxies).drop(self._rng.choice((0, 4)))
        return Fault("drop socket") if dropped else None

    async def _repeat_frames(self) -> Fault | None:
        return Fault("repeat messages") if await self._rng.choice(self._proxies).repeat() else None

    async def _reset_task(self) -> Fault | None:
        task = self._pick([task for task in self._owner.tasks if task.parent is None])
        if task is None:
            return None
        return await self._reset(f"reset {_standing(task)} task", task_workflow(task.id))

    async def _reset_sub_task(self) -> Fault | None:
        task = self._pick([task for task in self._owner.tasks if task.parent])
        return await self._reset("reset sub-task", task_workflow(task.id)) if task else None

    async def _reset_agent(self) -> Fault | None:
        return await self._reset("reset agent", agent_workflow(DEFAULT_AGENT))

    def _pick(self, tasks: Sequence[TaskInfo]) -> TaskInfo | None:
        """Running, paused and finished ones are equally likely, however many there are of each."""
        if not tasks:
            return None
        standing = self._rng.choice(sorted(set(map(_standing, tasks))))
        return self._rng.choice([task for task in tasks if _standing(task) == standing])

    async def _reset(self, kind: str, workflow: str) -> Fault | None:
        handle = self._temporal.get_workflow_handle(workflow)
        try:
            history = await handle.fetch_history(rpc_timeout=timedelta(seconds=3))
        except RPCError:
            return None
        points = [
            f"--event-id={event.event_id}"
            for event in history.events
            if event.HasField("workflow_task_completed_event_attributes")
        ]
        if not points:
            return None
        named = ["--type=FirstWorkflowTask", "--type=LastWorkflowTask"]
        options = [self._rng.choice(self._rng.choice((named, points, points, points[-8:])))]
        options += self._rng.choice(([], ["--reapply-exclude=All"]))
        self.resets[workflow] += 1
        settings = self._cluster.settings
        code, _ = await self._run(
            [str(temporal_program(settings)), "workflow", "reset", "-w", workflow, *options],
            f"--address={settings.temporal_target}",
            "--reason=chaos",
            "--command-timeout=20s",
        )
        if kind == "reset agent" and len(options) > 1:
            self._owner.withdraw_unread_signals()
        return None if code else Fault(kind, " ".join([workflow, *options]))

    async def _rewind(self) -> Fault | None:
        begun = [t for t in self._owner.tasks if t.steps and t.steps[0].status != "active"]
        if (task := self._pick(begun)) is None:
            return None
        step = self._rng.randint(1, sum(step.status != "pending" for step in task.steps))
        self.resets[task_workflow(task.id)] += 1
        self.rewinds.append(rewinding := asyncio.create_task(self._run_rewind(task.id, step)))
        await asyncio.wait([rewinding], timeout=REWIND_SECONDS)
        return Fault("rewind", f"{task.id} to step {step}")

    async def _run_rewind(self, task: str, step: int) -> None:
        code, said = await self._run(python("vagus", "rewind"), task, f"--to-step={step}")
        if code and "vagus resume" in said:
            self._owner.to_resume[task] = 0
        if code:
            # It may never have reached the brain, so it does not count.
            self.struck["rewind"] -= 1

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


def _standing(task: TaskInfo) -> str:
    if task.status in ENDED:
        return "finished"
    return "paused" if task.status == "paused" else "running"
