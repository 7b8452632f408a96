"""The three acts of a rewind: halt the task, undo its later effects, reset it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from temporalio import activity
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.enums.v1 import ResetReapplyExcludeType
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from vagus.core import stubs
from vagus.devices.router import Router
from vagus.errors import VagusError
from vagus.sdk.protocol import Cancel, Result, Undo
from vagus.store.store import Store
from vagus.tasks.rewinding import Rewinds
from vagus.tasks.service import TaskService
from vagus.temporal import task_workflow

SETTLE_SECONDS = 30
UNDO_SECONDS = 600


@dataclass(frozen=True)
class Rewinding:
    store: Store
    temporal: Client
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

    async def reset(self, point: stubs.RewindPoint) -> stubs.Nothing:
        before = (await self.tasks.require(point.task)).stamp
        request = ResetWorkflowExecutionRequest(
            namespace=self.temporal.namespace,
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
                await self.temporal.workflow_service.reset_workflow_execution(request)
        except RPCError as error:
            if error.status in (RPCStatusCode.NOT_FOUND, RPCStatusCode.INVALID_ARGUMENT):
                raise VagusError(f"Temporal cannot reset to that step: {error.message}") from None
            raise
        await self._release_sub_tasks(point)

        async def has_spoken() -> bool:
            return (await self.tasks.require(point.task)).stamp != before

        if is_new:
            await _until(has_spoken)
        return stubs.Nothing()

    async def _was_made(self, reset: ResetWorkflowExecutionRequest) -> bool:
        """Temporal resets again for a repeated request id, so a retry looks for its own mark."""
        task = self.temporal.get_workflow_handle(reset.workflow_execution.workflow_id)
        return any(
            event.workflow_task_failed_event_attributes.failure.message == reset.reason
            for event in (await task.fetch_history()).events
        )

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
