"""Giving orders and steering tasks from outside Temporal."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from vagus.core import status
from vagus.core.agent import AgentState
from vagus.core.base import Value, parse
from vagus.core.orders import DEFAULT_AGENT, LAST_TASK, Order, Remark, Retry
from vagus.core.scope import scope_of
from vagus.core.task import TaskView, task_for
from vagus.core.views import Accepted, StepInfo, StepStatus, TaskInfo
from vagus.core.waits import ForReply, ForWorkers, Steer
from vagus.errors import ConflictError, NotFoundError
from vagus.mind.agents import Agents
from vagus.recovery.service import Recovery
from vagus.store.store import Store
from vagus.tasks.store import StoredTask
from vagus.temporal import rewind_workflow, task_workflow, try_signal

START_SECONDS = 20
SIGNAL_SECONDS = 5


@dataclass(frozen=True)
class TaskService:
    store: Store
    recovery: Recovery
    agents: Agents

    async def give_order(self, order: Order) -> Accepted:
        """Storing it is accepting it: if this raises, the order never runs."""
        task = order.id or secrets.token_hex(4)
        if await self.store.tasks.get(task):
            return Accepted(id=task, repeated=True)
        if order.after:
            await self.require(order.after)
        if order.continues:
            order = await self._as_follow_up(order, order.continues)
        agent = order.agent or await self.agents.agent_at(order.body)
        if agent != DEFAULT_AGENT:
            await self.agents.require(agent)
            order = order.but(stack=order.stack or await self.agents.usual_stack(agent))
        order = order.but(id=task)
        view = status.view_of(task_for(order, task, agent)).but(order=order)
        if not await self.store.tasks.add(order.text, view):
            return Accepted(id=task, repeated=True)
        # Without the signal it only starts later, when the agent finds it in the database.
        with suppress(Exception):
            async with asyncio.timeout(SIGNAL_SECONDS):
                await self.recovery.signal(AgentState(name=agent), "order", order)
        return Accepted(id=task, repeated=False)

    async def _as_follow_up(self, order: Order, task: str) -> Order:
        """It takes the earlier order's agent, and its folder if that is on the same body. A folder
        is open for writing, so outside text may neither have named it nor ask for it."""
        asker = scope_of(order, task, order.agent or DEFAULT_AGENT)
        if (stored := await self.store.tasks.get(task)) is None and task == LAST_TASK:
            if (latest := await self.store.past.latest_task(asker)) is None:
                raise NotFoundError("No task has ended yet, so there is none to continue.")
            stored = latest.tasks[0]
        earlier = stored.view.scope if stored else None
        if earlier is None or (
            asker.requester.kind != "owner" and earlier.requester != asker.requester
        ):
            raise NotFoundError(
                f"There is no task {task} to continue. `vagus tasks` lists the ids."
            )
        if earlier.handed:
            raise ConflictError(f"Task {task} only ran a chat's approved calls. Give a new order.")
        if earlier.requester != asker.requester or order.agent not in (None, earlier.agent):
            raise ConflictError(
                f"Task {task} was done by {earlier.agent} for {earlier.requester.name}, "
                "and only they can continue it. Give a new order."
            )
        for member in await self.store.tasks.family_of(earlier.id):
            if not member.view.outcome:
                id = member.view.scope.id
                raise ConflictError(
                    f"Task {id} has not ended, so it cannot be continued. "
                    f"To add to it: vagus correct {id} TEXT"
                )
        is_trusted = not (asker.tainted_by or earlier.confined)
        keeps_folder = is_trusted and earlier.given_at == asker.given_at
        folder = order.folder or (earlier.folder if keeps_folder else None)
        return order.but(continues=earlier.family, agent=earlier.agent, folder=folder)

    async def require(self, task: str) -> StoredTask:
        stored = await self.store.tasks.get(task)
        if stored is None:
            raise NotFoundError(f"There is no task {task}. `vagus tasks` lists the ids.")
        return stored

    async def try_signal(self, task: str, signal: str, *payload: Value) -> bool:
        """False if the task's workflow is not running."""
        workflow, temporal = task_workflow(task), self.recovery.temporal
        if await try_signal(temporal, workflow, signal, *payload):
            return True
        stored = await self.store.tasks.get(task)
        if stored is None or stored.view.outcome:
            return False
        await self.recovery.take_up(workflow)
        return await try_signal(temporal, workflow, signal, *payload)

    async def signal_task(self, task: str, signal: str, *payload: Value) -> None:
        """Waits a little for a task whose order was only just accepted."""
        # A rewind starts its task afresh, which would forget these, and must not meet it running.
        temporal, rewind = self.recovery.temporal, rewind_workflow(task)
        if signal in get_args(Steer) and await try_signal(temporal, rewind, signal):
            if signal != "resume":
                await self.try_signal(task, signal)
            return
        for _ in range(START_SECONDS * 5):
            if await self.try_signal(task, signal, *payload):
                return
            if (await self.require(task)).view.outcome:
                raise ConflictError(
                    f"Task {task} has already ended. "
                    f"To run it again: vagus rewind {task} --to-step 1"
                )
            await asyncio.sleep(0.2)
        raise ConflictError(
            f"Task {task} has not started. Is a worker running? Try `vagus doctor`."
        )

    async def retry(self, task: str, how: Retry) -> None:
        """That of a worker goes to the task that speaks for it, so that all go on."""
        view = (await self.require(task)).view
        if not (view.outcome or (view.wait and view.wait.retry(view.scope, Retry()))):
            raise ConflictError(f"Task {task} has nothing to retry. {view.doing}")
        while parent := await self._held_up_by(view):
            view = parent
        await self.signal_task(view.scope.id, "retry", how)

    async def _held_up_by(self, view: TaskView) -> TaskView | None:
        """A worker's parent, which takes a moment to notice."""
        if not (view.scope.is_worker and view.parent and view.wait and view.wait.root.needs_owner):
            return None
        for _ in range(SIGNAL_SECONDS * 5):
            parent = (await self.require(view.parent)).view
            wait = parent.wait
            if not (isinstance(wait, ForWorkers) and view.scope.id in wait.running):
                break
            if wait.held:
                return parent
            await asyncio.sleep(0.2)
        return None

    async def wake_those_awaiting(self, body: str) -> None:
        for task in await self.store.tasks.awaiting_body(body):
            await self.try_signal(task, "wake")

    async def reply(self, task: str, text: str, tainted_by: str | None = None) -> None:
        """Reply to the question of a task, or of its sub-task."""
        await self.require(task)
        for member in await self.lineage(task):
            if isinstance(wait := member.view.wait, ForReply):
                remark = parse(
                    Remark,
                    {"text": text, "question": wait.call, "tainted_by": tainted_by},
                    "The reply",
                )
                return await self.signal_task(member.view.scope.id, "reply", remark)
        raise ConflictError(
            f"Task {task} has asked nothing. To correct it: vagus correct {task} TEXT"
        )

    async def correct(self, task: str, text: str, tainted_by: str | None = None) -> None:
        remark = parse(Remark, {"text": text, "tainted_by": tainted_by}, "The correction")
        await self.signal_task(task, "correct", remark)
        for member in (await self.lineage(task))[1:]:
            # Workers are stopped by it instead, or each of them would carry it out.
            if not member.view.scope.is_worker:
                await self.try_signal(member.view.scope.id, "correct", remark)

    async def lineage(self, task: str) -> list[StoredTask]:
        """The task, then all its sub-tasks."""
        members: dict[str, StoredTask] = {}
        for stored in await self.store.tasks.family_of(task):
            if stored.view.scope.id == task or stored.view.parent in members:
                members[stored.view.scope.id] = stored
        return list(members.values())

    async def with_successors(self, task: str) -> list[StoredTask]:
        """As `lineage`, with whatever has replaced the task. Empty if there is no such task."""
        members: dict[str, StoredTask] = {}
        successors = {task}
        for stored in await self.store.tasks.family_of(task):
            view = stored.view
            follows = view.parent in members or view.replaces in members
            # Tasks of format 1 are linked only by the outcome of the one that was replaced.
            if follows or view.scope.id in successors or view.scope.family == task:
                members[view.scope.id] = stored
                successors.add((view.outcome and view.outcome.replaced_by) or task)
        return list(members.values())


def describe(stored: StoredTask) -> TaskInfo:
    view, scope = stored.view, stored.view.scope
    waits_for = view.wait.root.kind if view.wait and view.status == "waiting" else None
    current: StepStatus = view.outcome.status if view.outcome else "active"
    return TaskInfo(
        id=scope.id,
        goal=stored.goal,
        status=view.status,
        agent=scope.agent,
        stack=scope.stack,
        parent=view.parent,
        is_worker=scope.is_worker,
        continues=scope.continues,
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
        needs_owner=view.needs_owner,
        replaced_by=view.outcome.replaced_by if view.outcome else None,
        created=stored.created,
        updated=stored.updated,
    )
