"""Begins a task: stores it, and opens its transcript with the order."""

from dataclasses import dataclass

from activities.earlier_runs import EarlierRuns, earlier_runs
from activities.inheriting import Inherited, Inheriting
from activities.model.context import TASK_MEMORIES, ContextBuilder, taint_of
from activities.model.conventions import Shown
from vagus.core import stubs
from vagus.core.expectations import Promise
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
        scope, transcripts = begin.scope, self.store.transcripts
        if scope.is_worker:
            goal = (await transcripts.goals(scope.shares[-1].call))[scope.shares[-1].place]
            begin = begin.but(goal=goal, steps=(goal,))
        view = TaskView(scope=scope, parent=begin.parent, status="active", doing="Starting")
        await self.store.tasks.add(begin.goal, view)
        is_order = scope.id == scope.family and scope.requester.kind == "owner"
        if is_order and (scope.body or scope.folder) and not scope.trigger:
            await self.store.bodies.mark_used(scope.given_at)
        context, _ = await self.builder.gather(scope)
        shown, runs, before = Shown(), EarlierRuns(), Inherited()
        needs_model = not begin.steps or any(isinstance(step, str) for step in begin.steps)
        if needs_model:
            context = await self.builder.recollect(scope, context, begin.goal, TASK_MEMORIES)
            shown = await self.builder.new_conventions(scope, None)
        if begin.parent is None:
            await self.agents.interrupt_reflection(scope.agent)
            before = await Inheriting(self.store, self.builder, scope).gather(begin.goal)
            runs = await earlier_runs(self.builder, scope, needs_model)
        text = self.builder.render("mid/order", context) + runs.text
        text += f"\n\n{self.builder.note(scope, 'earlier_begins')}" if before.turns else ""
        text += f"\n\n{self.builder.note(scope, 'worker')}" if scope.is_worker else ""
        order = Told(text=text, role="order")
        rows = await self.builder.write(scope, Cursor(), order, *shown.told, *before.turns)
        # A worker's goal is a step that its parent has planned.
        promise = Promise() if scope.is_worker else None
        plan = await transcripts.save_plan(scope.id, begin.steps, promise) if begin.steps else None
        return stubs.Begun(
            head=rows[-1].id,
            plan=plan,
            tainted_by=taint_of(context)
            or before.tainted_by
            or runs.tainted_by
            or shown.tainted_by,
            has_private=before.has_private or runs.has_private,
            unknown_outcomes=before.unknown_outcomes,
            mends=runs.mends,
        )
