"""A task that waits for its workers: which of them run, and what they must be told."""

from vagus.core.base import digest
from vagus.core.loop import Loop
from vagus.core.stubs import Mustered
from vagus.core.task import Planning, Starting, TaskState
from vagus.core.waits import ForWorkers, Steer

DELEGATE = "delegate"


def worker_id(call: str, place: int) -> str:
    """A run that starts from an earlier state then makes no second one."""
    return digest(call, place)[:10]


def progress(ended: int, count: int) -> str:
    return f"Waiting for its workers: {ended} of {count} have ended"


def steer_for(task: TaskState) -> Steer:
    """A correction stops them, and the model that hears it decides what is still to be done."""
    if task.cancelled or task.corrections:
        return "cancel"
    return "pause" if task.paused else "resume"


def take_muster(task: TaskState, mustered: Mustered) -> TaskState:
    if (wait := task.workers) is None:
        return task
    running = (*mustered.running, *(each.id for each in mustered.new))
    started = wait.started + len(mustered.new)
    if not running and (started == wait.count or wait.told == "cancel"):
        return task.waiting(None)
    text = progress(started - len(running), wait.count)
    return task.waiting(
        wait.but(text=text, started=started, running=running, starting=mustered.new)
    )


def to_start(task: TaskState, wait: ForWorkers) -> list[TaskState]:
    """They have its rights, and none of what it took over from a chat or an earlier task."""
    scope = task.scope.but(handed=(), chat_row=None, continues=None)
    return [
        TaskState(
            goal=new.goal,
            phase=Starting(steps=(new.goal,), then=Planning()),
            loop=Loop(
                scope=scope.but(id=new.id, shares=(*scope.shares, wait.share.but(worker=new.id)))
            ),
            parent=task.id,
            depth=task.depth + 1,
            paused=wait.told == "pause",
        )
        for new in wait.starting
    ]


def take_start(task: TaskState, all_are_new: bool) -> TaskState:
    """After a reset, one may be running already, and paused."""
    if (wait := task.workers) is None:
        return task
    return task.waiting(wait.but(starting=(), told=wait.told if all_are_new else None))
