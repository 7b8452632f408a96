"""What people, the agent and other tasks can do to a task, and how it answers for its turn."""

from vagus.core import loop as loops
from vagus.core import steps
from vagus.core.base import one_line
from vagus.core.orders import Answer, Decision, Remark, Retry
from vagus.core.stack import Claim
from vagus.core.task import Child, Hold, Outcome, TaskState, TaskView, Turn
from vagus.core.transcript import Note
from vagus.core.views import TaskStatus

CANCELLED = Outcome(status="cancelled", text="Cancelled.")


def take_answer(task: TaskState, answer: Answer) -> TaskState:
    loop = loops.take_answer(task.loop, answer)
    if loop is task.loop or answer.answer != "deny":
        return task.but(loop=loop)
    return steps.take_denial(task.but(loop=loop), task.loop.pending[0].summary)


def take_decision(task: TaskState, decision: Decision) -> TaskState:
    """A decision is ignored unless its request is open."""
    if task.help is None or decision.request not in (None, task.help.id):
        return task
    if task.help.for_owner:
        task = task.but(helps=0)
    elif decision.decision == "ADD_SUB_TASK" and task.depth >= task.limits.max_depth:
        why = f"Sub-tasks go no deeper than {task.limits.max_depth} (VAGUS_MAX_DEPTH)."
        return steps.ask_the_owner(task, why)
    return task.but(help=None, decision=decision).waiting(None)


def take_hold(task: TaskState, hold: Hold) -> TaskState:
    if task.help is None or task.help.id != hold.request or task.help.for_owner:
        return task
    return task.waiting(hold.wait)


def take_retry(task: TaskState, retry: Retry) -> TaskState:
    if task.wait and task.wait.kind == "budget" and task.wait.target == "task":
        scope = task.scope.but(allowances=task.scope.allowances + 1)
        if retry.budget:
            scope = scope.but(budget=retry.budget / scope.allowances)
        task = task.but(loop=task.loop.but(scope=scope))
    if task.help:
        return steps.afresh(task).but(helps=0, limits_fresh=False)
    if task.wait and task.wait.kind in ("mend", "budget", "provider"):
        return task.waiting(None).but(limits_fresh=False)
    return task


def take_settings(task: TaskState, fresh_id: str) -> TaskState:
    """Another model or limit may end its wait. Unlike a retry, this grants no allowance."""
    task = task.but(settings_changed=False, limits_fresh=False)
    if task.wait is None or not task.wait.may_end_with_settings:
        return task
    if task.help:
        # The agent has put this request aside, and takes up one with a new id.
        task = task.but(help=task.help.but(id=fresh_id))
    return task.waiting(None)


def take_reply(task: TaskState, reply: Remark) -> TaskState:
    wait = task.wait
    if wait is None or wait.kind != "question" or reply.question not in (None, wait.target):
        return task
    loop = loops.answer_call(task.loop, "replied", reply.text).but(wait=None)
    return _heeding(task.but(loop=loop), reply)


def take_correction(task: TaskState, correction: Remark) -> TaskState:
    if task.outcome:
        return task
    return _heeding(task.but(corrections=(*task.corrections, correction.text)), correction)


def _heeding(task: TaskState, remark: Remark) -> TaskState:
    """Words that a model passed on carry the outside text that it had read, and so end grants."""
    if remark.tainted_by is None:
        return task
    scope = task.scope.but(tainted_by=remark.tainted_by, trusted_goal=False, grants=())
    return task.but(loop=task.loop.but(scope=scope))


def corrected(task: TaskState) -> TaskState:
    """The model hears the first correction, and what it had decided before that is dropped."""
    if task.help:
        task = steps.afresh(task)
    note = Note(prompt="correction", detail=task.corrections[0])
    loop = loops.drop_pending(task.loop).but(wait=None)
    task = _tell(task.but(loop=loop, corrections=task.corrections[1:]), note)
    task = task.but(accepted=task.scope.requester.kind != "guest")
    if task.stage != "opening":
        return task.but(stage="working")
    # Only a first attempt runs a literal step as it stands.
    return task.but(attempt=max(task.attempt, 2))


def obey(task: TaskState, child_id: str) -> TaskState:
    """Carry out any decision but REVISE_STEPS, whose steps must first be stored."""
    decision = task.decision
    assert decision
    if decision.decision == "DISCARD_TASK":
        reason = one_line(decision.guidance or task.errors[-1], 1_000)
        return steps.end(task, Outcome(status="cancelled", text=f"Discarded: {reason}"))
    if decision.decision == "REJECT_REQUEST":
        return steps.afresh(guide(task))
    assert decision.goal
    replaces = decision.decision == "REPLACE_TASK"
    child = Child(id=child_id, goal=decision.goal, steps=decision.steps, replaces=replaces)
    return guide(task).but(child=child, decision=None)


def guide(task: TaskState) -> TaskState:
    guidance = task.decision.guidance if task.decision else ""
    return _tell(task, Note(prompt="guidance", detail=guidance)) if guidance else task


