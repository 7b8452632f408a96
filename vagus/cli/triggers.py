"""What `vagus schedule` and `vagus when` share."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from vagus.cli.plans import read_plan
from vagus.cli.routine_arguments import arg_option, read_arguments
from vagus.client import Client, insist
from vagus.core.base import JsonObject, parse
from vagus.core.views import Accepted
from vagus.tasks.learning import Routine
from vagus.terminal import json_option, show, show_json, show_table
from vagus.triggers.editing import WishEdit
from vagus.triggers.types import NewRule, NewSchedule, TriggerInfo

Command = TypeVar("Command", bound=Callable[..., None])

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True)
_WISH_OPTIONS = (
    click.option("--remind/--no-remind", default=None, help="Only say TEXT to you, with no model."),
    click.option("--step", "steps", multiple=True, help="A step of the plan; repeat it for each."),
    click.option("--plan", metavar="FILE", help="Steps from a JSON file, as for `vagus do`."),
    click.option("--routine", metavar="NAME", help="Run this routine, with no model."),
    arg_option,
    click.option("--allow", multiple=True, metavar="A,B", help="Approve these for every run."),
    click.option("--budget", type=float, metavar="USD", help="The most that a run may spend."),
    click.option("--folder", type=_FOLDER, help="Let its runs change this folder unasked."),
    click.option("--to", metavar="BODY", help="Send results there, not to where you are."),
    click.option("--agent", metavar="NAME", help="Give its orders to this agent."),
    json_option,
)
# The field that each option of an edit sets.
_WISH_FIELDS = {
    "steps": "steps",
    "step": "steps",
    "plan": "steps",
    "to": "body",
    "arg": "arguments",
} | {name: name for name in ("remind", "routine", "allow", "budget", "folder", "agent")}

id_option = click.option("--id", metavar="ID", help="Its id. Adding it again then makes no second.")


def wish_options(command: Command) -> Command:
    for option in reversed(_WISH_OPTIONS):
        command = option(command)
    return command


def clear_option(**own: str) -> Callable[[Command], Command]:
    """`own` are further options that can be cleared, with their fields."""
    fields = _WISH_FIELDS | own
    return click.option(
        "--clear",
        multiple=True,
        type=click.Choice(sorted(fields)),
        metavar="OPTION",
        callback=lambda _context, _option, names: [fields[name] for name in names],
        help=f"Take an option away: {', '.join(sorted(fields.keys() - {'steps'}))}.",
    )


def _fields(
    is_new: bool,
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
    fields: dict[str, object] = {} if plan is None else read_plan(plan, needs_text=is_new)
    given = others | {
        "args": None,
        "text": " ".join(text) if text else None,
        "steps": steps or None,
        "allow": " ".join(allow).replace(",", " ").split() if allow else None,
        "body": to,
    }
    return fields | {name: value for name, value in given.items() if value not in (None, ())}


def _routine(name: str | None, args: tuple[str, ...]) -> Routine | None:
    if args and not name:
        raise click.UsageError("--arg is for a routine. Name one with --routine.")
    return Client().get(Routine, "routines", name) if name else None


def _edited_arguments(route: str, id: str, name: str | None, args: tuple[str, ...]) -> JsonObject:
    """Those that are not given stay, unless it is to run another routine."""
    found = (e for e in Client().get(list[TriggerInfo], route) if e.id == id.strip().lower())
    if (old := next(found, None)) is None:
        return {}
    routine = _routine(name or old.routine, args)
    assert routine
    kept = old.arguments if routine.id == old.routine else {}
    return kept | read_arguments(args, routine.parameters)


def add(
    route: str, kind: type[NewSchedule | NewRule], options: Mapping[str, Any], as_json: bool
) -> None:
    fields = _fields(True, **options)
    if routine := _routine(options["routine"], options["args"]):
        arguments = read_arguments(options["args"], routine.parameters)
        fields = {"text": routine.goal, "arguments": arguments} | fields
    if "text" not in fields:
        raise click.UsageError("Say what should be done, or give --plan or --routine.")
    what = "The schedule" if kind is NewSchedule else "The rule"
    new, client = parse(kind, {"id": secrets.token_hex(4), **fields}, what), Client()
    _confirm("Added", insist(lambda: client.post(TriggerInfo, route, body=new)), as_json)


def edit(
    route: str,
    id: str,
    kind: type[WishEdit],
    options: Mapping[str, Any],
    clear: list[str],
    as_json: bool,
) -> None:
    fields = _fields(False, **options)
    if options["args"]:
        fields["arguments"] = _edited_arguments(route, id, options["routine"], options["args"])
    if not (fields or clear):
        raise click.UsageError("Say what should change: a new TEXT, an option, or --clear OPTION.")
    if fields.keys() & clear:
        raise click.UsageError("Give an option or clear it, not both.")
    changes = parse(kind, {**dict.fromkeys(clear), **fields}, "The edit")
    body, client = changes.model_dump(mode="json", exclude_unset=True), Client()
    _confirm("Edited", insist(lambda: client.patch(TriggerInfo, route, id, body=body)), as_json)


def _confirm(done: str, made: TriggerInfo, as_json: bool) -> None:
    if as_json:
        return show_json(made)
    state = {"active": "", "paused": " It is paused.", "ended": " It has no run to come."}
    where = made.body or "where you last spoke: a device, or the web app and `vagus chat`"
    folder = "" if made.remind else f"\nIt works in {made.folder or 'the workspace'}."
    return show(
        f"{done} {made.id}: {made}.{made.runs}{state[made.status]}\nResults go to {where}.{folder}"
    )


def _order(trigger: TriggerInfo) -> str:
    return f"{trigger.text.rstrip('.')}.{trigger.runs}" if trigger.routine else trigger.text


def add_steering(group: click.Group, route: str, noun: str) -> None:
    @group.command("list", help=f"List the {noun}s.")
    @json_option
    def list_all(as_json: bool) -> None:
        found = Client().get(list[TriggerInfo], route)
        if as_json:
            return show_json(found)
        if not found:
            return show(f"There is no {noun}. Add one with `vagus {group.name} add`.")
        rows = ([e.id, e.status, str(e), e.last_status or "", _order(e)] for e in found)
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
