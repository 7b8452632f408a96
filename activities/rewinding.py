"""The three acts of a rewind: halt the task, undo its later effects, reset it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from temporalio import activity
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.enums.v1 import ResetReapplyExcludeType
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from vagus.brain import Brain
from vagus.core import stubs
from vagus.errors import VagusError
from vagus.sdk.protocol import Cancel, Result, Undo
from vagus.tasks import rewinding
from vagus.tasks import service as tasks
from vagus.temporal import task_workflow

SETTLE_SECONDS = 30
UNDO_SECONDS = 600


class Rewinding:
    def __init__(self, brain: Brain) -> None:
        self._brain = brain

    async def halt(self, job: stubs.RewindJob) -> stubs.RewindPoint:
        brain = self._brain
        members = await rewinding.lineage(brain, job.task)
        running = tuple([task for task in members if await tasks.try_signal(brain, task, "pause")])

        async def all_still() -> bool:
            return all(
                t.view.paused or t.view.outcome for t in await brain.store.tasks.named(running)
            )

        await _until(all_still)
        return await rewinding.find_point(brain, job.task, job.step)

    async def undo(self, point: stubs.RewindPoint) -> stubs.Nothing:
        """Safe to repeat: each body journals its undos, and those that have ended are skipped."""
        for effect in await rewinding.later_effects(self._brain, point):
            if effect.undoable and effect.undo is None:
                if effect.status is None:
                    # The call of a run that a reset superseded may still be going.
                    await self._brain.router.send(effect.body, Cancel(id=effect.call))
                frame = Undo(id=f"undo-{effect.call}", call=effect.call)
                result = await self._brain.router.ask(effect.body, frame, UNDO_SECONDS)
                if not isinstance(result, Result):
                    raise ApplicationError(f"{effect.body} is not answering")
                await self._brain.store.effects.settle_undo(effect.call, result)
        return stubs.Nothing()

    async def reset(self, point: stubs.RewindPoint) -> stubs.Nothing:
        brain = self._brain
        before = (await tasks.require(brain, point.task)).stamp
        request = ResetWorkflowExecutionRequest(
            namespace=brain.temporal.namespace,
            workflow_execution=WorkflowExecution(
                workflow_id=task_workflow(point.task), run_id=point.run
            ),
            workflow_task_finish_event_id=point.event,
            reason=f"vagus rewind {activity.info().workflow_run_id}",
            request_id=activity.info().workflow_run_id or "",
            reset_reapply_exclude_types=[ResetReapplyExcludeType.RESET_REAPPLY_EXCLUDE_TYPE_SIGNAL],
        )
        try:
            is_new = activity.info().attempt == 1 or not await self._was_made(request)
            if is_new:
                await brain.temporal.workflow_service.reset_workflow_execution(request)
        except RPCError as error:
            if error.status in (RPCStatusCode.NOT_FOUND, RPCStatusCode.INVALID_ARGUMENT):
                raise VagusError(f"Temporal cannot reset to that step: {error.message}") from None
            raise
        await self._release_sub_tasks(point)

        async def has_spoken() -> bool:
            return (await tasks.require(brain, point.task)).stamp != before

        if is_new:
            await _until(has_spoken)
        return stubs.Nothing()

    async def _was_made(self, reset: ResetWorkflowExecutionRequest) -> bool:
        """Temporal resets again for a repeated request id, so a retry looks for its own mark."""
        task = self._brain.temporal.get_workflow_handle(reset.workflow_execution.workflow_id)
        return any(
            event.workflow_task_failed_event_attributes.failure.message == reset.reason
            for event in (await task.fetch_history()).events
        )

    async def _release_sub_tasks(self, point: stubs.RewindPoint) -> None:
        """The halt paused them all, and one that was itself reset has no parent to end that."""
        members = await rewinding.lineage(self._brain, point.task) - {point.task}
        for task in await self._brain.store.tasks.named(tuple(members)):
            if task.view.outcome is None and task.created <= point.found:
                signal = "cancel" if task.created >= point.opened else "resume"
                await tasks.try_signal(self._brain, task.view.scope.id, signal)


async def _until(condition: Callable[[], Awaitable[bool]]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(SETTLE_SECONDS):
            while not await condition():
                await asyncio.sleep(0.1)
