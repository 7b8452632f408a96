"""What people and the agent can do to a task: its signals, and a reset."""

from typing import NamedTuple

from vagus.core import loop as loops
from vagus.core import renewal, scripts, signals, steps
from vagus.core.base import digest
from vagus.core.limits import Limits
from vagus.core.orders import Answer, Decision, Remark, Retry
from vagus.core.task import (
    AskingForHelp,
    Delegating,
    Ended,
    Hold,
    Obeying,
    Outcome,
    TaskState,
    Turn,
    Working,
)
from vagus.core.transcript import Note
from vagus.core.waits import ForApproval, ForReply
from vagus.errors import VagusError

CANCELLED = "Cancelled."


def hear(task: TaskState, signal: str, payload: signals.Payload) -> TaskState:
    try:
        return _hear(task, signal, payload)
    except VagusError as error:
        return task.but(refused_signals=signals.refused(task.refused_signals, error))


def _hear(task: TaskState, signal: str, payload: signals.Payload) -> TaskState:
    match signal:
        case "pause" | "resume":
            return task.but(paused=signal == "pause")
        case "cancel":
            return task.but(cancelled=CANCELLED)
        case "settings_changed":
            return task.but(settings_changed=True)
        case "turn" | "stand_by":
            return task.but(turn=_answered(task.turn, signal, signals.text(payload)))
        case "retry":
            return _take_retry(task, signals.read(Retry, signal, payload))
        case "renew":
            return renewal.take_renewal(task, signals.read(renewal.Renewal, signal, payload))
        case "taken_back":
            return _take_undoing(task, signals.read(Remark, signal, payload).text)
        case "decision":
            return _take_decision(task, signals.read(Decision, signal, payload))
        case "hold":
            return _take_hold(task, signals.read(Hold, signal, payload))
        case "approval":
            return _take_answer(task, signals.read(Answer, signal, payload))
        case "reply":
            return _take_reply(task, signals.read(Remark, signal, payload))
        case "correct":
            correction = signals.read(Remark, signal, payload)
            return _heeding(task.but(corrections=(*task.corrections, correction.text)), correction)
    return task


def _answered(turn: Turn, signal: str, request: str) -> Turn:
    if request != turn.request:
        ahead = turn.ahead if turn.ahead and turn.ahead.request == request else None
        return turn.but(ahead=_answered(ahead or Turn(request=request), signal, request))
    if signal == "turn":
        return Turn(request=request, holds=True)
    return turn.but(stood_by=True)


def _take_answer(task: TaskState, answer: Answer) -> TaskState:
    """An answer applies only to its own request, and only while that is open."""
    if not isinstance(task.wait, ForApproval) or task.wait.request.call != answer.call:
        return task
    request, loop = task.wait.request, task.loop
    if answer.answer == "deny" and loop.caller:
        return scripts.take_denial(task, answer.reason)
    if answer.answer == "deny":
        call = loop.pending[0]
        error = f"{call.summary}: denied by the owner. {answer.reason}".strip()
        loop = loops.answer_call(loop, "denied", answer.reason, "failed").but(last_error=error)
        # The model's later calls may count on the one that was denied.
        loop = loops.count(loops.drop_pending(loop), call.digest)
        if task.scope.handed and isinstance(task.at, Working) and task.at.literal:
            # The chat's model hears of it.
            text = f"Denied. {answer.reason}".strip()
            denied = Outcome(status="cancelled", text=text, call=call.id)
            return steps.end(task.but(loop=loop), denied)
        return steps.within_limits(task.but(loop=loop, phase=Working()), call.summary)
    return task.but(loop=loops.approve(loop, request, answer), phase=task.at)


def _take_decision(task: TaskState, decision: Decision) -> TaskState:
    if (request := task.help) is None or decision.request not in (None, request.id):
        return task
    if request.for_owner:
        task = task.but(tally=task.tally.but(helps=0))
    elif decision.decision == "ADD_SUB_TASK" and task.depth >= task.limits.max_depth:
        why = f"Sub-tasks go no deeper than {task.limits.max_depth} (VAGUS_MAX_DEPTH)."
        return steps.ask_the_owner(task, request, why)
    return task.but(phase=Obeying(decision=decision.but(request=request.id)))


