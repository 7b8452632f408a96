"""`vagus routines`."""

import click

from vagus.client import Client
from vagus.tasks.learning import Routine
from vagus.terminal import json_option, show, show_json, show_table


@click.group(invoke_without_command=True, subcommand_metavar="[forget ID]")
@click.option("--agent", metavar="NAME", help="Only this agent's.")
@json_option
@click.pass_context
def routines(context: click.Context, agent: str | None, as_json: bool) -> None:
    """List or forget the routines that agents have learnt."""
    if context.invoked_subcommand:
        return
    kept = Client().get(list[Routine], "routines", agent=agent)
    if as_json:
        show_json(kept)
    elif kept:
        rows = ([r.id, r.agent, r.requester.name, str(len(r.steps)), r.goal] for r in kept)
        show_table(["ID", "Agent", "For", "Steps", "Order"], rows)
    else:
        show("No routine has been kept. An avatar keeps one for each order that it finishes.")


@routines.command()
@click.argument("routine", metavar="ID")
def forget(routine: str) -> None:
    """Forget a routine, so that its order is planned afresh."""
    Client().delete("routines", routine)
    show("Forgotten.")
