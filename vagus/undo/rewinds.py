"""Where a rewind goes, and which effects lie after that point."""

from dataclasses import dataclass

from vagus.core.stubs import RewindPoint
from vagus.core.views import EffectInfo
from vagus.errors import VagusError
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.service import TaskService


@dataclass(frozen=True)
class Rewinds:
    store: Store
    tasks: TaskService

    async def find_point(self, task: str, step: int) -> RewindPoint:
        stored = await self.tasks.require(task)
        openings = await self.store.transcripts.openings(stored.view.head)
        for row, opening, opened in openings:
            if opening.step == step and opening.can_be_rewound_to:
                return RewindPoint(task=task, row=row, opened=opened, found=now())
        if not openings:
            raise VagusError(f"Task {task} has not begun a step, so there is nothing to rewind to.")
        reached = openings[0][1].step
        raise VagusError(
            f"Task {task} has not reached step {step}. Choose a step from 1 to {reached}."
        )

    async def members(self, task: str) -> set[str]:
        """The task and all its sub-tasks."""
        return {member.view.scope.id for member in await self.tasks.lineage(task)}

    async def later_effects(self, point: RewindPoint) -> list[EffectInfo]:
        members = await self.members(point.task)
        return await self.store.effects.between(members, point.opened, point.found)
