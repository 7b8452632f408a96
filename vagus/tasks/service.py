"""Giving orders and steering tasks from outside Temporal."""

import asyncio
import secrets
from dataclasses import dataclass

from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from vagus.core import steering
from vagus.core.base import Value, parse
from vagus.core.orders import DEFAULT_AGENT, Order, Remark
from vagus.core.task import task_for
from vagus.core.views import NEEDS_OWNER, Accepted, StepInfo, StepStatus, TaskInfo
from vagus.errors import ConflictError, NotFoundError
from vagus.mind.agents import Agents
from vagus.store.store import Store
from vagus.tasks.store import StoredTask
from vagus.temporal import signal_agent, task_workflow

START_SECONDS = 20


@dataclass(frozen=True)
class TaskService:
    store: Store
    temporal: Client
    agents: Agents

    async def give_order(self, order: Order) -> Accepted:
        """Once this returns, Temporal has the order on disk."""
        task = order.id or secrets.token_hex(4)
        if await self.store.tasks.get(task):
            return Accepted(id=task, repeated=True)
        if order.after:
            await self.require(order.after)
        agent = order.agent or await self.agents.agent_at(order.body)
        if agent != DEFAULT_AGENT:
            await self.agents.require(agent)
            order = order.but(stack=order.stack or await self.agents.usual_stack(agent))
        await signal_agent(self.temporal, agent, "order", order.but(id=task))
        # Listed at once, even while no worker is there to start it.
        view = steering.view_of(task_for(order, task, agent)).but(doing="Starting")
        await self.store.tasks.add(order.text, view.but(order=order.but(id=task)))
        return Accepted(id=task, repeated=False)

    async def require(self, task: str) -> StoredTask:
        stored = await self.store.tasks.get(task)
        if stored is None:
            raise NotFoundError(f"There is no task {task}. `vagus tasks` lists the ids.")
        return stored

    async def try_signal(self, task: str, signal: str, *payload: Value) -> bool:
        """False if the task's workflow is not running."""
        try:
            await self.temporal.get_workflow_handle(task_workflow(task)).signal(
                signal, args=payload
            )
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return False
        return True

    async def signal_task(self, task: str, signal: str, *payload: Value) -> None:
        """Waits a little for a task whose order was only just accepted."""
        for _ in range(START_SECONDS * 5):
            if await self.try_signal(task, signal, *payload):
                return
            stored = await self.require(task)
            if stored.view.outcome or stored.stamp:
                raise ConflictError(
                    f"Task {task} has already ended. "
                    f"To run it again: vagus rewind {task} --to-step 1"
                )
            await asyncio.sleep(0.2)
        raise ConflictError(
            f"Task {task} has not started. Is a worker running? Try `vagus doctor`."
        )

    async def wake_those_awaiting(self, body: str) -> None:
        for task in await self.store.tasks.awaiting_body(body):
            await self.try_signal(task, "wake")

    async def reply(self, task: str, text: str, source: str | None = None) -> None:
        """Reply to the question of a task, or of its sub-task."""
        await self.require(task)
        for member in await self.lineage(task):
            if (wait := member.view.wait) and wait.kind == "question":
                remark = parse(
                    Remark,
                    {"text": text, "question": wait.target, "tainted_by": source},
                    "The reply",
                )
                return await self.signal_task(member.view.scope.id, "reply", remark)
        raise ConflictError(
            f"Task {task} has asked nothing. To correct it: vagus correct {task} TEXT"
        )

    async def correct(self, task: str, text: str, source: str | None = None) -> None:
        remark = parse(Remark, {"text": text, "tainted_by": source}, "The correction")
        await self.signal_task(task, "correct", remark)
        for member in (await self.lineage(task))[1:]:
            await self.try_signal(member.view.scope.id, "correct", remark)

    async def lineage(self, task: str) -> list[StoredTask]:
        """The task, then all its sub-tasks."""
        members: dict[str, StoredTask] = {}
        for stored in await self.store.tasks.family_of(task):
            if stored.view.scope.id == task or stored.view.parent in members:
                members[stored.view.scope.id] = stored
        return list(members.values())


def describe(stored: StoredTask) -> TaskInfo:
    view, scope = stored.view, stored.view.scope
    waits_for = view.wait.kind if view.wait and view.status == "waiting" else None
    current: StepStatus = view.outcome.status if view.outcome else "active"
    return TaskInfo(
        id=scope.id,
        goal=stored.goal,
        status=view.status,
        agent=scope.agent,
        stack=scope.stack,
        parent=view.parent,
        requester=scope.requester.name,
        steps=[
            StepInfo(
                text=text,
                status="done" if at < view.step else current if at == view.step else "pending",
            )
            for at, text in enumerate(stored.steps)
        ],
        result=view.outcome.text if view.outcome else None,
        doing=view.doing,
        waits_for=waits_for or ("task" if view.status == "waiting" else None),
        needs_owner=waits_for in NEEDS_OWNER,
        replaced_by=view.outcome.replaced_by if view.outcome else None,
        created=stored.created,
        updated=stored.updated,
    )
