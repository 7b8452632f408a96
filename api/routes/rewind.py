"""Rewinding a task, and the preview of what that would undo."""

from fastapi import APIRouter
from temporalio.client import WorkflowFailureError
from temporalio.exceptions import WorkflowAlreadyStartedError

from api.dependencies import TheBrain
from vagus.core.stubs import RewindJob, RewindPoint
from vagus.core.views import EffectInfo, Rewind
from vagus.errors import ConflictError
from vagus.tasks import rewinding
from vagus.temporal import TASK_QUEUE, WORKFLOW_TASK_TIMEOUT

router = APIRouter(prefix="/api/tasks/{task}/rewind")


@router.get("")
async def preview(task: str, step: int, brain: TheBrain) -> list[EffectInfo]:
    point = await rewinding.find_point(brain, task, step)
    return [effect for effect in await rewinding.later_effects(brain, point) if not effect.undo]


@router.post("")
async def rewind(task: str, how: Rewind, brain: TheBrain) -> list[EffectInfo]:
    before = await rewinding.later_effects(brain, await rewinding.find_point(brain, task, how.step))
    needed = {effect.body for effect in before if how.undo and effect.undoable and not effect.undo}
    if away := needed - await brain.bus.online(needed):
        raise ConflictError(
            f"{', '.join(sorted(away))} must be online to undo its effects. "
            "Start it, or rewind without --undo."
        )
    try:
        point = await brain.temporal.execute_workflow(
            "Rewind",
            RewindJob(task=task, step=how.step, undo=how.undo),
            result_type=RewindPoint,
            id=f"rewind-{task}",
            task_queue=TASK_QUEUE,
            task_timeout=WORKFLOW_TASK_TIMEOUT,
            static_summary=f"Rewind task {task} to step {how.step}",
        )
    except WorkflowAlreadyStartedError:
        raise ConflictError(f"Task {task} is being rewound already. Wait for that.") from None
    except WorkflowFailureError as error:
        cause = getattr(error.cause, "cause", None) or error.cause
        raise ConflictError(
            f"The rewind stopped: {getattr(cause, 'message', cause)}. "
            f"Run it again to go on, or `vagus resume {task}` to leave it."
        ) from None
    undone_earlier = {effect.call for effect in before if effect.undo}
    return [
        effect
        for effect in await rewinding.later_effects(brain, point)
        if effect.call not in undone_earlier
    ]
