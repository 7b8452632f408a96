"""`vagus undo`, `vagus receipt` and `vagus diff`."""

import sys

import click

from vagus.cli.effects import confirm, preview_lines
from vagus.cli.job import brain
from vagus.core.receipts import (
    MAX_LAST,
    Diffs,
    Receipt,
    UndoPlan,
    UndoReport,
    UndoRequest,
    receipt_text,
    report_text,
)
from vagus.terminal import can_ask, json_option, note, show, show_json

DIFF_COLORS = {"+": "green", "-": "red", "@": "cyan"}

id_argument = click.argument("id", metavar="[ID]", required=False)


@click.command()
@id_argument
@click.option(
    "--last", type=click.IntRange(1, MAX_LAST), metavar="N", help="Only its last N effects."
)
@click.option("--redo", is_flag=True, help="With no ID, take back the latest undo.")
@click.option("--yes", "-y", is_flag=True, help="Undo without asking.")
@json_option
def undo(id: str | None, last: int | None, redo: bool, yes: bool, as_json: bool) -> None:
    """Take back what a task or a chat's turn did. Nothing runs again.

    ID is that of a task, of a turn (its receipt gives it) or of an undo. Without one, it is the
    latest task or turn that changed something. An open task is cancelled first; with --last it is
    paused, and told.

    In a terminal it first shows what it will undo, and asks. The exit code is 1 if an undo fails.
    """
    with brain() as client:
        request = UndoRequest(id=id, last=last, redo=redo)
        if not yes and can_ask():
            plan = client.get(UndoPlan, "undo", timeout=None, id=id, last=last, redo=int(redo))
            if plan.of and (plan.effects or plan.open_tasks):
                _ask(plan, pauses=bool(last))
                # What is undone is what was shown, whatever has become the latest meanwhile.
                calls = tuple(effect.call for effect in plan.effects) if last else None
                request = UndoRequest(id=plan.of.id, calls=calls)
        report = client.post(UndoReport, "undo", body=request, timeout=None)
    show_json(report) if as_json else show(report_text(report, "terminal"))
    sys.exit(int(report.has_failed))


def _ask(plan: UndoPlan, pauses: bool) -> None:
    note("\n".join([f"Of {plan.of}:", *preview_lines(plan.effects)]))
    if plan.open_tasks:
        note(f"Task {plan.open_tasks[0]} is {'paused' if pauses else 'cancelled'} first.")
    confirm()


@click.command()
@id_argument
@json_option
def receipt(id: str | None, as_json: bool) -> None:
    """List all that a task or a chat's turn did that still stands."""
    with brain() as client:
        found = client.get(Receipt, "receipt", id=id)
    show_json(found) if as_json else show(receipt_text(found, "terminal", whole=True))


@click.command()
@id_argument
def diff(id: str | None) -> None:
    """Show how a task or a chat's turn changed text files."""
    with brain() as client:
        found = client.get(Diffs, "diff", timeout=None, id=id)
    if not found.text:
        note(f"No change to text by {found} still stands.")
    for line in found.text.split("\n")[:-1]:
        show(line.removesuffix("\r"), DIFF_COLORS.get(line[:1]))