def _take_hold(task: TaskState, hold: Hold) -> TaskState:
    if task.help is None or task.help.id != hold.request or task.help.for_owner:
        return task
    return task.waiting(hold.wait)


def _take_retry(task: TaskState, retry: Retry) -> TaskState:
    scope = task.wait.retry(task.scope, retry) if task.wait else None
    if scope and task.workers:
        return renewal.retried(task.with_scope(scope))
    if task.help:
        task = steps.afresh(task).but(tally=task.tally.but(helps=0))
    elif scope is None:
        return task
    return task.with_scope(scope or task.scope).but(phase=task.at, settings_changed=True)


def _take_reply(task: TaskState, reply: Remark) -> TaskState:
    if not isinstance(task.wait, ForReply) or reply.question not in (None, task.wait.call):
        return task
    loop = loops.answer_call(task.loop, "replied", reply.text)
    return _heeding(task.but(loop=loop, phase=task.at), reply)


def _take_undoing(task: TaskState, text: str) -> TaskState:
    """It is a correction, but no reason to stop the workers."""
    if (wait := task.workers) is None:
        return task.but(corrections=(*task.corrections, text))
    return task.waiting(wait.but(taken_back=(*wait.taken_back, text)))


def _heeding(task: TaskState, remark: Remark) -> TaskState:
    """Words that a model passed on carry the outside text that it had read, and so end grants."""
    if remark.tainted_by is None:
        return task
    scope = task.scope.but(tainted_by=remark.tainted_by, has_private=True, trusted_goal=False)
    return task.with_scope(scope.without_grants())


def take_limits(task: TaskState, limits: Limits) -> TaskState:
    """Another model or limit may end its wait. Unlike a retry, this grants no allowance."""
    task = task.but(limits=limits)
    if task.wait is None or not task.wait.ends_with_settings:
        return task
    if request := task.help:
        # The agent has put this request aside, and takes up one with a new id.
        return task.but(phase=AskingForHelp(request=request.but(id=digest(request.id)[:10])))
    return task.waiting(None)


class Hindsight(NamedTuple):
    """What a rewound task is told of the future that it has left."""

    notes: tuple[Note, ...]
    tainted_by: str | None


def rewound(task: TaskState, epoch: str, correction: str, hindsight: Hindsight) -> TaskState:
    """From its state at a step's opening, which may hold an earlier rewind's notes."""
    cursor = task.loop.cursor
    kept = (note for note in cursor.notes if note.prompt not in ("taken_back", "still_stands"))
    scope = task.scope.but(tainted_by=task.scope.tainted_by or hindsight.tainted_by)
    scope = scope.but(has_private=scope.has_private or hindsight.tainted_by is not None)
    return after_reset(task, epoch).but(
        loop=task.loop.but(scope=scope, cursor=cursor.but(notes=(*kept, *hindsight.notes))),
        corrections=(correction,) if correction else (),
        paused=True,
        settings_changed=True,
    )


def after_reset(task: TaskState, epoch: str) -> TaskState:
    """A reset forgets the turn, and clears an earlier pause, cancel or unheard correction."""
    task = task.but(turn=Turn(), paused=False, cancelled=None, corrections=(), epoch=epoch)
    task = task.but(loop=task.loop.but(approved_ahead=()))
    if isinstance(task.phase, Ended) and task.phase.interrupted:
        task = task.but(phase=task.phase.interrupted)
    if isinstance(task.phase, Delegating):
        return task.but(phase=task.phase.but(told_to_pause=None))
    if task.workers:
        return task.waiting(task.workers.but(told=None))
    if request := task.help:
        asking = AskingForHelp(request=request.but(id=steps.help_id(task)))
        return task.but(phase=asking).waiting(task.wait)
    return task
