"""Showing and answering a task's request for approval."""

from vagus.brain import Brain
from vagus.core.orders import Answer
from vagus.core.task import TaskView
from vagus.core.views import ApprovalInfo
from vagus.errors import NotFoundError
from vagus.tasks.service import signal_task


async def describe(brain: Brain, view: TaskView) -> ApprovalInfo:
    assert view.wait and view.wait.approval
    request = view.wait.approval
    call, _ = await brain.store.transcripts.call(request.call)
    body = await brain.store.bodies.get(request.body) if request.body else None
    return ApprovalInfo(
        id=request.call,
        task=view.scope.id,
        tool=request.tool,
        arguments=call.arguments,
        device=body.display_name if body else request.body or "Vagus",
        reason=request.reason,
        like=request.like,
    )


async def answer(brain: Brain, given: Answer) -> None:
    asking = await brain.store.tasks.awaiting_approval(given.call) if given.call else []
    if not asking:
        raise NotFoundError(
            f"No approval {given.call} is open; it may have been answered already. "
            "`vagus approvals` lists the open ones."
        )
    await signal_task(brain, asking[0].view.scope.id, "approval", given)
    await brain.store.tasks.close_approval(given.call, asking[0].stamp)
