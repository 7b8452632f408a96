"""What `vagus schedule` and `vagus when` share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from vagus.cli.plans import read_plan
from vagus.client import Client
from vagus.core.views import Accepted
from vagus.terminal import json_option, show, show_json, show_table
from vagus.triggers.types import TriggerInfo, Wish

Command = TypeVar("Command", bound=Callable[..., None])

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True)
_WISH_OPTIONS = (
    click.option("--remind", is_flag=True, help="Only say TEXT to you, with no model."),
    click.option("--step", "steps", multiple=True, help="A step of the plan; repeat it for each."),
    click.option("--plan", metavar="FILE", help="Steps from a JSON file, as for `vagus do`."),
    click.option("--allow", multiple=True, metavar="A,B", help="Approve these for every run."),
    click.option("--budget", type=float, metavar="USD", help="The most that a run may spend."),
    click.option("--folder", type=_FOLDER, help="Let its runs change this folder unasked."),
    click.option("--to", metavar="BODY", help="Send results there, not to your chat."),
    click.option("--agent", metavar="NAME", help="Give its orders to this agent."),
    json_option,
)


def wish_options(command: Command) -> Command:
    for option in reversed(_WISH_OPTIONS):
        command = option(command)
    return command


def wish_fields(
    text: tuple[str, ...],
    steps: tuple[str, ...],
    plan: str | None,
    allow: tuple[str, ...],
    to: str | None,
    **others: Any,
) -> dict[str, object]:
    if plan is not None and steps:
        raise click.UsageError("Give --plan or --step, not both.")
    if to and others["folder"]:
        raise click.UsageError("--folder is on this computer, so it cannot go with --to.")
    if plan is None and not text:
        raise click.UsageError("Say what should be done, or give --plan.")
    fields: dict[str, object] = {"steps": steps} if plan is None else read_plan(plan)
    given = others | {
        "text": " ".join(text) if text else None,
        "allow": [word for words in allow for word in words.replace(",", " ").split()],
        "body": to,
    }
    return fields | {name: value for name, value in given.items() if value is not None}


def add(route: str, new: Wish, as_json: bool) -> None:
    made = Client().post(TriggerInfo, route, body=new)
    if as_json:
        return show_json(made)
    where = made.body or "your chat, in the web app and `vagus chat`"
    folder = "" if new.remind else f"\nIt works in {new.folder or 'the workspace'}."
    return show(f"Added {made.id}: {made}.\nResults go to {where}.{folder}")


def add_steering(group: click.Group, route: str, noun: str) -> None:
    @group.command("list", help=f"List the {noun}s.")
    @json_option
    def list_all(as_json: bool) -> None:
        found = Client().get(list[TriggerInfo], route)
        if as_json:
            return show_json(found)
        if not found:
            return show(f"There is no {noun}. Add one with `vagus {group.name} add`.")
        rows = ([e.id, e.status, str(e), e.last_status or "", e.text] for e in found)
        show_table(["ID", "State", "When", "Last run", "Order"], rows)
        for trigger in found:
            if trigger.note:
                show(f"{trigger.id}: {trigger.note}", "yellow")
        return None

    @group.command(help=f"Stop a {noun} for now. A run that has begun goes on.")
    @click.argument("id")
    def pause(id: str) -> None:
        Client().send(route, id, "pause")
        show(f"Paused. Go on with `vagus {group.name} resume {id}`.")

    @group.command(help=f"Take a {noun} up again, from now.")
    @click.argument("id")
    def resume(id: str) -> None:
        show(f"Resumed: {Client().post(TriggerInfo, route, id, 'resume', body=None)}.")

    @group.command(help=f"Give a {noun}'s order now, and print its task's id.")
    @click.argument("id")
    def run(id: str) -> None:
        show(Client().post(Accepted, route, id, "run", body=None).id)

    @group.command(help=f"Remove a {noun}. A run that has begun goes on.")
    @click.argument("id")
    def remove(id: str) -> None:
        Client().delete(route, id)
        show("Removed.")
