"""A task's signals and its query. Handlers never await: they only record."""

from collections.abc import Callable, Sequence
from typing import Any

from temporalio import workflow

from vagus.core import steering
from vagus.core.base import ValueT
from vagus.core.orders import Answer, Decision, Remark, Retry
from vagus.core.task import Hold, TaskState
from vagus.errors import VagusError
from workflows import payloads
from workflows.task_reports import Reports


class TaskSignals:
    def __init__(self, state: TaskState) -> None:
        self.state = state
        self._reports = Reports(state)
        self._woken = False
        # This runs outside the workflow's context, after any signals that the reset applied again.
        workflow.register_random_seed_callback(self._on_reset)

    def _on_reset(self, seed: int) -> None:
        self.state = steering.after_reset(self.state, seed)
        self._reports.start_over()

    def _apply(
        self,
        rule: Callable[[TaskState, ValueT], TaskState],
        kind: type[ValueT],
        signal: str,
        payload: Sequence[Any],
    ) -> None:
        try:
            self.state = rule(self.state, payloads.read(kind, signal, payload))
        except VagusError as error:
            refusals = payloads.refused(self.state.refused_signals, error)
            self.state = self.state.but(refused_signals=refusals)

    @workflow.signal(description="Interrupt the task and its sub-tasks. No input")
    def pause(self, *_: Any) -> None:
        self.state = self.state.but(paused=True)

    @workflow.signal(description="Go on after a pause. No input")
    def resume(self, *_: Any) -> None:
        self.state = self.state.but(paused=False)

    @workflow.signal(description="End the task and its sub-tasks. No input")
    def cancel(self, *_: Any) -> None:
        self.state = self.state.but(cancelled=True)

    @workflow.signal(description='Have a waiting task try again. No input, or {"budget": 10}')
    def retry(self, *payload: Any) -> None:
        self._apply(steering.take_retry, Retry, "retry", payload)

    @workflow.signal(description='Answer a help request: {"decision", "steps", "goal", "guidance"}')
    def decision(self, *payload: Any) -> None:
        self._apply(steering.take_decision, Decision, "decision", payload)

    @workflow.signal(description='Answer an approval: {"call", "answer": "allow" or "deny"}')
    def approval(self, *payload: Any) -> None:
        self._apply(steering.take_answer, Answer, "approval", payload)

    @workflow.signal(description='Reply to the task\'s question: "The blue one"')
    def reply(self, *payload: Any) -> None:
        self._apply(steering.take_reply, Remark, "reply", payload)

    @workflow.signal(description='Correct the task as it runs: "No, the other folder"')
    def correct(self, *payload: Any) -> None:
        self._apply(steering.take_correction, Remark, "correct", payload)

    @workflow.signal(description="Sent by the agent: a help request has to wait")
    def hold(self, *payload: Any) -> None:
        self._apply(steering.take_hold, Hold, "hold", payload)

    @workflow.signal(description="Sent by the agent: take the turn")
    def turn(self, *payload: Any) -> None:
        self.state = steering.grant(self.state, "".join(map(str, payload)))

    @workflow.signal(description="Sent by the agent: the turn is another task's")
    def stand_by(self, *payload: Any) -> None:
        self.state = steering.stand_by(self.state, "".join(map(str, payload)))

    @workflow.signal(description="Sent by the agent: say where you stand")
    def roll_call(self, *_: Any) -> None:
        self._reports.repeat_claim()

    @workflow.signal(description="Look again at what the task waits for. No input")
    def wake(self, *_: Any) -> None:
        self._woken = True

    @workflow.signal(description="Sent by the brain: a model or a limit was saved")
    def settings_changed(self, *_: Any) -> None:
        self.state = self.state.but(settings_changed=True)

    @workflow.query(name="state", description="The goal, the steps and what the task waits for")
    def describe(self) -> dict[str, Any]:
        task, view = self.state, steering.view_of(self.state)
        approval = task.wait.approval if task.wait else None
        return {
            "id": task.id,
            "goal": task.goal,
            "status": view.status,
            "doing": view.doing,
            "stack": task.scope.stack,
            "parent": task.parent,
            "sub_task": task.child.id if task.child else None,
            "requester": task.scope.requester.name,
            "steps": task.plan.labels if task.plan else (),
            "step": task.step + 1,
            "attempt": task.attempt,
            "errors": task.errors,
            "help": task.help.id if task.help else None,
            "approval": approval.model_dump() if approval else None,
            "result": task.outcome.text if task.outcome else None,
            "refused_signals": task.refused_signals,
        }