def child_started(task: TaskState) -> TaskState:
    assert task.child
    child = task.child.but(started=True, goal=one_line(task.child.goal), steps=())
    if not child.replaces:
        return task.but(child=child)
    text = f"Replaced by task {child.id}: {child.goal}"
    outcome = Outcome(status="cancelled", text=text, replaced_by=child.id)
    return steps.end(task.but(child=child), outcome)


def child_ended(task: TaskState, ended: TaskView) -> TaskState:
    assert task.child and ended.outcome
    if successor := ended.outcome.replaced_by:
        return task.but(child=task.child.but(id=successor))
    # What the sub-task read, and what it may have done, now weigh on this task too.
    scope = task.scope.but(
        tainted_by=ended.scope.tainted_by or task.scope.tainted_by,
        unknown_outcomes=tuple(
            dict.fromkeys(task.scope.unknown_outcomes + ended.scope.unknown_outcomes)
        ),
        allowances=ended.scope.allowances,
        budget=ended.scope.budget,
    )
    report = f"{task.child.goal} ({ended.outcome.status}): {ended.outcome.text}"
    note = Note(prompt="sub_task_ended", detail=report, sub_task=task.child.id)
    return steps.afresh(_tell(task.but(child=None, loop=task.loop.but(scope=scope)), note))


def after_reset(task: TaskState, epoch: int) -> TaskState:
    """A reset forgets the turn, and clears an earlier pause, cancel or unheard correction."""
    task = task.but(turn=Turn(), paused=False, cancelled=False, corrections=(), epoch=epoch)
    if task.help:
        task = task.but(help=task.help.but(id=steps.help_id(task)))
    if task.outcome != CANCELLED:
        return task
    stage = "working" if task.stage == "literal" else task.stage
    return task.but(outcome=None, stage=stage)


def grant(task: TaskState, request: str) -> TaskState:
    if request != task.turn.request:
        return task
    return task.but(turn=Turn(request=request, holds=True))


def stand_by(task: TaskState, request: str) -> TaskState:
    return task.but(turn=task.turn.but(stood_by=True)) if request == task.turn.request else task


def settle_turn(task: TaskState, fresh_request: str) -> TaskState:
    """Between calls: hand the turn back, or ask for it. Each request has an id of its own."""
    turn = task.turn
    if task.outcome or is_parked(task) or task.help or task.child:
        return task.but(turn=Turn()) if turn.request else task
    if turn.request is None or (turn.holds and turn.stood_by):
        return task.but(turn=Turn(request=fresh_request, stood_by=turn.stood_by))
    return task


def is_parked(task: TaskState) -> bool:
    return task.paused or task.wait is not None or task.after is not None or not task.accepted


def claim_of(task: TaskState) -> Claim:
    return Claim(
        task=task.id,
        stack=task.scope.stack,
        goal=one_line(task.goal, 80),
        request=task.turn.request,
        holds=task.turn.holds,
        parked=is_parked(task),
        child=task.child.id if task.child and task.outcome != CANCELLED else None,
        after=task.after,
        help=task.help.id if task.help else None,
        ended=task.outcome is not None,
    )


def view_of(task: TaskState) -> TaskView:
    status, doing = _standing(task)
    return TaskView(
        scope=task.scope,
        parent=task.parent,
        status=status,
        doing=doing,
        head=task.loop.cursor.head,
        plan=task.plan.id if task.plan else None,
        step=task.step,
        errors=task.errors if task.outcome else (),
        paused=task.paused,
        wait=task.wait,
        outcome=task.outcome,
    )


def is_mid_step(task: TaskState) -> bool:
    """Its next activity asks the model or makes a call."""
    is_held_up = task.help or task.decision or _standing(task)[0] != "active"
    return task.turn.holds and task.stage in ("working", "literal") and not is_held_up


def _standing(task: TaskState) -> tuple[TaskStatus, str]:
    if task.outcome:
        return task.outcome.status, ""
    if task.paused:
        return "paused", f"Paused. Go on with: vagus resume {task.id}"
    if task.wait:
        return "waiting", task.wait.text
    if task.after:
        return "waiting", f"Waiting for task {task.after} to end"
    if task.child:
        return "paused", f"Waiting for its sub-task {task.child.id}"
    if task.turn.stood_by and not task.turn.holds:
        return "paused", "Waiting for its turn"
    return "active", _work(task)


def _work(task: TaskState) -> str:
    if not task.accepted:
        return "Weighing the order"
    if task.help or task.decision:
        return f"Asking for help: {one_line(task.errors[-1])}"
    if task.plan is None:
        return "Planning"
    if task.stage == "checking":
        return "Checking the result"
    if task.stage == "opening":
        return f"Starting step {task.step + 1}"
    if task.loop.pending and not task.loop.pending[0].control:
        return task.loop.pending[0].summary
    return "Thinking" if task.attempt == 1 else f"Thinking (attempt {task.attempt})"


def _tell(task: TaskState, note: Note) -> TaskState:
    return task.but(loop=task.loop.but(cursor=task.loop.cursor.note(note)))
