"""Showing and answering a task's request for approval."""

from dataclasses import dataclass

from vagus.core.base import one_line
from vagus.core.orders import Answer
from vagus.core.task import TaskView
from vagus.core.views import ApprovalInfo
from vagus.core.waits import ForApproval
from vagus.errors import ConflictError, NotFoundError
from vagus.store.store import Store
from vagus.tasks.service import TaskService


@dataclass(frozen=True)
class Approvals:
    store: Store
    tasks: TaskService

    async def describe(self, view: TaskView) -> ApprovalInfo:
        assert isinstance(view.wait, ForApproval)
        request = view.wait.request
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
        """Of several answers, only the first counts, and the others are told so."""
        tasks = self.store.tasks
        asking = await tasks.awaiting_approval(given.call) if given.call else []
        if not asking:
            if earlier := await tasks.answer_to(call=given.call):
                raise _too_late(earlier)
            raise NotFoundError(
                f"No approval {given.call} is open; it may have been answered already. "
                "`vagus approvals` lists the open ones."
            )
        view = asking[0].view
        first, is_ours = await tasks.first_answer(view, given)
        try:
            # A later answer passes the first on too, as its gateway may have been killed.
            await self.tasks.signal_task(view.scope.id, "approval", first)
        except Exception:
            if is_ours:
                await tasks.withdraw_answer(view, given.call)
            raise
        await tasks.close_approval(given.call, asking[0].stamp)
        if not is_ours and first.answer != given.answer:
            raise _too_late(first)


def _too_late(first: Answer) -> ConflictError:
    return ConflictError(f"Approval {first.call} has been answered already, with {first.answer}.")
