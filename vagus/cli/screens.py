"""Showing tasks as they change: redrawn in a terminal, and as plain lines elsewhere."""

import os
import sys
import time
from collections.abc import Iterable
from typing import TextIO

from vagus.cli.tree import (
    Board,
    Line,
    heading,
    progress,
    stack_lines,
    step_line,
    task_lines,
    waits_for_workers,
    worker_line,
)
from vagus.core.views import ENDED, TaskInfo
from vagus.terminal import note, safe_line

IN_A_SCRIPT = "Running a script"
PROGRESS_SECONDS = 5
FEW_WORKERS = 8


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
    """One line for each change. Of a script and of many workers, one now and then."""

    def __init__(self) -> None:
        self._seen: dict[str, TaskInfo] = {}
        self._progress: dict[str, tuple[str, float]] = {}
        self._trouble = ""

    def update(self, board: Board, task_id: str) -> None:
        self._trouble = ""
        for task in board.family(task_id):
            before, self._seen[task.id] = self._seen.get(task.id), task
            if task.is_worker and task.id != task_id:
                if _is_news(before, task, board.tasks.get(task.parent or "")):
                    note(f"    {worker_line(task).text}")
                continue
            if task.status in ENDED:
                self._note_progress(task)
            for line in changes(before, task):
                note(line)
            self._note_progress(task)

    def _note_progress(self, task: TaskInfo) -> None:
        words = safe_line(task.doing, 600) if task.doing.startswith(IN_A_SCRIPT) else ""
        if task.workers and (waits_for_workers(task) or task.status in ENDED):
            words = progress(task.workers)
        said, at = self._progress.get(task.id, ("", 0))
        is_due = not said or task.status in ENDED or time.monotonic() - at > PROGRESS_SECONDS
        if words and words != said and is_due:
            self._progress[task.id] = words, time.monotonic()
            note(f"    {words}")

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


def _is_news(before: TaskInfo | None, worker: TaskInfo, parent: TaskInfo | None) -> bool:
    if before and (before.status in ENDED) == (worker.status in ENDED):
        return False
    is_one_of_few = parent and parent.workers and parent.workers.total <= FEW_WORKERS
    return bool(is_one_of_few) or worker.status == "failed"


def changes(before: TaskInfo | None, task: TaskInfo) -> list[str]:
    steps = [
        f"  {safe_line(task.id)} {step_line(task, number).text}"
        for number, step in enumerate(task.steps, 1)
        if step.status != "pending"
        and [step] != (before.steps[number - 1 : number] if before else [])
    ]
    status = [] if before and heading(before) == heading(task) else [heading(task).text]
    if task.status in ENDED:
        return steps + status
    is_progress = waits_for_workers(task) or task.doing.startswith(IN_A_SCRIPT)
    is_told = task.needs_owner or is_progress
    news = task.doing and not is_told and task.doing != (before and before.doing)
    return status + steps + ([f"    {safe_line(task.doing, 600)}"] if news else [])
