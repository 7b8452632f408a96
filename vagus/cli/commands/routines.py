"""`vagus routines`."""

import secrets
import sys
from pathlib import Path
from typing import BinaryIO

import click

from vagus.cli.job import brain, job
from vagus.cli.routine_arguments import arg_option, read_arguments, read_value
from vagus.client import insist
from vagus.core.base import parse
from vagus.core.orders import step_text
from vagus.core.views import Accepted
from vagus.documents import decode
from vagus.errors import VagusError
from vagus.routines.definition import MAX_CHARACTERS, NewRoutine, RoutineOrder, signature
from vagus.running.health import is_here
from vagus.tasks.learning import Routine
from vagus.terminal import json_option, note, show, show_json, show_table

MAX_FILE_BYTES = 4 * MAX_CHARACTERS


@click.group(invoke_without_command=True)
@click.option("--agent", metavar="NAME", help="Only this agent's.")
@json_option
@click.pass_context
def routines(context: click.Context, agent: str | None, as_json: bool) -> None:
    """List, add, run or forget routines: work that is kept, and needs no model."""
    if context.invoked_subcommand:
        return
    with brain() as client:
        kept = client.get(list[Routine], "routines", agent=agent)
    if as_json:
        show_json(kept)
    elif kept:
        rows = (
            [r.id, r.agent, r.requester.name, "script" if r.code else str(len(r.steps)), r.goal]
            for r in kept
        )
        show_table(["ID", "Agent", "For", "Steps", "Order"], rows)
    else:
        show("No routine has been kept. Ask for one in a chat, or see `vagus routines add --help`.")


@routines.command("show")
@click.argument("name")
@json_option
def show_routine(name: str, as_json: bool) -> None:
    """Show a routine. Only its code goes to standard output."""
    with brain() as client:
        routine = client.get(Routine, "routines", name)
    if as_json:
        return show_json(routine)
    note(f"{signature(routine) if routine.code else routine.id}: {routine.goal}")
    if routine.allow:
        note(f"It may use {', '.join(routine.allow)} unasked.")
    return show(routine.code.rstrip("\n") or "\n".join(map(step_text, routine.steps)))


@routines.command()
@click.argument("name")
@click.argument("file", type=click.File("rb"))
@click.option("--about", metavar="TEXT", help="What it does.")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME[=DEFAULT]",
    help="A variable that it is given. With no default, each run must give it.",
)
@click.option("--allow", multiple=True, metavar="A,B", help="Tools that it may use unasked.")
@json_option
def add(
    name: str,
    file: BinaryIO,
    about: str | None,
    params: tuple[str, ...],
    allow: tuple[str, ...],
    as_json: bool,
) -> None:
    """Keep the Python in FILE as a routine, or replace one: options that you leave out stay."""
    if len(content := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise VagusError(f"A routine holds at most {MAX_CHARACTERS:,} characters.")
    code = decode(content, "The file").text
    new = parse(NewRoutine, {"name": name, "description": name, "code": code}, "The routine")
    pairs = (each.partition("=") for each in params)
    given = {
        "description": about,
        "parameters": {key: read_value(text) if sign else None for key, sign, text in pairs},
        "allow": " ".join(allow).replace(",", " ").split(),
    }
    with brain() as client:
        kept = {each.id: each for each in client.get(list[Routine], "routines", limit=1)}
        if old := kept.get(new.name):
            new = new.but(description=old.goal, parameters=old.parameters, allow=old.allow)
        options = {"description": about, "parameters": params, "allow": allow}
        source = new.model_dump(exclude={"name"}) | {k: given[k] for k, v in options.items() if v}
        routine = client.put(Routine, "routines", new.name, body=source)
    if as_json:
        return show_json(routine)
    done = "Replaced" if old else "Added"
    return show(f"{done} {signature(routine)}. Try it with `vagus routines run {routine.id}`.")


@routines.command()
@click.argument("name")
@arg_option
@json_option
def run(name: str, args: tuple[str, ...], as_json: bool) -> None:
    """Run a routine in the current folder, and follow it as `vagus follow` does."""
    with job(secrets.token_hex(4), new=True) as current:
        client = current.client
        routine = client.get(Routine, "routines", name)
        fields = {
            "id": current.task_id,
            "arguments": read_arguments(args, routine.parameters),
            "folder": str(Path.cwd()) if is_here(client.settings) else None,
        }
        order = parse(RoutineOrder, fields, "The run")
        insist(lambda: client.post(Accepted, "routines", routine.id, "run", body=order))
        sys.exit(current.follow(as_json=as_json))


@routines.command()
@click.argument("routine", metavar="ID")
def forget(routine: str) -> None:
    """Forget a routine. The order of one that was learnt is then planned afresh."""
    with brain() as client:
        client.delete("routines", routine)
    show("Forgotten.")
