"""The acts of a rewind: halt the task, undo its later effects, start it again, and let it go."""

from dataclasses import dataclass

from activities.undoing import Undoing, until
from vagus.core import stubs
from vagus.core.receipts import effects_text
from vagus.core.steering import Hindsight
from vagus.core.transcript import Note, StepOpened
from vagus.errors import VagusError
from vagus.recovery.service import Recovery
from vagus.store.store import Store
from vagus.tasks.service import TaskService
from vagus.undo.lines import describe
from vagus.undo.rewinds import Rewinds, row_of
from vagus.undo.service import undo_id


@dataclass(frozen=True)
class Rewinding:
    store: Store
    recovery: Recovery
    tasks: TaskService
    rewinds: Rewinds
    undoing: Undoing

    async def halt(self, job: stubs.RewindJob) -> stubs.Halted:
        view = (await self.tasks.require(job.task)).view
        point = await self.rewinds.find_point(job.task, job.step)
        if view.epoch == job.id:
            return stubs.Halted(point=point, is_made=True)

        async def is_still() -> bool:
            return not await self.undoing.halt(await self.tasks.with_successors(job.task), "pause")

        if not await until(is_still):
            raise VagusError(f"task {job.task} has not paused")
        return stubs.Halted(point=point, was_open=view.outcome is None)

    async def undo(self, request: stubs.Rewound) -> stubs.Undone:
        batch = undo_id(request.job.id)
        if not request.halted.is_made:
            later = await self.rewinds.later_effects(request.halted.point)
            await self.undoing.take_back((effect for effect in later if effect.stands), batch)
        return stubs.Undone(
            is_whole=not any(e.stands for e in await self.store.effects.tried_by(batch))
        )

    async def restart(self, request: stubs.Rewound) -> stubs.Restarted:
        """The new run is paused, so that it does nothing before a cancel has been looked for."""
        job, point = request.job, request.halted.point
        if request.halted.is_made:
            return stubs.Restarted(cancelled=False)
        for task in await self.rewinds.later_tasks(point):
            if not task.view.outcome:
                await self.tasks.try_signal(task.view.scope.id, "cancel")
        opening = await self.store.transcripts.content(point.row)
        assert isinstance(opening, StepOpened)
        was_cancelled = await self.recovery.rewind(job, opening, await self._hindsight(point))

        async def has_spoken() -> bool:
            return (await self.tasks.require(job.task)).view.epoch == job.id

        await until(has_spoken)
        return stubs.Restarted(cancelled=was_cancelled and request.halted.was_open)

    async def _hindsight(self, point: stubs.RewindPoint) -> Hindsight:
        """Where the world differs from the transcript that the model goes on with."""
        target = await self.undoing.undos.targets.require(point.task)
        known = {link.id for link in (await self.rewinds.branches(point.task)).chain(point.row)}
        own = await self.store.effects.of_tasks([point.task])
        redone = {effect.origin for effect in own if effect.stands}
        undone = [e for e in own if not e.stands and row_of(e) in known and e.call not in redone]
        later = reversed(await self.rewinds.later_effects(point))
        unknown = [effect for effect in later if effect.stands and row_of(effect) not in known]
        notes = tuple(
            Note(prompt=prompt, detail=effects_text(describe(effects, target.folder)))
            for prompt, effects in (("taken_back", undone), ("still_stands", unknown))
            if effects
        )
        return Hindsight(notes, target.tainted_by if notes else None)

    async def release(self, release: stubs.Release) -> stubs.Nothing:
        await self.tasks.try_signal(release.point.task, release.signal)
        later = {task.view.scope.id for task in await self.rewinds.later_tasks(release.point)}
        # The halt paused them all, and one that was itself reset has no parent to end that.
        for member in (await self.tasks.lineage(release.point.task))[1:]:
            if member.view.scope.id not in later and not member.view.outcome:
                await self.tasks.try_signal(member.view.scope.id, release.signal)

        async def has_heard() -> bool:
            view = (await self.tasks.require(release.point.task)).view
            return bool(view.outcome) or release.signal == ("pause" if view.paused else "resume")

        await until(has_heard)
        return stubs.Nothing()
