"""Where a rewind goes, and which effects lie after that point."""

from vagus.brain import Brain
from vagus.core.stubs import RewindPoint
from vagus.core.views import EffectInfo
from vagus.errors import VagusError
from vagus.store.tables import now
from vagus.tasks import service as tasks


async def find_point(brain: Brain, task: str, step: int) -> RewindPoint:
    stored = await tasks.require(brain, task)
    openings = await brain.store.transcripts.openings(stored.view.head)
    for opening, opened in openings:
        if opening.step == step and opening.reset_point:
            run, event = opening.reset_point
            return RewindPoint(task=task, run=run, event=event, opened=opened, found=now())
    if not openings:
        raise VagusError(f"Task {task} has not begun a step, so there is nothing to rewind to.")
    reached = openings[0][0].step
    raise VagusError(f"Task {task} has not reached step {step}. Choose a step from 1 to {reached}.")


async def lineage(brain: Brain, task: str) -> set[str]:
    """The task and all its sub-tasks."""
    return {member.view.scope.id for member in await tasks.lineage(brain, task)}


async def later_effects(brain: Brain, point: RewindPoint) -> list[EffectInfo]:
    members = await lineage(brain, point.task)
    return await brain.store.effects.between(members, point.opened, point.found)
