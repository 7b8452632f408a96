"""`vagus usage`."""

import click

from vagus.client import Client
from vagus.core.views import Usage, UsageRow
from vagus.terminal import json_option, show, show_json, show_table

ROWS_SHOWN = 20


@click.command()
@json_option
def usage(as_json: bool) -> None:
    """Show tokens and money by task, model and day."""
    spent = Client().get(Usage, "usage")
    if as_json:
        show_json(spent)
        return
    if not spent.by_model:
        show("No model has been called yet.")
        return
    for title, rows in (("Task", spent.by_task), ("Model", spent.by_model), ("Day", spent.by_day)):
        show_table([title, "Calls", "Tokens in", "Tokens out", "USD"], map(_row, rows[:ROWS_SHOWN]))
        if len(rows) > ROWS_SHOWN:
            show(f"and {len(rows) - ROWS_SHOWN} more; --json lists them")
        show()
    if any(row.estimated for row in spent.by_model):
        show("~ is partly a guess: the provider reported no usage, or the price is not known.")


def _row(row: UsageRow) -> list[str]:
    counts = (f"{count:,}" for count in (row.calls, row.input_tokens, row.output_tokens))
    return [row.key, *counts, f"{'~' if row.estimated else ''}{row.cost:.4f}"]
