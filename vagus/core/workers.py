"""A task that waits for its workers: which of them run, and what they must be told."""

import math

from vagus.core.base import digest
from vagus.core.loop import Loop
from vagus.core.scope import Scope
from vagus.core.stubs import Mustered
from vagus.core.task import Planning, Starting, TaskState
from vagus.core.tools import DELEGATE
from vagus.core.waits import ForApproval, ForWorkers, Steer, Wait

AT_ONCE, MOST_AT_ONCE = 8, 32


def worker_id(call: str, place: int) -> str:
    """Always the same, so that a parent that is reset or recovered starts no goal twice."""
    return digest(call, place)[:12]


def side_by_side(scope: Scope, wanted: int) -> int:
    """The workers of workers divide the most among them, or depth would multiply it."""
    beside = math.prod(share.parts - 1 for share in scope.shares)
    return min(wanted, max(MOST_AT_ONCE // beside, 1))


def delegation(task: TaskState) -> str | None:
    """The id of the `delegate` that it is making, also before and after it waits."""
    first = task.loop.pending[0] if task.loop.pending else None
    return first.id if first and first.tool == DELEGATE else None


def is_asking(wait: Wait | None) -> bool:
    return isinstance(wait, ForApproval) or (isinstance(wait, ForWorkers) and wait.asking)


def worded(wait: ForWorkers) -> ForWorkers:
    if wait.held:
        # It stays the same while they are held, as each new text is a message to the owner.
        left = f"{wait.count - wait.started:,} of its {wait.count:,} goals are yet to start"
        return wait.but(text=f"Its workers are held up, and {left}. {wait.held.text}")
    ended = max(wait.started - len(wait.running), 0)
    text = f"Waiting for its workers: {ended:,} of {wait.count:,} have ended"
    text += f", {wait.failed:,} failed" if wait.failed else ""
    asking = ". Some need your approval: vagus approvals"
    return wait.but(text=text + asking if wait.asking else text)


def steer_for(task: TaskState) -> Steer:
    """A correction stops them, and the model that hears it decides what is still to be done."""
    if task.cancelled or task.corrections:
        return "cancel"
    return "pause" if task.paused else "resume"


def grants_id(scope: Scope, wait: ForWorkers) -> str | None:
    return None if scope.confined else scope.shared_grants or wait.share.call


def take_muster(task: TaskState, mustered: Mustered) -> TaskState:
    """The same value if nothing has changed."""
    wait, scope = task.workers, task.scope
    assert wait
    more = mustered.passed + len(mustered.new)
    scope = scope.but(workers_started=scope.workers_started + more + mustered.their_workers)
    # A correction may have ended its grants.
    if steer_for(task) != "cancel":
        scope = scope.but(grants=tuple(dict.fromkeys(scope.grants + mustered.grants)))
    running = tuple(dict.fromkeys((*mustered.running, *(each.id for each in mustered.new))))
    if not running and (wait.started + more == wait.count or wait.told == "cancel"):
        corrections = task.corrections + wait.taken_back
        return task.with_scope(scope).but(corrections=corrections).waiting(None)
    # One that the owner has rewound and left paused stays so, unless all must end.
    has_found = not set(mustered.running) <= set(wait.running)
    must_tell = has_found and (mustered.passed or wait.told == "cancel")
    now = wait.but(
        started=wait.started + more,
        failed=wait.failed + mustered.failed,
        running=running,
        starting=mustered.new,
        told=None if must_tell else wait.told,
        held=mustered.held,
        asking=mustered.asking,
    )
    if now == wait and scope == task.scope:
        return task
    return task.with_scope(scope).waiting(worded(now))


def to_start(task: TaskState, wait: ForWorkers) -> list[TaskState]:
    """They have its rights, and none of what it took over from a chat or an earlier task."""
    scope = task.scope.but(handed=(), chat_row=None, continues=None, workers_started=0)
    scope = scope.but(shared_grants=grants_id(scope, wait), mends=None)
    return [
        TaskState(
            goal=new.goal,
            phase=Starting(then=Planning()),
            loop=Loop(
                scope=scope.but(
                    id=new.id,
                    shares=(*scope.shares, wait.share.but(worker=new.id, place=new.place)),
                )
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


def take_unreached(task: TaskState, unreached: tuple[str, ...]) -> TaskState:
    """The same value if nothing has changed."""
    if (wait := task.workers) is None or wait.unreached == unreached:
        return task
    return task.waiting(wait.but(unreached=unreached))
