"""Format 1 stored no checkpoints, so a state is rebuilt from the payloads in its history.

Each result and signal goes through today's rules. Each activity's request then says where the run
really stood, which corrects wherever those differ from the rules of its day.
"""

from vagus.core import actions, delegation, steering, steps, stubs
from vagus.core import chat as chats
from vagus.core import loop as loops
from vagus.core.chat import Answering, ChatState
from vagus.core.limits import Limits
from vagus.core.loop import CallEnd, Loop, Plan, Thought
from vagus.core.task import (
    AskingForHelp,
    Checking,
    Delegating,
    HelpRequest,
    Judging,
    Obeying,
    Opening,
    Planning,
    Queued,
    Starting,
    TaskState,
    TaskView,
    Turn,
    Working,
)
from vagus.recovery import migrations
from vagus.recovery.history import Event, History
from vagus.recovery.migrations import Json
from vagus.store.migrations import format2

_CALL_ENDS = ("call_tool", "try_read", "close_call", "hand_over")
_WORK = ("judge_order", "plan", "open_step", "think", "call_tool", "check_result")


def task(history: History, until: int | None = None) -> TaskState:
    """With `until`, as it stood when it next opened a step after that event."""
    state = migrations.state(TaskState, history.input)
    is_busy, finished = False, None
    for event in history.events:
        match event.kind:
            case "signal" | "cancel":
                state = event.heard_by(state, steering.hear)
            case "reset":
                state = steering.after_reset(state, event.name)
            case "scheduled":
                is_busy, state = True, _at_request(state, event)
                if until and event.id > until and event.name == "open_step":
                    break
            case "finished":
                # Signals that came before the workflow next ran were read first.
                finished = event
            case "ran" if finished:
                is_busy, state, finished = False, _after_result(state, finished), None
            case "local":
                state = _after_result(state, event)
            case _:
                state = _after_command(state, event)
        if event.kind in ("ran", "local") and not is_busy:
            state = actions.settle(state, "").but(turn=state.turn)
    return _after_result(state, finished) if finished else state


def _at_request(task: TaskState, event: Event) -> TaskState:
    if event.name not in _WORK:
        return task
    at = event.data.get("position", event.data)
    # It began no work while any of these stood.
    task = task.but(loop=_loop_at(task.loop, at), paused=False, cancelled=None, corrections=())
    if "step" in at:
        task = task.but(step=task.step.but(index=at["step"]))
    match event.name:
        case "judge_order":
            return task.but(phase=Judging())
        case "plan":
            return task.but(phase=Planning())
        case "open_step":
            step = task.step.but(
                attempt=event.data["attempt"],
                errors=tuple(event.data["errors"]),
                opened=event.data["reset_event"] is None,
            )
            return task.but(phase=Opening(), step=step)
        case "check_result":
            return task.but(phase=task.at)
    return task.but(phase=task.at if isinstance(task.at, Working) else Working())


def _loop_at(loop: Loop, at: Json) -> Loop:
    call = at.get("call")
    later = [dict(each) for each in loop.pending if call and _place(each.id) > _place(call["id"])]
    return Loop.model_validate(
        dict(loop)
        | {
            "scope": format2.renamed(at["scope"]),
            "cursor": at["cursor"],
            "pending": [*format2.calls([call]), *later] if call else (),
            "approved": at.get("approved"),
        }
    )


def _place(call: str) -> int:
    return int(call.rpartition("-")[2])


def _after_result(task: TaskState, event: Event) -> TaskState:
    if (data := event.data) is None:
        return task
    match event.name, task.at:
        case "begin_task", Starting():
            begun = format2.renamed(data) | {"plan": format2.plan(data["plan"])}
            return steps.take_beginning(task, stubs.Begun.model_validate(begun))
        case "load_limits", _:
            return task.but(limits=Limits.model_validate(data))
        case "judge_order", _:
            return steps.take_judgement(task, stubs.Judged.model_validate(_waiting(data)))
        case "plan", _:
            planned = _waiting(data) | {"plan": format2.plan(data["plan"])}
            return steps.take_planning(task, stubs.Planned.model_validate(planned))
        case "revise_plan", Obeying():
            return delegation.take_revision(task, Plan.model_validate(format2.plan(data)))
        case "revise_plan", _:
            return steps.take_plan(task, Plan.model_validate(format2.plan(data)))
        case "open_step", _:
            return steps.take_opening(task, _thought(data))
        case "think", _:
            return steps.take_thought(task, _thought(data))
        case "check_result", Checking():
            return steps.take_verdict(task, stubs.Judged.model_validate(_waiting(data)))
        case "look_at_task", Queued() | Delegating() if data["ended"]:
            return delegation.other_ended(
                task, TaskView.model_validate(format2.view(data["ended"]))
            )
        case "is_online", _ if data["online"]:
            return task.waiting(None)
    if ends := _ends(task.loop, event):
        return (steps.take_closing if event.name == "close_call" else steps.take_results)(
            task, ends
        )
    return task


def _after_command(task: TaskState, event: Event) -> TaskState:
    """Ids that it drew or made are known from what it sent."""
    match event.kind, event.name, task.phase:
        case "sent", "claim", _:
            request, holds = event.data["request"], event.data["holds"]
            is_same = request == task.turn.request
            return task if is_same else task.but(turn=Turn(request=request, holds=holds))
        case "sent", "help", _:
            request = HelpRequest.model_validate(format2.help_request(event.data))
            wait = task.wait if task.help else None
            task = task.but(phase=AskingForHelp(request=request))
            if request.for_owner and not wait:
                wait = request.left_to_owner("Its agent can help it no further.")
            return task.waiting(wait)
        case "sent", "pause" | "resume", Delegating() as child:
            return task.but(phase=child.but(told_to_pause=event.name == "pause"))
        case "child_asked", workflow, Delegating() as child:
            return task.but(phase=child.but(child=workflow.removeprefix("task-")))
        case "child_started" | "child_refused", _, Delegating() as child:
            return delegation.child_started(task, child, event.kind == "child_started")
    return task


def chat(history: History) -> ChatState:
    """Messages that have been answered stay in its inbox: the database knows which they are."""
    state = migrations.state(ChatState, history.input)
    for event in history.events:
        work = state.answering
        if event.kind == "signal":
            state = event.heard_by(state, chats.hear)
        elif event.name == "open_turn" and (turn := event.data["turn"]):
            work = Answering.model_validate(turn | {"loop": format2.loop(turn["loop"])})
        elif work and event.kind == "scheduled" and event.name in ("converse", *_CALL_ENDS):
            work = work.but(loop=_loop_at(work.loop, event.data))
        elif work and event.name == "converse" and event.data and event.data["calls"]:
            work = work.but(loop=loops.take_thought(work.loop, _thought(event.data)))
        elif work:
            work = work.but(loop=loops.take_results(work.loop, _ends(work.loop, event))[0])
        state = state.but(answering=work)
    return state


def _waiting(old: Json) -> Json:
    return old | {"wait": format2.wait(old["wait"])}


def _thought(old: Json) -> Thought:
    return Thought.model_validate(_waiting(old) | {"calls": format2.calls(old["calls"])})


def _ends(loop: Loop, event: Event) -> list[CallEnd]:
    old = event.data["end"] if event.name == "try_read" else event.data
    if event.name not in _CALL_ENDS or not old or not loop.pending:
        return []
    end = _waiting(old) | {"call": loop.pending[0].id, "verified": old["in_world"]}
    return [CallEnd.model_validate(end)]
