"""`vagus rewind`."""

import sys

import click

from vagus.cli.job import job
from vagus.core.views import EffectInfo, Rewind
from vagus.terminal import can_ask, note, safe_line, show

OUTCOMES = {
    "done": "undone",
    "failed": "NOT undone",
    "cancelled": "NOT undone",
    "unknown": "may or may not be undone",
    None: "stays",
}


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
@click.option("--yes", "-y", is_flag=True, help="Undo without asking.")
def rewind(task_id: str, step: int, undo: bool, yes: bool) -> None:
    """Take a task back to a step, and run it again from there.

    It works on running and ended tasks. With --undo it first lists what it will undo and what it
    cannot, and in a terminal it asks; the exit code is 1 if an undo fails. With no brain running,
    it starts one and follows the task.
    """
    with job(task_id) as current:
        client = current.client
        if undo:
            effects = client.get(list[EffectInfo], "tasks", task_id, "rewind", step=step)
            _preview(effects)
            if effects and not yes and can_ask() and not click.confirm("Go ahead?", err=True):
                note("Nothing was changed.")
                sys.exit(1)
        request = Rewind(step=step, undo=undo)
        effects = client.post(
            list[EffectInfo], "tasks", task_id, "rewind", body=request, timeout=None
        )
        tried = [effect for effect in effects if undo and effect.undoable]
        for effect in tried:
            show(f"{OUTCOMES[effect.undo]}: {_line(effect)}")
        show(f"Task {task_id} runs again from step {step}.")
        code = current.follow() if current.brain.started else 0
        if not current.brain.started:
            current.keep_brain()
        sys.exit(code or int(any(effect.undo != "done" for effect in tried)))


def _preview(effects: list[EffectInfo]) -> None:
    for undoable, title in ((True, "To undo, newest first:"), (False, "Cannot be undone:")):
        if group := [effect for effect in effects if effect.undoable == undoable]:
            show("\n  ".join([title, *map(_line, group)]))
    if not effects:
        show("There is nothing to undo.")


def _line(effect: EffectInfo) -> str:
    remark = f" ({safe_line(effect.note, 600)})" if effect.note else ""
    return safe_line(f"{effect.body}: {effect.summary}", 240) + remark
