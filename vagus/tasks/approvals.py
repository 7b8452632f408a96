"""Showing and answering a task's request for approval."""

from dataclasses import dataclass

from vagus.core.base import JsonObject, one_line
from vagus.core.loop import Approved
from vagus.core.orders import Answer, LiteralCall
from vagus.core.scope import Scope
from vagus.core.task import TaskView
from vagus.core.transcript import call_place
from vagus.core.views import ApprovalInfo, AskedCall
from vagus.core.waits import ApprovalRequest, ForApproval
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.routines.drafting import as_shown
from vagus.store.store import Store
from vagus.tasks.leave import Leave
from vagus.tasks.service import TaskService


@dataclass(frozen=True)
class Approvals:
    store: Store
    tasks: TaskService

    @property
    def leave(self) -> Leave:
        return Leave(self.store, self.tasks)

    async def describe(self, view: TaskView) -> ApprovalInfo:
        assert isinstance(view.wait, ForApproval)
        request = view.wait.request
        return ApprovalInfo(
            **dict((await self._shown(view.scope, request)).but(reason=request.why)),
            id=request.call,
            task=view.scope.id,
            like=request.like,
            goal=one_line(await self.store.tasks.goal(view.scope.id)),
            starts=request.starts,
            scripted=view.script is not None,
            worker_for=view.scope.family if view.scope.is_worker else None,
            for_site=request.is_for_site,
            also=tuple([await self._shown(view.scope, later) for later in request.also]),
        )

    async def _shown(self, scope: Scope, request: ApprovalRequest) -> AskedCall:
        body = await self.store.bodies.get(request.body) if request.body else None
        arguments = await self._arguments(request)
        return AskedCall(
            tool=request.tool,
            arguments=await as_shown(self.store, scope, request.of_call, request.tool, arguments),
            device=body.display_name if body else request.body or "Vagus",
            reason=request.reason,
        )

    async def _arguments(self, request: ApprovalRequest) -> JsonObject:
        if not request.is_step:
            return (await self.store.transcripts.call(request.of_call))[0].arguments
        plan, at = call_place(request.call)
        step = (await self.store.transcripts.plan(plan))[at]
        assert isinstance(step, LiteralCall)
        return step.arguments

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
        assert isinstance(view.wait, ForApproval)
        given = _with_start(given, view.wait.request)
        first, is_ours = await tasks.first_answer(view, given)
        try:
            # A later answer passes the first on too, as its gateway may have been killed.
            await self.tasks.signal_task(view.scope.id, "approval", first)
        except Exception:
            if is_ours:
                await tasks.withdraw_answer(view, given.call)
            raise
        await tasks.close_approval(given.call, asking[0].stamp)
        if view.scope.is_worker and first.answer != "deny":
            # Ahead of the worker, or the owner would next be asked what this has settled.
            kept = Approved(request=view.wait.request, answer=first.answer, starting=first.starting)
            await self.leave.keep(view.scope, kept)
        if not is_ours and first.answer != given.answer:
            raise _too_late(first)


def _with_start(given: Answer, request: ApprovalRequest) -> Answer:
    if given.starting is None:
        return given
    if given.answer != "always":
        raise VagusError("A command's start goes only with the answer always.")
    if not request.starts:
        raise VagusError(
            "No rule can name the start of this call. It must be one plain command, with no "
            "; & | < > $ or the like. Allow it once, or always as it is."
        )
    if (start := given.starting.strip()) not in request.starts:
        raise VagusError(f"The command does not start so. Give one of: {', '.join(request.starts)}")
    return given.but(starting=start)


def _too_late(first: Answer) -> ConflictError:
    return ConflictError(f"Approval {first.call} has been answered already, with {first.answer}.")
