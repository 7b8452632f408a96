"""What a task does next. `settle` makes the moves that need nothing outside it, and
`next_action` names the one that does."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import assert_never

from vagus.core import delegation, scripts, steps, workers
from vagus.core import loop as loops
from vagus.core.orders import Steps
from vagus.core.task import (
    AskingForHelp,
    Checking,
    Delegating,
    Ended,
    Judging,
    Obeying,
    Opening,
    Outcome,
    Phase,
    Planning,
    Queued,
    Starting,
    TaskState,
    Turn,
    Waiting,
    Working,
)
from vagus.core.transcript import Note
from vagus.core.waits import ForWorkers, Steer, Wait


class Do(Enum):
    LOAD_LIMITS = auto()
    JUDGE = auto()
    PLAN = auto()
    OPEN_STEP = auto()
    TOOL_LOOP = auto()
    CLOSE_CALLS = auto()
    STEP_SCRIPT = auto()
    STOP_SCRIPT = auto()
    CHECK = auto()
    REST = auto()
    FINISH = auto()


@dataclass(frozen=True)
class Begin:
    steps: Steps


@dataclass(frozen=True)
class Revise:
    steps: Steps


@dataclass(frozen=True)
class StartChild:
    child: Delegating


@dataclass(frozen=True)
class TellChild:
    """Whether it is to be paused, as its task is."""

    child: Delegating


@dataclass(frozen=True)
class StartWorkers:
    wait: ForWorkers


@dataclass(frozen=True)
class TellWorkers:
    wait: ForWorkers
    steer: Steer


@dataclass(frozen=True)
class WatchWorkers:
    wait: ForWorkers


@dataclass(frozen=True)
class Watch:
    task: str


@dataclass(frozen=True)
class SitOut:
    wait: Wait


WithWorkers = StartWorkers | TellWorkers | WatchWorkers
Action = Do | Begin | Revise | StartChild | TellChild | WithWorkers | Watch | SitOut


def next_action(task: TaskState) -> Action:
    """Of a task that has settled."""
    phase = task.phase
    if isinstance(phase, Starting | Ended) or (isinstance(phase, Delegating) and not phase.started):
        return _in(phase, task)
    if task.workers and (action := _with_workers(task, task.workers)):
        return action
    if task.cancelled or _must_hear_correction(task):
        return Do.STOP_SCRIPT if scripts.is_between_calls(task) else Do.CLOSE_CALLS
    if task.settings_changed:
        return Do.LOAD_LIMITS
    if isinstance(phase, Delegating) and phase.told_to_pause != task.paused:
        return TellChild(phase)
    if task.paused or task.help or (_needs_turn(phase) and not task.turn.holds):
        return Do.REST
    return _in(phase, task)


def _with_workers(task: TaskState, wait: ForWorkers) -> WithWorkers | None:
    """They end before it does, so that it knows all that they did."""
    steer = workers.steer_for(task)
    if wait.starting:
        return StartWorkers(wait)
    if wait.told != steer:
        return TellWorkers(wait, steer)
    return WatchWorkers(wait) if steer == "cancel" or wait.unreached else None


def _in(phase: Phase, task: TaskState) -> Action:
    match phase:
        case Starting():
            return Begin(phase.steps)
        case Queued():
            return Watch(phase.after)
        case Judging():
            return Do.JUDGE
        case Planning():
            return Do.PLAN
        case Opening():
            return Do.OPEN_STEP
        case Working() if scripts.is_between_calls(task):
            return Do.STOP_SCRIPT if scripts.is_denied(task) else Do.STEP_SCRIPT
        case Working():
            return Do.TOOL_LOOP
        case Checking():
            return Do.CHECK
        case AskingForHelp():
            return Do.REST
        case Obeying():
            return Revise(phase.decision.steps)
        case Delegating():
            return Watch(phase.child) if phase.started else StartChild(phase)
        case Waiting(wait=ForWorkers() as wait):
            return WatchWorkers(wait)
        case Waiting():
            return _in(phase.then, task) if phase.due else SitOut(phase.wait)
        case Ended():
            return Do.FINISH
    assert_never(phase)


def settle(task: TaskState, fresh_request: str) -> TaskState:
    """Between actions. It also hands the turn back, or asks for it under a new id."""
    while (moved := _move(task)) is not task:
        task = moved
    turn = task.turn
    if task.paused or not _needs_turn(task.phase):
        return task.but(turn=Turn()) if turn.request else task
    if turn.request is None or (turn.holds and turn.stood_by):
        if turn.ahead and turn.ahead.request == fresh_request:
            return task.but(turn=turn.ahead)
        return task.but(turn=Turn(request=fresh_request, stood_by=turn.stood_by))
    return task


def _needs_turn(phase: Phase) -> bool:
    return isinstance(phase, Planning | Opening | Working | Checking | Obeying)


def _move(task: TaskState) -> TaskState:
    phase, loop = task.phase, task.loop
    may_have_sent = loop.caller is not None or any(not call.control for call in loop.pending)
    if task.cancelled and not isinstance(phase, Starting | Ended):
        return task if may_have_sent else _cancel(task, task.cancelled)
    if _must_hear_correction(task):
        return task if may_have_sent else _correct(task)
    if task.paused:
        return task
    match phase:
        case Planning() if task.plan:
            return task.but(phase=Opening())
        case Working() if task.loop.pending and task.loop.pending[0].control:
            return steps.take_control(task, phase)
        case Obeying() if phase.decision.decision != "REVISE_STEPS":
            return delegation.obey(task, phase.decision)
    return task


def _cancel(task: TaskState, why: str) -> TaskState:
    ended = Ended(outcome=Outcome(status="cancelled", text=why), interrupted=task.at)
    return task.but(loop=loops.drop_pending(task.loop), phase=ended)


def _must_hear_correction(task: TaskState) -> bool:
    """In the other phases it keeps until the model works again."""
    if task.outcome:
        # It came with the last result, and whoever sent it was told that it is accepted.
        goes_on = task.outcome.status == "done" or bool(task.scope.handed)
        return bool(task.corrections) and goes_on and not task.cancelled
    hearing = Judging | Planning | Opening | Working | Checking | AskingForHelp
    return bool(task.corrections) and isinstance(task.at, hearing)


def _correct(task: TaskState) -> TaskState:
    """The model hears the first correction, and what it had decided before that is dropped."""
    if task.scope.handed:
        return _hand_back(task)
    note = Note(prompt="correction", detail=task.corrections[0])
    task = steps.afresh(task) if task.help else task
    task = task.but(
        loop=loops.tell(loops.drop_pending(task.loop), note), corrections=task.corrections[1:]
    )
    is_guests = task.scope.requester.kind == "guest"
    if isinstance(task.at, Working | Checking | Ended) and not is_guests:
        return task.but(phase=Working())
    # Only a first attempt runs a literal step as it stands.
    step = task.step.but(attempt=max(task.step.attempt, 2))
    return task.but(phase=Judging() if is_guests else task.at, step=step)


def _hand_back(task: TaskState) -> TaskState:
    """The chat's model hears of the correction, as it knows what the calls were for."""
    notes = (Note(prompt="correction", detail=text) for text in task.corrections)
    loop = loops.drop_pending(task.loop)
    task = task.but(loop=loop.but(cursor=loop.cursor.note(*notes)), corrections=())
    text, call = "Stopped by a correction.", task.scope.handed[0]
    return steps.end(task, task.outcome or Outcome(status="cancelled", text=text, call=call))
