"""Rewinding a task, and the preview of what that would undo."""

import secrets

from fastapi import APIRouter
from temporalio.client import WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from api.dependencies import TheBus, TheClient, TheRewinds
from vagus.core.stubs import RewindJob, RewindPoint
from vagus.core.views import EffectInfo, Rewind
from vagus.errors import ConflictError
from vagus.temporal import start_run

router = APIRouter(prefix="/api/tasks/{task}/rewind")


@router.get("")
async def preview(task: str, step: int, rewinds: TheRewinds) -> list[EffectInfo]:
    point = await rewinds.find_point(task, step)
    return [effect for effect in await rewinds.later_effects(point) if not effect.undo]


@router.post("")
async def rewind(
    task: str, how: Rewind, temporal: TheClient, bus: TheBus, rewinds: TheRewinds
) -> list[EffectInfo]:
    before = await rewinds.later_effects(await rewinds.find_point(task, how.step))
    needed = {effect.body for effect in before if how.undo and effect.undoable and not effect.undo}
    if away := needed - await bus.online(needed):
        raise ConflictError(
            f"{', '.join(sorted(away))} must be online to undo its effects. "
            "Start it, or rewind without --undo."
        )
    try:
        job = RewindJob(task=task, step=how.step, undo=how.undo, id=secrets.token_hex(8))
        running = await start_run(
            temporal, job, if_running=WorkflowIDConflictPolicy.FAIL, result_type=RewindPoint
        )
        point = await running.result()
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
        effect for effect in await rewinds.later_effects(point) if effect.call not in undone_earlier
    ]
