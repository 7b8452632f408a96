"""Tasks and their steps as lines of text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vagus.client import Client
from vagus.core.views import ENDED, TaskInfo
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


class Line(NamedTuple):
    text: str
    color: str | None = None


@dataclass(frozen=True)
class Board:
    """The open tasks at one moment, with any ended ones that were asked for."""

    tasks: dict[str, TaskInfo]
    stacks: dict[str, list[str]]

    @classmethod
    def fetch(cls, client: Client, *, ended: int = 0, family: str | None = None) -> "Board":
        tasks = client.get(list[TaskInfo], "tasks", ended=ended, family=family)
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
        if focus and task != focus and task.status != "active":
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


def heading(task: TaskInfo) -> Line:
    mark, color = MARKS[task.status]
    status = f"replaced by {task.replaced_by}" if task.replaced_by else task.status
    return Line(safe_line(f"{mark} {task.id}: {safe_line(task.goal, 160)} ({status})", 500), color)


def task_lines(board: Board, task: TaskInfo, most: int = STEPS_SHOWN) -> Iterator[Line]:
    yield heading(task)
    yield from _indented(_step_lines(task, most), "    ")
    if task.doing and task.status not in ENDED:
        yield Line(f"    {safe_line(task.doing, 600)}", "yellow" if task.needs_owner else None)
    for child in board.children(task):
        lines = [heading(child)] if child.status in ENDED else task_lines(board, child, most)
        yield from _indented(iter(lines), "    ")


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
