"""Showing tasks as they change: redrawn in a terminal, and as plain lines elsewhere."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

from vagus.cli.tree import Board, Line, heading, stack_lines, step_line, task_lines
from vagus.core.views import ENDED, TaskInfo
from vagus.terminal import note, safe_line


class LiveLines:
    """Lines at the foot of a terminal, each drawing in place of the last."""

    def __init__(self, file: TextIO) -> None:
        from rich.console import Console
        from rich.live import Live

        self._live = Live(
            console=Console(file=file),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._drawn: list[Line] = []

    def draw(self, lines: Iterable[Line]) -> None:
        from rich.text import Text

        if (fresh := list(lines)) != self._drawn:
            self._drawn = fresh
            self._live.start()
            texts = (Text(line.text, style=line.color or "") for line in fresh)
            self._live.update(Text("\n").join(texts), refresh=True)

    def clear(self) -> None:
        if self._drawn:
            self._live.update("", refresh=True)
            self._live.stop()
            self._drawn = []


class PlainScreen:
    """One line for each change."""

    def __init__(self) -> None:
        self._seen: dict[str, TaskInfo] = {}
        self._trouble = ""

    def update(self, board: Board, task_id: str) -> None:
        self._trouble = ""
        for task in board.family(task_id):
            for line in changes(self._seen.get(task.id), task):
                note(line)
            self._seen[task.id] = task

    def trouble(self, words: str) -> None:
        if words != self._trouble:
            self._trouble = words
            note(words)

    def clear(self) -> None:
        """Plain lines stay."""

    def finish(self, board: Board, task: TaskInfo) -> None:
        """Its end was the last change."""


class TreeScreen:
    """The stack that the task is on."""

    def __init__(self) -> None:
        self._live = LiveLines(sys.stderr)
        self._lines: list[Line] = []

    def update(self, board: Board, task_id: str) -> None:
        if task := board.successor(task_id):
            self._lines = list(stack_lines(board, task.stack, task))
        self._live.draw(self._lines)

    def trouble(self, words: str) -> None:
        self._live.draw([*self._lines, Line(words, "red")])

    def clear(self) -> None:
        self._live.clear()

    def finish(self, board: Board, task: TaskInfo) -> None:
        self.clear()
        for line in task_lines(board, task):
            note(*line)


def choose_screen() -> PlainScreen | TreeScreen:
    return TreeScreen() if is_screen(sys.stderr) else PlainScreen()


def is_screen(file: TextIO) -> bool:
    return file.isatty() and os.environ.get("TERM") != "dumb"


def changes(before: TaskInfo | None, task: TaskInfo) -> list[str]:
    steps = [
        f"  {safe_line(task.id)} {step_line(task, number).text}"
        for number, step in enumerate(task.steps, 1)
        if step.status != "pending"
        and [step] != (before.steps[number - 1 : number] if before else [])
    ]
    status = [] if before and before.status == task.status else [heading(task).text]
    if task.status in ENDED:
        return steps + status
    news = task.doing and not task.needs_owner and task.doing != (before and before.doing)
    return status + steps + ([f"    {safe_line(task.doing, 600)}"] if news else [])
