"""Tasks and their steps as lines of text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vagus.client import Client
from vagus.core.views import ENDED, TaskInfo, WorkerCount
from vagus.terminal import safe_line

MARKS = {
    "pending": ("○", None),
    "active": ("▶", "cyan"),
    "paused": ("‖", "yellow"),
    "waiting": ("…", "yellow"),
    "done": ("✓", "green"),
    "failed": ("✗", "red"),
    "cancelled": ("–", "magenta"),
}
STEPS_SHOWN = 12
TASKS_SHOWN = 10
WORKERS_SHOWN = 12


class Line(NamedTuple):
    text: str
    color: str | None = None


@dataclass(frozen=True)
class Board:
    """The open tasks at one moment, with any ended ones that were asked for. Of a task's
    ended workers it has only the first few."""

    tasks: dict[str, TaskInfo]
    stacks: dict[str, list[str]]

    @classmethod
    def fetch(cls, client: Client, *, ended: int = 0, family: str | None = None) -> "Board":
        tasks = client.get(list[TaskInfo], "tasks", ended=ended, family=family, folded=1)
        return cls({task.id: task for task in tasks}, client.get(dict[str, list[str]], "stacks"))

    def children(self, task: TaskInfo) -> list[TaskInfo]:
        return [each for each in self.tasks.values() if each.parent == task.id]

    def successor(self, task_id: str) -> TaskInfo | None:
        """The task, or the one that stands for it now. None until that has begun."""
        task = self.tasks.get(task_id)
        while task and task.replaced_by:
            task = self.tasks.get(task.replaced_by)
        return task

    def family(self, task_id: str) -> list[TaskInfo]:
        """The task with its sub-tasks and replacements, and theirs."""
        if not (task := self.tasks.get(task_id)):
            return []
        heirs = [child.id for child in self.children(task)] + [task.replaced_by or ""]
        members = [task, *(member for heir in heirs for member in self.family(heir))]
        return list({member.id: member for member in members}.values())

    def tops(self, stack: str) -> list[TaskInfo]:
        """A stack's open orders, topmost first."""
        place = {task_id: height for height, task_id in enumerate(self.stacks.get(stack, []))}
        orders = [
            task
            for task in self.tasks.values()
            if task.stack == stack and task.status not in ENDED and task.parent not in self.tasks
        ]
        return sorted(orders, key=lambda task: place.get(task.id, len(place)))[::-1]


def stack_lines(board: Board, stack: str, focus: TaskInfo | None = None) -> Iterator[Line]:
    """A stack from the top down. With a focus, other tasks that stand still take one line."""
    tops = board.tops(stack)
    shown = tops[:TASKS_SHOWN]
    if focus and focus not in shown:
        shown.append(focus)
    for task in shown:
        if focus and task != focus and not is_at_work(task):
            yield heading(task)
        else:
            yield from task_lines(board, task)
    if hidden := sum(task not in shown for task in tops):
        yield Line(f"and {hidden} more below; `vagus tasks --json` lists all")


def all_stack_lines(board: Board) -> Iterator[Line]:
    stacks = sorted({task.stack for task in board.tasks.values() if task.status not in ENDED})
    for stack in stacks:
        yield Line(f"Stack {safe_line(stack)}, top first")
        yield from _indented(stack_lines(board, stack), "  ")
    if not stacks:
        yield Line('No task is open. Give an order: vagus do "..."')


def waits_for_workers(task: TaskInfo) -> bool:
    count = task.workers
    return task.waits_for == "task" and count is not None and count.ended < count.total


def is_at_work(task: TaskInfo) -> bool:
    return task.status == "active" or waits_for_workers(task)


def progress(count: WorkerCount) -> str:
    bad = ((count.failed, "failed"), (count.cancelled, "cancelled"))
    remarks = "".join(f", {number:,} {word}" for number, word in bad if number)
    return f"Workers: {count.ended:,} of {count.total:,} have ended{remarks}"


