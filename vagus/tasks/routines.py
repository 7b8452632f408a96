"""Writing a task out as a routine: the calls that worked, as literal steps."""

from collections.abc import Iterator

from vagus.core.orders import LiteralCall
from vagus.core.tools import COMPOUND, DELEGATE
from vagus.core.transcript import MadeCall, Row, Told, calls_in
from vagus.errors import ConflictError
from vagus.store.store import Store
from vagus.tasks.service import TaskService


async def routine_of(store: Store, tasks: TaskService, task: str) -> list[LiteralCall]:
    stored = await tasks.require(task)
    if stored.view.status != "done":
        raise ConflictError(f"Task {task} is {stored.view.status}; only a done task is a routine.")
    steps = await _steps(store, tasks, task)
    if not steps:
        raise ConflictError(f"Task {task} used no device's tool, so it makes no routine.")
    return steps


async def _steps(store: Store, tasks: TaskService, task: str) -> list[LiteralCall]:
    stored = await tasks.require(task)
    steps: list[LiteralCall] = []
    for rows, sub_task in _stretches(await store.transcripts.whole(stored.view.head)):
        for made in calls_in(rows):
            if made.is_done and ("__" in made.call.tool or made.call.tool in COMPOUND):
                steps.append(LiteralCall(tool=made.call.tool, arguments=made.call.arguments))
            elif await _did_a_part(store, made):
                raise ConflictError(
                    f"A script did part of task {task} and then failed, so its calls are not the "
                    "whole of the work. Give the order again, and take that task."
                )
        if sub_task:
            steps += await _steps(store, tasks, sub_task)
    return steps


async def _did_a_part(store: Store, made: MadeCall) -> bool:
    if not (made.answer and made.answer.script):
        return False
    calls = calls_in(await store.transcripts.of_script(made.answer.script))
    effects = await store.effects.named([each.id for each in calls if each.is_done])
    return bool(effects) or any(each.call.tool == DELEGATE for each in calls)


def _stretches(rows: list[Row]) -> Iterator[tuple[list[Row], str | None]]:
    """The task's own rows, up to each sub-task that did part of its work."""
    stretch: list[Row] = []
    for row in rows:
        if isinstance(row.content, Told) and row.content.sub_task:
            yield stretch, row.content.sub_task
            stretch = []
        stretch.append(row)
    yield stretch, None
