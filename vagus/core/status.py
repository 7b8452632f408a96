"""What others are told of a task. No phrase here decides what a workflow does."""

from typing import assert_never

from vagus.core import loop as loops
from vagus.core import workers
from vagus.core.base import one_line
from vagus.core.stack import Claim
from vagus.core.task import (
    AskingForHelp,
    Checking,
    Delegating,
    Ended,
    Judging,
    Obeying,
    Opening,
    Phase,
    Planning,
    Queued,
    Starting,
    TaskState,
    TaskView,
    Waiting,
    Working,
)
from vagus.core.views import TaskStatus


def claim_of(task: TaskState) -> Claim:
    phase = task.phase.then if isinstance(task.phase, Starting) else task.phase
    successor = task.outcome.replaced_by if task.outcome else None
    scope, wait, delegation = task.scope, task.wait, workers.delegation(task)
    needs_owner = wait is not None and (wait.root.needs_owner or workers.is_asking(wait))
    # Between two workers it keeps its place, or a task below would get the turn.
    is_waiting = isinstance(phase, Waiting | Queued | Judging) and not task.workers
    return Claim(
        task=task.id,
        stack=scope.stack,
        goal=one_line(task.goal, 80),
        request=task.turn.request,
        holds=task.turn.holds,
        parked=task.paused or is_waiting,
        child=phase.child if isinstance(phase, Delegating) else successor,
        delegation=delegation,
        workers=task.workers.running if task.workers else (),
        works_for=scope.shares[-1].call if scope.is_worker else None,
        team=scope.family if delegation or scope.is_worker else None,
        stuck=scope.is_worker and needs_owner and not task.paused,
        after=phase.after if isinstance(phase, Queued) else None,
        help=task.help,
        ended=task.outcome is not None,
    )


def view_of(task: TaskState) -> TaskView:
    status, doing = _standing(task, task.phase)
    return TaskView(
        scope=task.scope,
        parent=task.parent,
        replaces=task.replaces,
        status=status,
        doing=doing,
        head=task.loop.model_head,
        script=task.loop.cursor.head if task.loop.caller else None,
        plan=task.plan.id if task.plan else None,
        step=task.step.index,
        errors=task.step.errors if task.outcome else (),
        paused=task.paused,
        epoch=task.epoch,
        help=task.help.id if task.help else None,
        wait=task.wait,
        outcome=task.outcome,
    )


def _standing(task: TaskState, phase: Phase) -> tuple[TaskStatus, str]:
    if task.paused and not task.outcome:
        return "paused", f"Paused. Go on with: vagus resume {task.id}"
    if task.turn.stood_by and not task.turn.holds:
        return "paused", "Waiting for its turn"
    match phase:
        case Starting():
            return _standing(task, phase.then)[0], "Starting"
        case Queued():
            return "waiting", f"Waiting for task {phase.after} to end"
        case Judging():
            return "active", "Weighing the order"
        case Planning():
            return "active", "Planning"
        case Opening():
            return "active", f"Starting step {task.step.index + 1}"
        case Working():
            return "active", _work(task)
        case Checking():
            return "active", "Checking the result"
        case AskingForHelp() | Obeying():
            return "active", f"Asking for help: {one_line(task.step.errors[-1])}"
        case Delegating():
            return "paused", f"Waiting for its sub-task {phase.child}"
        case Waiting():
            return "waiting", phase.wait.text
        case Ended():
            return phase.outcome.status, ""
    assert_never(phase)


def _work(task: TaskState) -> str:
    calls = loops.next_calls(task.loop)
    now = calls[0].summary if calls else ""
    now += f" and {len(calls) - 1} more" if calls[1:] else ""
    if caller := task.loop.caller:
        return f"Running a script, at call {caller.calls + 1:,}" + (f": {now}" if now else "")
    attempt = task.step.attempt
    return now or ("Thinking" if attempt == 1 else f"Thinking (attempt {attempt})")
