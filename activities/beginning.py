"""Begins a task: stores it, and opens its transcript with the order."""

from dataclasses import dataclass

from activities.model.context import TASK_MEMORIES, ContextBuilder, taint_of
from vagus.core import stubs
from vagus.core.chat import ANSWER_STEP
from vagus.core.task import TaskView
from vagus.core.transcript import Cursor, Told
from vagus.mind.agents import Agents
from vagus.store.store import Store


@dataclass(frozen=True)
class Beginning:
    store: Store
    agents: Agents
    builder: ContextBuilder

    async def begin(self, begin: stubs.Begin) -> stubs.Begun:
        scope = begin.scope
        view = TaskView(scope=scope, parent=begin.parent, status="active", doing="Starting")
        await self.store.tasks.add(begin.goal, view)
        is_order = scope.id == scope.family and scope.requester.kind == "owner"
        if is_order and (scope.body or scope.folder) and not scope.trigger:
            await self.store.bodies.mark_used(scope.given_at)
        context, _ = await self.builder.gather(scope)
        if not begin.steps or any(isinstance(step, str) for step in begin.steps):
            context = await self.builder.recollect(scope, context, begin.goal, TASK_MEMORIES)
        if begin.parent is None:
            await self.agents.interrupt_reflection(scope.agent)
        text = self.builder.render("mid/order", context)
        if ANSWER_STEP in begin.steps:
            words = await self.store.conversations.message(scope.message or "")
            text += f"\n\n{self.builder.note(scope, 'their_message', words.text)}" if words else ""
        order = Told(text=text, role="order")
        (row,) = await self.builder.write(scope, Cursor(), order)
        transcripts = self.store.transcripts
        plan = await transcripts.save_plan(scope.id, begin.steps) if begin.steps else None
        return stubs.Begun(head=row.id, plan=plan, tainted_by=taint_of(context))
