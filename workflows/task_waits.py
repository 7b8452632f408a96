"""How a task waits: for another task, for its workers, or for anything else."""

import asyncio
from collections.abc import Sequence

from vagus.core import delegation, steps, stubs, workers
from vagus.core.renewal import renewal_from
from vagus.core.task import Outcome, Queued, TaskState, Waiting
from vagus.core.waits import ForModel, ForWorkers, Steer, Wait, backoff
from vagus.temporal import task_workflow
from workflows import calling
from workflows.task_signals import TaskSignals


class TaskWaits(TaskSignals):
    def __init__(self, state: TaskState) -> None:
        super().__init__(state)
        self._looks = 0

    async def _watch(self, other: str) -> None:
        task, self._woken = self.state, False
        found = await calling.run_local(stubs.FIND_TASK, stubs.Named(name=other))
        if found.ended:
            self.state = delegation.other_ended(self.state, found.ended)
        elif not found.exists and self._looks > 2 and isinstance(task.phase, Queued):
            text = f"There is no task {other} to come after. `vagus tasks` lists the ids."
            self.state = steps.end(self.state, Outcome(status="failed", text=text))
        else:
            await self._sleep(task, backoff(self._looks), f"Waiting for task {other}")

    async def _watch_workers(self, wait: ForWorkers) -> None:
        task, self._woken = self.state, False
        may_start = workers.steer_for(task) == "resume"
        muster = stubs.Muster(scope=task.scope, wait=wait, may_start=may_start)
        mustered = await calling.run_local(stubs.MUSTER, muster)
        if self.state is not task:
            return
        self.state = workers.take_muster(task, mustered)
        await _signal_all(mustered.behind, "renew", renewal_from(task.scope, wait))
        if wait.told and wait.unreached:
            still_open = [id for id in wait.unreached if id in mustered.running]
            await self._steer_workers(still_open, wait.told)
        if self.state is task:
            seconds = backoff(self._looks, first=1) if wait.unreached else backoff(self._looks)
            await self._sleep(task, seconds, wait.text)
        else:
            self._looks = 0

    async def _steer_workers(self, ids: Sequence[str], steer: Steer) -> None:
        unreached = await _signal_all(ids, steer)
        self.state = workers.take_unreached(self.state, unreached)

    async def _sit_out(self, wait: Wait) -> None:
        task, self._woken = self.state, False
        look = await calling.run_local(stubs.LOOK, stubs.LookAt(wait=wait, looks=self._looks))
        if look.over and self.state is task:
            self.state = task.waiting(None)
        elif await self._sleep(task, look.seconds, wait.text) and isinstance(wait, ForModel):
            self.state = self.state.but(phase=Waiting(wait=wait, then=task.at, due=True))

    async def _sleep(self, task: TaskState, seconds: float | None, summary: str) -> bool:
        """True if the time ran out with nothing changed."""
        self._looks += 1
        await calling.wait(lambda: self.state is not task or self._woken, seconds, summary)
        return self.state is task and not self._woken


async def _signal_all(tasks: Sequence[str], name: str, *payload: object) -> tuple[str, ...]:
    """Gives those that have no run."""
    sent = (calling.signal(task_workflow(task), name, *payload) for task in tasks)
    heard = await asyncio.gather(*sent)
    return tuple(task for task, has_heard in zip(tasks, heard, strict=True) if not has_heard)
