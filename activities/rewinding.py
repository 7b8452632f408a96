"""The three acts of a rewind: halt the task, undo its later effects, start it again."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from temporalio.exceptions import ApplicationError

from vagus.core import stubs
from vagus.core.transcript import StepOpened
from vagus.devices.router import Router
from vagus.recovery.service import Recovery
from vagus.sdk.protocol import Cancel, Result, Undo
from vagus.store.store import Store
from vagus.tasks.rewinding import Rewinds
from vagus.tasks.service import TaskService

SETTLE_SECONDS = 30
UNDO_SECONDS = 600


@dataclass(frozen=True)
class Rewinding:
    store: Store
    recovery: Recovery
    router: Router
    tasks: TaskService
    rewinds: Rewinds

    async def halt(self, job: stubs.RewindJob) -> stubs.RewindPoint:
        members = await self.rewinds.members(job.task)
        running = tuple([task for task in members if await self.tasks.try_signal(task, "pause")])

        async def all_still() -> bool:
            return all(
                t.view.paused or t.view.outcome for t in await self.store.tasks.named(running)
            )

        await _until(all_still)
        return await self.rewinds.find_point(job.task, job.step)

    async def undo(self, point: stubs.RewindPoint) -> stubs.Nothing:
        """Safe to repeat: each body journals its undos, and those that have ended are skipped."""
        for effect in await self.rewinds.later_effects(point):
            if effect.undoable and effect.undo is None:
                if effect.status is None:
                    # The call of a run that a reset superseded may still be going.
                    await self.router.send(effect.body, Cancel(id=effect.call))
                frame = Undo(id=f"undo-{effect.call}", call=effect.call)
                result = await self.router.ask(effect.body, frame, UNDO_SECONDS)
                if not isinstance(result, Result):
                    raise ApplicationError(f"{effect.body} is not answering")
                await self.store.effects.settle_undo(effect.call, result)
        return stubs.Nothing()

    async def restart(self, request: stubs.Restart) -> stubs.Nothing:
        job, point = request.job, request.point
        opening = await self.store.transcripts.content(point.row)
        assert isinstance(opening, StepOpened)
        await self.recovery.rewind(job, opening)
        await self._release_sub_tasks(point)

        async def has_spoken() -> bool:
            return (await self.tasks.require(job.task)).view.epoch == job.id

        await _until(has_spoken)
        return stubs.Nothing()

    async def _release_sub_tasks(self, point: stubs.RewindPoint) -> None:
        """The halt paused them all, and one that was itself reset has no parent to end that."""
        members = await self.rewinds.members(point.task) - {point.task}
        for task in await self.store.tasks.named(tuple(members)):
            if task.view.outcome is None and task.created <= point.found:
                signal = "cancel" if task.created >= point.opened else "resume"
                await self.tasks.try_signal(task.view.scope.id, signal)


async def _until(condition: Callable[[], Awaitable[bool]]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(SETTLE_SECONDS):
            while not await condition():
                await asyncio.sleep(0.1)
