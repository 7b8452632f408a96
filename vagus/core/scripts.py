"""A script takes the model's place in a task's tool loop, until it ends. Its calls are ordinary."""

from vagus.core import loop as loops
from vagus.core import steps, stubs
from vagus.core.loop import CallEnd
from vagus.core.task import TaskState

# A script can catch a denial, and must not ask for ever.
MOST_DENIALS = 3


def is_between_calls(task: TaskState) -> bool:
    return task.loop.caller is not None and not task.loop.pending


def is_denied(task: TaskState) -> bool:
    return task.loop.caller is not None and task.loop.caller.denials >= MOST_DENIALS


def step_from(task: TaskState, at: stubs.Position) -> stubs.StepScript:
    caller = task.loop.caller
    assert caller
    return stubs.StepScript(**dict(at), call=caller.pending[0], returns_to=caller.cursor)


def stop_from(task: TaskState, at: stubs.Position) -> stubs.StopScript:
    step = dict(step_from(task, at))
    if task.cancelled:
        return stubs.StopScript(**step, why="cancelled")
    return stubs.StopScript(**step, why="corrected" if task.corrections else "denied")


def take_step(task: TaskState, stepped: stubs.Stepped) -> TaskState:
    if stepped.end:
        return steps.take_results(task.but(loop=loops.leave_script(task.loop)), [stepped.end])
    assert stepped.thought
    return task.but(loop=loops.take_thought(task.loop, stepped.thought))


def take_stop(task: TaskState, end: CallEnd) -> TaskState:
    """The model's later calls may count on the script, so they do not run."""
    task = task.but(loop=loops.leave_script(task.loop))
    if task.cancelled or task.corrections:
        return steps.take_closing(task, [end])
    task = steps.take_results(task, [end])
    return task.but(loop=loops.drop_pending(task.loop))


def take_denial(task: TaskState, reason: str) -> TaskState:
    caller = task.loop.caller
    assert caller
    loop = loops.drop_pending(loops.answer_call(task.loop, "denied", reason, "failed"))
    return task.but(loop=loop.but(caller=caller.but(denials=caller.denials + 1)), phase=task.at)
