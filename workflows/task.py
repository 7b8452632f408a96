"""The mid layer: one order, planned into steps and worked through with tools."""

import asyncio

from temporalio import workflow
from temporalio.exceptions import ActivityError

from vagus.core import loop as loops
from vagus.core import steering, steps, stubs
from vagus.core.base import one_line
from vagus.core.loop import Wait
from vagus.core.stubs import In, Out, Stub
from vagus.core.task import Outcome, TaskState, child_of
from vagus.core.transcript import Cursor
from workflows import calling, display, tool_loop
from workflows.patience import Patience
from workflows.task_signals import TaskSignals

FAULT_RETRY_SECONDS = 60


def fresh_id() -> str:
    return workflow.uuid4().hex[:8]


@workflow.defn(name="Task")
class Task(TaskSignals):
    @workflow.init
    def __init__(self, state: TaskState) -> None:
        super().__init__(state)
        self._patience = Patience()

    @workflow.run
    async def run(self, state: TaskState) -> Outcome:
        living = asyncio.create_task(self._live())
        while not living.done():
            try:
                await asyncio.shield(living)
            except asyncio.CancelledError:
                # Temporal's own "request cancellation" ends a task as the signal does.
                self.cancel()
        if self.state.outcome is None:
            workflow.continue_as_new(self.state)
        return self.state.outcome

    async def _live(self) -> None:
        """Make one move at a time, until the task has ended or its history has grown."""
        await self._begin()
        while True:
            self.state = reported = steering.settle_turn(self.state, fresh_id())
            await self._reports.send(reported)
            if self.state is not reported or self._reports.claim_is_due:
                continue
            if reported.outcome or calling.has_grown():
                return
            try:
                await self._move()
            except ActivityError as error:
                text = f"Vagus met a fault: {calling.cause(error)}. It tries again each minute."
                fault = Wait(kind="mend", text=text, seconds=FAULT_RETRY_SECONDS)
                self.state = self.state.waiting(fault)

    async def _begin(self) -> None:
        task = self.state
        if task.loop.cursor.head is None:
            request = stubs.Begin(
                scope=task.scope, parent=task.parent, goal=task.goal, steps=task.given
            )
            begun = await calling.run_local(stubs.BEGIN, request)
            scope = task.scope.but(tainted_by=task.scope.tainted_by or begun.tainted_by)
            self.state = self.state.but(
                goal=one_line(task.goal),
                given=(),
                plan=begun.plan,
                loop=self.state.loop.but(cursor=Cursor(head=begun.head), scope=scope),
            )

    async def _move(self) -> None:
        task = self.state
        if task.cancelled:
            await self._end_cancelled()
        elif task.settings_changed:
            self.state = steering.take_settings(task, fresh_id())
        elif not task.limits_fresh:
            limits = await calling.run_local(stubs.LOAD_LIMITS, stubs.Nothing())
            self.state = self.state.but(limits=limits, limits_fresh=True)
        elif task.corrections:
            await self._take_correction()
        elif task.paused or task.help:
            await self._rest()
        elif task.wait:
            await self._sit_out(task.wait)
        elif task.after:
            await self._follow_earlier_task(task.after)
        elif task.decision:
            await self._obey()
        elif task.child:
            await self._follow_child()
        elif task.turn.holds or not task.accepted:
            self._patience = Patience()
            await self._work()
        else:
            await self._rest()

    async def _work(self) -> None:
        task = self.state
        if not task.accepted:
            await self._judge()
        elif task.plan is None:
            await self._plan()
        elif task.stage == "opening":
            await self._open_step()
        elif task.stage == "checking":
            await self._check()
        elif not task.loop.pending:
            summary = f"Think about step {display.current_step(task)}"
            position = self._position().but(progress=self._reports.progress)
            if thought := await self._ask(stubs.THINK, position, summary):
                self.state = steps.take_thought(self.state, thought)
        elif task.loop.pending[0].control:
            self.state = steps.take_control(task)
        else:
            await self._call()

    def _position(self) -> stubs.Position:
        task = self.state
        plan = task.plan.id if task.plan else None
        return stubs.Position(scope=task.scope, cursor=task.loop.cursor, plan=plan, step=task.step)

    def _is_halted(self) -> bool:
        return self.state.paused or self.state.cancelled

    async def _ask(self, stub: Stub[In, Out], request: In, summary: str) -> Out | None:
        return await calling.run_until(
            lambda: self._is_halted() or bool(self.state.corrections), stub, request, summary
        )

    async def _judge(self) -> None:
        summary = f"Weigh the order of {self.state.scope.requester.name}"
        if (judged := await self._ask(stubs.JUDGE, self._position(), summary)) is None:
            return
        if judged.wait:
            self.state = steps.block(self.state, judged.wait)
        elif judged.problem is not None:
            self.state = steps.end(self.state, Outcome(status="cancelled", text=judged.problem))
        else:
            self.state = self.state.but(accepted=True).waiting(None)

    async def _plan(self) -> None:
        planned = await self._ask(stubs.PLAN, self._position(), f"Plan: {self.state.goal}")
        if planned and planned.wait:
            self.state = steps.block(self.state, planned.wait)
        elif planned and planned.plan:
            self.state = steps.take_plan(self.state, planned.plan)

    async def _open_step(self) -> None:
        task = self.state
        # The next event completes this workflow task: a reset there opens the step again.
        next_event = workflow.info().get_current_history_length() + 1
        request = stubs.OpenStep(
            position=self._position(),
            attempt=task.attempt,
            errors=task.errors,
            reset_event=None if task.marked else next_event,
        )
        summary = f"Step {display.current_step(task)}"
        opening = await calling.start(stubs.OPEN_STEP, request, summary)
        self.state = steps.take_opening(self.state, opening)

    async def _call(self) -> None:
        gives_way = self.state.loop.pending[0].resumable
        end = await tool_loop.run_call(
            self.state.loop,
            lambda: self._is_halted() or (gives_way and self.state.turn.stood_by),
            self._reports.progress,
        )
        if end:
            self.state = steps.take_result(self.state, end)

    async def _check(self) -> None:
        judged = await self._ask(stubs.CHECK, self._position(), "Check the result")
        if judged and judged.wait:
            self.state = self.state.waiting(judged.wait)
        elif judged:
            self.state = steps.take_verdict(self.state, judged.problem)

    async def _obey(self) -> None:
        decision = self.state.decision
        assert decision
        if decision.decision != "REVISE_STEPS":
            self.state = steering.obey(self.state, fresh_id())
            return
        request = stubs.Revise(position=self._position(), steps=decision.steps)
        plan = await calling.run_local(stubs.REVISE, request)
        self.state = steps.take_plan(steering.guide(self.state), plan)

    async def _follow_child(self) -> None:
        child = self.state.child
        assert child
        if not child.started:
            await display.start_task(child_of(self.state, child))
            self.state = steering.child_started(self.state)
        elif ended := (await self._look_at(child.id)).ended:
            self.state = steering.child_ended(self.state, ended)
        else:
            await self._rest(self._patience.next_look(None), f"Waiting for: {child.goal}")

    async def _follow_earlier_task(self, earlier: str) -> None:
        looked = await self._look_at(earlier)
        if looked.ended:
            self.state = self.state.but(after=None)
        elif not looked.exists and self._patience.looks > 2:
            text = f"There is no task {earlier} to come after. `vagus tasks` lists the ids."
            self.state = steps.end(self.state, Outcome(status="failed", text=text))
        else:
            await self._rest(self._patience.next_look(None), f"Waiting for task {earlier}")

    async def _look_at(self, task: str) -> stubs.Looked:
        self._woken = False
        return await calling.run_local(stubs.LOOK_AT_TASK, stubs.Named(name=task))

    async def _sit_out(self, wait: Wait) -> None:
        self._woken = False
        if wait.kind == "event" and wait.target:
            nap = await calling.run_local(stubs.LOOK_FOR_EVENT, stubs.Named(name=wait.target))
            if nap.seconds is None:
                self.state = self.state.waiting(None)
            else:
                await self._rest(nap.seconds, wait.text)
            return
        if wait.kind == "body" and wait.target:
            body = await calling.run_local(stubs.IS_ONLINE, stubs.Named(name=wait.target))
            if body.online:
                self.state = self.state.waiting(None)
                return
        if await self._rest(self._patience.next_look(wait), wait.text):
            return
        if wait.kind in ("provider", "budget"):
            # Only a model is asked, which needs no turn: other tasks go on until it answers.
            await self._work()
        elif wait.kind == "mend":
            self.state = self.state.waiting(None)

    async def _rest(self, seconds: float | None = None, summary: str = "") -> bool:
        """Sleep until something changes. False if the time ran out first."""
        before = self._reports.reported
        if seconds is None:
            self._woken = False
        return await calling.wait(
            lambda: self.state is not before or self._woken or self._reports.claim_is_due,
            seconds,
            summary,
        )

    async def _end_cancelled(self) -> None:
        await self._close_call()
        if self.state.cancelled:
            self.state = steps.end(self.state, steering.CANCELLED)

    async def _take_correction(self) -> None:
        await self._close_call()
        if self.state.corrections:
            self.state = steering.corrected(self.state)

    async def _close_call(self) -> None:
        loop = self.state.loop
        if loop.pending and not loop.pending[0].control:
            end = await tool_loop.close_call(loop)
            stage = "working" if self.state.stage == "literal" else self.state.stage
            self.state = self.state.but(loop=loops.take_result(loop, end), stage=stage)
