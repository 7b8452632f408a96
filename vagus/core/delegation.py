"""Carrying out a decision, and following the sub-task or the earlier task that is waited for."""

from vagus.core import loop as loops
from vagus.core import steps
from vagus.core.base import digest, one_line
from vagus.core.loop import Plan
from vagus.core.orders import Decision
from vagus.core.task import Delegating, Obeying, Outcome, Planning, TaskState, TaskView
from vagus.core.transcript import Note


def obey(task: TaskState, decision: Decision) -> TaskState:
    """Any decision but REVISE_STEPS, whose steps must first be stored."""
    if decision.decision == "DISCARD_TASK":
        reason = one_line(decision.guidance or task.step.errors[-1], 1_000)
        return steps.end(task, Outcome(status="cancelled", text=f"Discarded: {reason}"))
    if decision.decision == "REJECT_REQUEST":
        return steps.afresh(_guide(task, decision))
    assert decision.goal
    child = Delegating(
        # A run that starts from an earlier state then makes no second one.
        child=digest(task.id, decision.request)[:8],
        goal=decision.goal,
        steps=decision.steps,
        replaces=decision.decision == "REPLACE_TASK",
    )
    return _guide(task, decision).but(phase=child)


def take_revision(task: TaskState, plan: Plan) -> TaskState:
    assert isinstance(task.phase, Obeying)
    return steps.take_plan(_guide(task, task.phase.decision), plan)


def _guide(task: TaskState, decision: Decision) -> TaskState:
    if not decision.guidance:
        return task
    return task.but(loop=loops.tell(task.loop, Note(prompt="guidance", detail=decision.guidance)))


def child_started(task: TaskState, child: Delegating, is_new: bool) -> TaskState:
    goal = one_line(child.goal)
    if child.replaces:
        text = f"Replaced by task {child.child}: {goal}"
        return steps.end(task, Outcome(status="cancelled", text=text, replaced_by=child.child))
    # After a reset, the sub-task may be running already, and paused.
    told = False if is_new else None
    return task.but(phase=child.but(started=True, goal=goal, steps=(), told_to_pause=told))


def other_ended(task: TaskState, ended: TaskView) -> TaskState:
    """`ended` is its sub-task, or the task that it is queued after."""
    assert ended.outcome
    if not isinstance(child := task.phase, Delegating):
        return task.but(phase=Planning())
    if successor := ended.outcome.replaced_by:
        return task.but(phase=child.but(child=successor))
    # What the sub-task read, and what it may have done, now weigh on this task too.
    unknown = dict.fromkeys(task.scope.unknown_outcomes + ended.scope.unknown_outcomes)
    # A task that was confined meanwhile has lost the budget that its sub-task went on with.
    spender = task.scope if task.scope.confined and not ended.scope.confined else ended.scope
    scope = task.scope.but(
        tainted_by=ended.scope.tainted_by or task.scope.tainted_by,
        has_private=ended.scope.has_private or task.scope.has_private,
        unknown_outcomes=tuple(unknown),
        allowances=spender.allowances,
        budget=spender.budget,
        workers_started=ended.scope.workers_started,
    )
    scope = scope.confine() if ended.scope.confined else scope
    report = f"{child.goal} ({ended.outcome.status}): {ended.outcome.text}"
    note = Note(prompt="sub_task_ended", detail=report, sub_task=child.child)
    return steps.afresh(task.but(loop=loops.tell(task.loop.but(scope=scope), note)))
