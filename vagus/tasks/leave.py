"""What an approval allows beyond its own call, and the other workers that this lets go on."""

from dataclasses import dataclass

from vagus.core.loop import Approved
from vagus.core.scope import Scope
from vagus.core.waits import ApprovalRequest, ForApproval, SharedLeave
from vagus.store.store import Store
from vagus.tasks.rules import any_of
from vagus.tasks.service import TaskService


@dataclass(frozen=True)
class Leave:
    store: Store
    tasks: TaskService

    async def keep(self, scope: Scope, approved: Approved) -> None:
        """A repeat changes nothing."""
        asked = approved.request
        if approved.answer == "always":
            like = asked.starts.get(approved.starting or "", asked.like)
            tool = any_of(asked.tool) if asked.is_for_site else asked.tool
            await self.store.rules.add(tool, like)
        if approved.answer == "task" and scope.shared_grants and not asked.is_for_site:
            await self.store.grants.add_for_workers(scope.shared_grants, asked.tool)
        for each in (asked, *asked.also):
            if each.body:
                await self.store.grants.add(scope.job, each.body, each.grants)
        if scope.is_worker:
            await self._release_others(scope)

    async def with_shared(self, scope: Scope) -> Scope:
        """With what was allowed to the order's other workers."""
        if not scope.shared_grants:
            return scope
        shared = await self.store.grants.of_workers(scope.shared_grants)
        return scope.but(grants=scope.grants + shared)

    async def open_to_others(self, scope: Scope, request: ApprovalRequest) -> ApprovalRequest:
        """A call that asks in spite of such leave, as for a secret, waits for its own answer."""
        if not scope.shared_grants:
            return request
        opened = request.but(shared=SharedLeave(id=scope.shared_grants, job=scope.job))
        return request if await self.may_cover(opened) else opened

    async def may_cover(self, request: ApprovalRequest) -> bool:
        """Whether it is worth making the call again, which then decides."""
        if (shared := request.shared) is None:
            return False
        grants, rules = self.store.grants, await self.store.rules.for_tool(request.tool)
        opened = await grants.at(shared.job, request.body) if request.body else ()
        return (
            request.tool in await grants.of_workers(shared.id)
            or not rules.isdisjoint((request.like, *request.starts.values()))
            or (bool(request.grants) and set(request.grants) <= set(opened))
        )

    async def _release_others(self, scope: Scope) -> None:
        for task in await self.store.tasks.open_in(scope.family):
            id, wait = task.view.scope.id, task.view.wait
            if id == scope.id or not isinstance(wait, ForApproval):
                continue
            if await self.may_cover(wait.request):
                await self.tasks.try_signal(id, "wake")
                await self.store.tasks.close_approval(wait.request.call, task.stamp)
