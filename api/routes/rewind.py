"""Rewinding a task, and the preview of what that would undo."""

import secrets

from fastapi import APIRouter
from temporalio.client import WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from api.dependencies import TheClient, TheRewinds, TheTaskService, TheUndos
from vagus.core.stubs import RewindJob
from vagus.core.views import EffectInfo, Rewind
from vagus.errors import ConflictError
from vagus.tasks.service import TaskService
from vagus.temporal import cause_of, start_run
from vagus.undo.service import undo_id

router = APIRouter(prefix="/api/tasks/{task}/rewind")


@router.get("")
async def preview(
    task: str, step: int, tasks: TheTaskService, rewinds: TheRewinds, undos: TheUndos
) -> list[EffectInfo]:
    later = await rewinds.later_effects(await rewinds.find_point(task, step))
    folder = (await tasks.require(task)).view.scope.folder
    return await undos.receipts.preview([effect for effect in later if effect.stands], folder)


@router.post("")
async def rewind(
    task: str,
    how: Rewind,
    temporal: TheClient,
    tasks: TheTaskService,
    rewinds: TheRewinds,
    undos: TheUndos,
) -> list[EffectInfo]:
    stored, point = await tasks.require(task), await rewinds.find_point(task, how.step)
    standing = [effect for effect in await rewinds.later_effects(point) if effect.stands]
    if how.undo:
        await undos.require_online(standing, ", or rewind without undoing")
    job = RewindJob(
        task=task,
        step=how.step,
        undo=how.undo,
        id=secrets.token_hex(8),
        note=how.note.strip(),
        then="pause" if how.paused else "resume",
        # Whoever only undoes a task that was cancelled has not asked for the rest of it.
        restarts=not (how.only_undoes and await _was_cancelled(tasks, task)),
    )
    try:
        await (await start_run(temporal, job, if_running=WorkflowIDConflictPolicy.FAIL)).result()
    except WorkflowAlreadyStartedError:
        raise ConflictError(f"Task {task} is being rewound already. Wait for that.") from None
    except WorkflowFailureError as error:
        raise ConflictError(
            f"The rewind stopped: {cause_of(error)}. "
            f"Run it again to go on, or `vagus resume {task}` to leave it."
        ) from None
    stays = [effect for effect in standing if not (how.undo and effect.undoable)]
    return await undos.outcomes(undo_id(job.id), stays, stored.view.scope.folder)


async def _was_cancelled(tasks: TaskService, task: str) -> bool:
    """Of a replaced task, whether the last to take its place was."""
    outcome = (await tasks.require(task)).view.outcome
    if outcome and outcome.replaced_by:
        has_begun = await tasks.store.tasks.get(outcome.replaced_by)
        return bool(has_begun) and await _was_cancelled(tasks, outcome.replaced_by)
    return outcome is not None and outcome.status == "cancelled"
