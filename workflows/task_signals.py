"""A task's signals and its query."""

from typing import Any

from temporalio import workflow

from vagus.core import status, steering
from vagus.core.task import TaskState
from vagus.core.waits import ForApproval
from workflows.stateful import Stateful


class TaskSignals(Stateful[TaskState]):
    def __init__(self, state: TaskState) -> None:
        super().__init__(state, steering.hear)
        self._woken = False
        self._labels: tuple[str, ...] = ()
        """Of the plan's steps. They are only shown, and too many to carry in the state."""

    @workflow.signal(description="Interrupt the task and its sub-tasks. No input")
    def pause(self, *_: Any) -> None:
        self._hear("pause")

    @workflow.signal(description="Go on after a pause. No input")
    def resume(self, *_: Any) -> None:
        self._hear("resume")

    @workflow.signal(description="End the task and its sub-tasks. No input")
    def cancel(self, *_: Any) -> None:
        self._hear("cancel")

    @workflow.signal(description='Have a waiting task try again. No input, or {"budget": 10}')
    def retry(self, *payload: Any) -> None:
        self._hear("retry", payload)

    @workflow.signal(description='Answer a help request: {"decision", "steps", "goal", "guidance"}')
    def decision(self, *payload: Any) -> None:
        self._hear("decision", payload)

    @workflow.signal(description='Answer an approval: {"call", "answer": "allow" or "deny"}')
    def approval(self, *payload: Any) -> None:
        self._hear("approval", payload)

    @workflow.signal(description='Reply to the task\'s question: "The blue one"')
    def reply(self, *payload: Any) -> None:
        self._hear("reply", payload)

    @workflow.signal(description='Correct the task as it runs: "No, the other folder"')
    def correct(self, *payload: Any) -> None:
        self._hear("correct", payload)

    @workflow.signal(description="Sent by the agent: a help request has to wait")
    def hold(self, *payload: Any) -> None:
        self._hear("hold", payload)

    @workflow.signal(description="Sent by the agent: take the turn")
    def turn(self, *payload: Any) -> None:
        self._hear("turn", payload)

    @workflow.signal(description="Sent by the agent: the turn is another task's")
    def stand_by(self, *payload: Any) -> None:
        self._hear("stand_by", payload)

    @workflow.signal(description="Sent to a worker by its parent, which has been retried")
    def renew(self, *payload: Any) -> None:
        self._hear("renew", payload)

    @workflow.signal(description="Sent by an undo: what no longer stands")
    def taken_back(self, *payload: Any) -> None:
        self._hear("taken_back", payload)

    @workflow.signal(description="Look again at what the task waits for. No input")
    def wake(self, *_: Any) -> None:
        self._woken = True

    @workflow.signal(description="Sent by the brain: a model or a limit was saved")
    def settings_changed(self, *_: Any) -> None:
        self._hear("settings_changed")

    @workflow.query(name="state", description="The goal, the steps and what the task waits for")
    def describe(self) -> dict[str, Any]:
        task, view = self.state, status.view_of(self.state)
        return {
            "id": task.id,
            "goal": task.goal,
            "status": view.status,
            "doing": view.doing,
            "stack": task.scope.stack,
            "parent": task.parent,
            "sub_task": status.claim_of(task).child,
            "requester": task.scope.requester.name,
            "steps": self._labels,
            "step": task.step.index + 1,
            "attempt": task.step.attempt,
            "errors": task.step.errors,
            "help": view.help,
            "approval": task.wait.request if isinstance(task.wait, ForApproval) else None,
            "result": task.outcome.text if task.outcome else None,
            "refused_signals": task.refused_signals,
        }
