"""`vagus tasks`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import click

from vagus.cli.screens import LiveLines, is_screen
from vagus.cli.script_lines import script_lines
from vagus.cli.tree import Board, Line, all_stack_lines, heading, progress, task_lines, worker_line
from vagus.client import Client, UnreachableError
from vagus.core.base import JsonObject
from vagus.core.orders import MAX_STEPS, describe_call
from vagus.core.receipts import Receipt, receipt_text
from vagus.core.views import ENDED, CallInfo, TaskInfo
from vagus.terminal import json_option, local_time, safe, safe_line, show, show_json

ENDED_SHOWN = 10
CALLS_SHOWN = 20


@click.command()
@click.argument("task_id", metavar="[ID]", required=False)
@json_option
@click.option("--plan", is_flag=True, help="Print the task's calls as a plan for `do --plan`.")
@click.option("--watch", is_flag=True, help="Keep the view up to date, until Ctrl-C.")
@click.option("--all", "whole", is_flag=True, help="With ID: every worker, and every call.")
def tasks(task_id: str | None, as_json: bool, plan: bool, watch: bool, whole: bool) -> None:
    """Show the stacks and recent tasks, or one task in full."""
    if (plan or whole) and task_id is None:
        raise click.UsageError(f"{'--plan' if plan else '--all'} needs a task's ID.")
    if whole and (plan or as_json):
        raise click.UsageError("--all does not go with --json or --plan.")
    if watch and (plan or as_json):
        raise click.UsageError("--watch does not go with --json or --plan.")
    client = Client()

    def view() -> Iterator[Line]:
        return _overview(client) if task_id is None else _details(client, task_id, whole)

    if plan and task_id is not None:
        show_json(client.get(JsonObject, "tasks", task_id, "plan"))
    elif as_json:
        show_json(client.get(list[TaskInfo], "tasks") if task_id is None else client.task(task_id))
    elif watch:
        with suppress(KeyboardInterrupt):
            _watch(view)
    else:
        for line in view():
            show(*line)


def _overview(client: Client) -> Iterator[Line]:
    board = Board.fetch(client, ended=ENDED_SHOWN)
    yield from all_stack_lines(board)
    if ended := [
        task for task in board.tasks.values() if task.status in ENDED and not task.is_worker
    ]:
        yield Line("\nRecently ended")
        for task in ended:
            line = heading(task)
            yield Line(f"  {local_time(task.updated)}  {line.text}", line.color)
            if task.workers:
                yield Line(f"{'':22}{progress(task.workers)}")


def _details(client: Client, task_id: str, whole: bool) -> Iterator[Line]:
    task = client.task(task_id)
    yield from task_lines(Board.fetch(client, family=task_id), task, most=MAX_STEPS)
    role = "worker" if task.is_worker else "sub-task"
    origin = f", as a {role} of {task.parent}" if task.parent else ""
    given = f"Given {local_time(task.created)} by {task.requester}, on stack {task.stack}{origin}"
    yield Line("\n" + safe_line(given, 600))
    if calls := client.get(list[CallInfo], "tasks", task_id, "calls"):
        shown = calls if whole else calls[-CALLS_SHOWN:]
        cut = f" (the last {len(shown)} of {len(calls)})" if len(shown) < len(calls) else ""
        yield Line(f"\nCalls{cut}")
        for call in shown:
            summary = safe_line(describe_call(call.tool, call.arguments))
            yield Line(f"  step {call.step}  {call.status or 'open':<9}  {summary}")
            for text in script_lines(client, task, call, whole):
                yield Line(f"    {text}")
    if whole and task.workers:
        yield Line("\nWorkers")
        for worker in client.pages(list[TaskInfo], "tasks", task_id, "workers"):
            line = worker_line(worker)
            yield Line(f"  {line.text}", line.color)
    if task.result:
        yield Line(f"\nResult\n{safe(task.result)}")
    if (receipt := client.get(Receipt, "receipt", id=task_id)).lines:
        yield Line(f"\n{safe(receipt_text(receipt, 'terminal'))}")


def _watch(view: Callable[[], Iterator[Line]]) -> None:
    live = LiveLines(sys.stdout) if is_screen(sys.stdout) else None
    lines, shown = list(view()), None
    try:
        while True:
            if live:
                live.draw(lines)
            elif lines != shown:
                show("\n".join(line.text for line in lines) + "\n")
                shown = lines
            time.sleep(0.5)
            try:
                lines = list(view())
            except UnreachableError as error:
                lines = [Line(safe_line(str(error)), "red")]
    finally:
        if live:
            live.clear()
