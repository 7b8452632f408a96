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
from vagus.tasks.service import describe as describe_task
from vagus.temporal import cause_of, start_run
from vagus.undo.lines import describe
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
        paused=how.stays_paused(describe_task(stored)),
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
    tried = await rewinds.store.effects.tried_by(undo_id(job.id))
    effects = {effect.call: effect for effect in standing if not (how.undo and effect.undoable)}
    effects |= {effect.call: effect for effect in tried}
    newest_first = sorted(effects.values(), key=lambda effect: effect.created, reverse=True)
    return describe(newest_first, stored.view.scope.folder)
