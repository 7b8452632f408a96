"""`vagus rewind`."""

import sys

import click

from vagus.cli.effects import confirm, preview_lines
from vagus.cli.job import job
from vagus.core.base import parse
from vagus.core.receipts import outcome_text
from vagus.core.views import EffectInfo, Rewind
from vagus.terminal import can_ask, show


@click.command()
@click.argument("task_id", metavar="ID")
@click.option(
    "--to-step",
    "step",
    type=click.IntRange(min=1),
    required=True,
    metavar="N",
    help="The step that runs again; the first is 1.",
)
@click.option("--undo", is_flag=True, help="First undo what was done from that step on.")
@click.option("--note", default="", metavar="TEXT", help="A correction that the step opens with.")
@click.option("--paused", is_flag=True, help="Leave it paused at that step.")
@click.option("--yes", "-y", is_flag=True, help="Undo without asking.")
def rewind(task_id: str, step: int, undo: bool, note: str, paused: bool, yes: bool) -> None:
    """Take a task back to a step, and run it again from there.

    To take its work back and run nothing, use `vagus undo`.

    It works on running and ended tasks. With --undo it first lists what it will undo and what it
    cannot, and in a terminal it asks. If an undo fails, the task stays paused and the exit code is
    1. With no brain running, it starts one and follows the task.
    """
    given = {"step": step, "undo": undo, "note": note, "paused": paused or None}
    request, path = parse(Rewind, given, "The rewind"), ("tasks", task_id, "rewind")
    with job(task_id) as current:
        client = current.client
        stays_cancelled = request.only_undoes and client.task(task_id).status == "cancelled"
        if undo:
            effects = client.get(list[EffectInfo], *path, timeout=None, step=step)
            show("\n".join(preview_lines(effects)))
            if effects and not yes and can_ask():
                if not (paused or stays_cancelled):
                    show(f"It then runs again. To only take it back: vagus undo {task_id}")
                confirm()
        effects = client.post(list[EffectInfo], *path, body=request, timeout=None)
        tried = [effect for effect in effects if undo and effect.undoable]
        for effect in tried:
            show(outcome_text(effect))
        has_failed = any(effect.undo != "done" for effect in tried)
        task = client.task(task_id)
        if task.status == "cancelled":
            show(f"Task {task_id} is cancelled. To run it: vagus rewind {task_id} --to-step {step}")
        elif has_failed or paused:
            show(f"Task {task_id} is paused at step {step}. Go on with: vagus resume {task_id}")
        else:
            show(f"Task {task_id} runs again from step {step}.")
            if current.brain.started:
                sys.exit(current.follow())
            current.keep_brain()
        sys.exit(int(has_failed))
