"""Showing and answering a task's request for approval."""

from dataclasses import dataclass

from vagus.core.base import one_line
from vagus.core.orders import Answer
from vagus.core.task import TaskView
from vagus.core.views import ApprovalInfo
from vagus.errors import NotFoundError
from vagus.store.store import Store
from vagus.tasks.service import TaskService


@dataclass(frozen=True)
class Approvals:
    store: Store
    tasks: TaskService

    async def describe(self, view: TaskView) -> ApprovalInfo:
        assert view.wait and view.wait.approval
        request = view.wait.approval
        call, _ = await self.store.transcripts.call(request.call)
        body = await self.store.bodies.get(request.body) if request.body else None
        return ApprovalInfo(
            id=request.call,
            task=view.scope.id,
            tool=request.tool,
            arguments=call.arguments,
            device=body.display_name if body else request.body or "Vagus",
            reason=request.reason,
            like=request.like,
            goal=one_line(await self.store.tasks.goal(view.scope.id)),
        )

    async def answer(self, given: Answer) -> None:
        asking = await self.store.tasks.awaiting_approval(given.call) if given.call else []
        if not asking:
            raise NotFoundError(
                f"No approval {given.call} is open; it may have been answered already. "
                "`vagus approvals` lists the open ones."
            )
        await self.tasks.signal_task(asking[0].view.scope.id, "approval", given)
        await self.store.tasks.close_approval(given.call, asking[0].stamp)
