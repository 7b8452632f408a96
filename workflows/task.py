"""The mid layer: one order, planned into steps and worked through with tools.

It only carries out what `next_action` names, and hands each result to a pure rule."""

import asyncio
from collections.abc import Sequence
from typing import assert_never

from temporalio import workflow
from temporalio.exceptions import ActivityError

from vagus.core import actions, delegation, scripts, status, steering, steps, stubs, workers
from vagus.core.actions import Action, Do, next_action
from vagus.core.loop import CallEnd, CallRef, Loop, Plan, Thought
from vagus.core.stack import Claim
from vagus.core.stubs import Out, Stub
from vagus.core.task import Delegating, Outcome, Queued, Starting, TaskState, Waiting, child_of
from vagus.core.views import TaskStatus
from vagus.core.waits import AfterFault
from vagus.temporal import STEP, TASK_STATUS, agent_workflow, task_workflow
from workflows import calling, display, loop
from workflows.task_waits import TaskWaits


@workflow.defn(name="Task")
class Task(TaskWaits):
    think = stubs.THINK

    @workflow.init
    def __init__(self, state: TaskState) -> None:
        super().__init__(state)
        self._labelled: str | None = None
        self._forget_reports()
        # This runs outside the workflow's context, after any signals that the reset applied again.
        workflow.register_random_seed_callback(self._on_reset)

    def _on_reset(self, seed: int) -> None:
        self.state = steering.after_reset(self.state, str(seed))
        self._forget_reports()

    def _forget_reports(self) -> None:
        self._reported: TaskState | None = None
        self._claim: Claim | None = None
        self._shown: object = None

    @workflow.run
    async def run(self, state: TaskState) -> Outcome:
        living = asyncio.create_task(self._live())
        while not living.done():
            try:
                await asyncio.shield(living)
            except asyncio.CancelledError:
                # Temporal's own "request cancellation" ends a task as the signal does.
                self.state = self.state.but(cancelled=steering.CANCELLED)
        if self.state.outcome is None:
            workflow.continue_as_new(self.state)
        return self.state.outcome

    async def _live(self) -> None:
        while (action := await self._next()) is not Do.FINISH and not calling.has_grown():
            try:
                await self._do(action)
            except ActivityError as error:
                self.state = self.state.waiting(AfterFault.of(calling.cause(error)))

    async def _next(self) -> Action:
        """Signals may come while it reports, so it settles until nothing is left to report."""
        while True:
            self.state = task = actions.settle(self.state, workflow.uuid4().hex[:8])
            action = next_action(task)
            workflow.set_current_details(display.task_details(task, self._labels))
            if isinstance(task.phase, Starting) or not self._must_report(action):
                return action
            await self._report()

    def _must_report(self, action: Action) -> bool:
        """Otherwise the state rides on the next activity, which costs less."""
        waits = isinstance(action, actions.Watch | actions.WatchWorkers | actions.SitOut)
        parks = waits or action in (Do.REST, Do.FINISH)
        return (
            (parks and self.state is not self._reported)
            or self._standing() != self._shown
            or self._is_new(status.claim_of(self.state))
        )

    def _standing(self) -> tuple[TaskStatus, Plan | None, int]:
        return status.view_of(self.state).status, self.state.plan, self.state.step.index

    def _is_new(self, claim: Claim) -> bool:
        # The agent knows of the turn that it gave.
        return claim.but(holds=False) != self._claim

    async def _report(self) -> None:
        """To the database, the Web UI and the agent. The agent is last, as it may repair its stack
        from the database. All is noted before the first await, in which a reset may clear it."""
        task, checkpoint = self.state, self._checkpoint(self.state)
        standing, claim = self._standing(), status.claim_of(task)
        is_news, has_new_claim = standing != self._shown, self._is_new(claim)
        self._reported, self._shown, self._claim = task, standing, claim.but(holds=False)

        plan = task.plan.id if task.plan else None
        unlabelled = None if plan == self._labelled else plan
        report = stubs.Report(checkpoint=checkpoint, labels_of=unlabelled)
        labels = (await calling.run_local(stubs.REPORT, report)).labels
        self._labelled, self._labels = plan, labels or self._labels
        if is_news:
            shown, step = standing[0], display.current_step(task, self._labels)
            workflow.upsert_search_attributes([TASK_STATUS.value_set(shown), STEP.value_set(step)])
        if has_new_claim:
            stamped = claim.but(stamp=checkpoint.stamp)
            await calling.signal(agent_workflow(task.scope.agent), "claim", stamped)

    async def _do(self, action: Action) -> None:
        task = self.state
        if not isinstance(task.phase, Waiting | Queued | Delegating):
            self._looks = 0
        match action:
            case actions.Begin(given):
                begin = stubs.Begin(
                    scope=task.scope, parent=task.parent, goal=task.goal, steps=given
                )
                begun = await calling.run_local(stubs.BEGIN, begin)
                self.state = steps.take_beginning(self.state, begun)
            case Do.LOAD_LIMITS:
                self.state = task.but(settings_changed=False)
                limits = await calling.run_local(stubs.LOAD_LIMITS, stubs.Nothing())
                self.state = steering.take_limits(self.state, limits)
            case Do.JUDGE:
                summary = f"Weigh the order of {task.scope.requester.name}"
                if judged := await self._ask(stubs.JUDGE, summary):
                    self.state = steps.take_judgement(self.state, judged)
            case Do.PLAN:
                if planned := await self._ask(stubs.PLAN, f"Plan: {task.goal}"):
                    self.state = steps.take_planning(self.state, planned)
            case Do.OPEN_STEP:
                summary = f"Step {display.current_step(task, self._labels)}"
                opening = await calling.start(stubs.OPEN_STEP, self.position(), summary)
                self.state = steps.take_opening(self.state, opening)
            case Do.TOOL_LOOP:
                await loop.run(self)
            case Do.CLOSE_CALLS:
                # So that no approval is taken for a call that is being closed.
                self.state = task.waiting(None)
                ends = await loop.close(self)
                self.state = steps.take_closing(self.state, ends)
            case Do.STEP_SCRIPT:
                step = scripts.step_from(task, self.position())
                if stepped := await calling.run_until(
                    lambda: self.is_interrupted(()), stubs.STEP_SCRIPT, step, "Run the script on"
                ):
                    self.state = scripts.take_step(self.state, stepped)
            case Do.STOP_SCRIPT:
                stop = scripts.stop_from(task, self.position())
                end = await calling.start(stubs.STOP_SCRIPT, stop, "Stop the script")
                self.state = scripts.take_stop(self.state, end)
            case Do.CHECK:
                if judged := await self._ask(stubs.CHECK, "Check the result"):
                    self.state = steps.take_verdict(self.state, judged)
            case actions.Revise(revised):
                request = stubs.Revise(**dict(self.position()), steps=revised)
                plan = await calling.run_local(stubs.REVISE, request)
                self.state = delegation.take_revision(self.state, plan)
            case actions.StartChild(child):
                is_new = await display.start_task(child_of(task, child))
                self.state = delegation.child_started(self.state, child, is_new)
            case actions.TellChild(child):
                self.state = task.but(phase=child.but(told_to_pause=task.paused))
                await calling.signal(
                    task_workflow(child.child), "pause" if task.paused else "resume"
                )
            case actions.StartWorkers(wait):
                new = await asyncio.gather(*map(display.start_task, workers.to_start(task, wait)))
                self.state = workers.take_start(self.state, all(new))
            case actions.TellWorkers(wait, steer):
                self.state = task.waiting(wait.but(told=steer))
                await self._steer_workers(wait.running, steer)
            case actions.WatchWorkers(wait):
                await self._watch_workers(wait)
            case actions.Watch(other):
                await self._watch(other)
            case actions.SitOut(wait):
                await self._sit_out(wait)
            case Do.REST | Do.FINISH:
                await calling.wait(lambda: self.state is not task, None, "")
            case _:
                assert_never(action)

    async def _ask(self, stub: Stub[stubs.Position, Out], summary: str) -> Out | None:
        return await calling.run_until(
            lambda: self.is_interrupted(()), stub, self.position(), summary
        )

    # What the tool loop asks of its owner.

    @property
    def loop(self) -> Loop:
        return self.state.loop

    @property
    def subject(self) -> str:
        return f"Think about step {display.current_step(self.state, self._labels)}"

    def position(self) -> stubs.Position:
        task = self.state
        return stubs.Position(
            checkpoint=self._checkpoint(task),
            scope=task.scope,
            cursor=task.loop.cursor,
            plan=task.plan.id if task.plan else None,
            step=task.step.index,
        )

    def is_interrupted(self, calls: Sequence[CallRef]) -> bool:
        task = self.state
        gives_way = all(call.resumable for call in calls) and task.turn.stood_by
        return bool(task.paused or task.cancelled or (gives_way if calls else task.corrections))

    def take_thought(self, thought: Thought) -> None:
        self._looks = self._looks if thought.wait else 0
        self.state = steps.take_thought(self.state, thought)

    def take_results(self, ends: Sequence[CallEnd]) -> None:
        self._looks = self._looks if any(end.wait for end in ends) else 0
        self.state = steps.take_results(self.state, ends)

    async def goes_on(self) -> bool:
        return await self._next() is Do.TOOL_LOOP and not calling.has_grown()