def heading(task: TaskInfo) -> Line:
    shown = "active" if is_at_work(task) else task.status
    mark, color = MARKS[shown]
    status = f"replaced by {task.replaced_by}" if task.replaced_by else shown
    return Line(safe_line(f"{mark} {task.id}: {safe_line(task.goal, 160)} ({status})", 500), color)


def task_lines(board: Board, task: TaskInfo, most: int = STEPS_SHOWN) -> Iterator[Line]:
    yield heading(task)
    yield from _indented(_step_lines(task, most), "    ")
    if task.doing and task.status not in ENDED and not waits_for_workers(task):
        yield Line(f"    {safe_line(task.doing, 600)}", "yellow" if task.needs_owner else None)
    yield from _indented(_worker_lines(board, task, WORKERS_SHOWN), "    ")
    for child in board.children(task):
        if not child.is_worker:
            lines = [heading(child)] if child.status in ENDED else task_lines(board, child, most)
            yield from _indented(iter(lines), "    ")


def worker_line(worker: TaskInfo) -> Line:
    """With what it is doing, or why it failed."""
    mark, color = MARKS["active" if is_at_work(worker) else worker.status]
    if worker.workers and waits_for_workers(worker):
        about = progress(worker.workers)
    elif worker.waits_for == "approval":
        about = "needs your approval"
    elif worker.needs_owner:
        about = safe_line(worker.doing, 600)
    elif worker.status == "failed":
        about = f"failed: {safe_line(worker.result or '', 100)}"
    else:
        about = safe_line(worker.doing, 50) or worker.status
    return Line(f"{mark} {safe_line(worker.id)}: {safe_line(worker.goal, 50)} ({about})", color)


def _worker_lines(board: Board, task: TaskInfo, most: int) -> Iterator[Line]:
    """Of many, those that are done are only counted."""
    if (count := task.workers) is None:
        return
    workers = [child for child in board.children(task) if child.is_worker]
    if count.total > most:
        workers = [worker for worker in workers if worker.status != "done"]
    open_ones = sorted(
        (worker for worker in workers if worker.status not in ENDED),
        key=lambda worker: (not worker.needs_owner, worker.created),
    )
    ended = sorted(
        (worker for worker in workers if worker.status in ENDED),
        key=lambda worker: (worker.status != "failed", worker.created),
    )
    # Failures keep some of the room, however many are running.
    shown = [*open_ones[: most - min(count.failed, most // 3)], *ended][:most]
    yield Line(progress(count))
    for worker in shown:
        yield from _indented(iter([worker_line(worker)]), "  ")
        if waits_for_workers(worker):
            below = list(_worker_lines(board, worker, max(most // len(open_ones), 1)))
            yield from _indented(iter(below[1:]), "  ")
    if len(shown) < count.total and most == WORKERS_SHOWN:
        yield Line(f"  To list them: vagus tasks {safe_line(task.id)} --all")


def step_line(task: TaskInfo, number: int) -> Line:
    step = task.steps[number - 1]
    mark, color = MARKS[step.status]
    return Line(f"{mark} {number}. {safe_line(step.text, 160)}", color)


def _step_lines(task: TaskInfo, most: int) -> Iterator[Line]:
    numbers = _around_current(task, most)
    if numbers and numbers[0] > 1:
        yield Line(f"({numbers[0] - 1} before)")
    yield from (step_line(task, number) for number in numbers)
    if numbers and numbers[-1] < len(task.steps):
        yield Line(f"({len(task.steps) - numbers[-1]} more)")


def _around_current(task: TaskInfo, most: int) -> Sequence[int]:
    count = len(task.steps)
    current = next((at for at, step in enumerate(task.steps) if step.status != "done"), count)
    first = max(0, min(current - most // 2, count - most))
    return range(first + 1, min(first + most, count) + 1)


def _indented(lines: Iterator[Line], indent: str) -> Iterator[Line]:
    return (Line(indent + line.text, line.color) for line in lines)
