"""`vagus when`, `vagus events` and `vagus webhook`."""

import shlex
from typing import Any

import click

from vagus.cli import triggers
from vagus.client import Client
from vagus.core.base import parse
from vagus.core.events import WEBHOOK, Event, EventKind, NewWebhook, Webhook
from vagus.terminal import json_option, local_time, show, show_json, show_table
from vagus.triggers.editing import RuleEdit
from vagus.triggers.spans import read_span
from vagus.triggers.types import NewRule

_if_option = click.option(
    "--if", "where", multiple=True, metavar="CONDITION", help="As in to=on, celsius>30."
)
_quiet_option = click.option(
    "--quiet",
    metavar="SPAN",
    callback=lambda _context, _option, span: (
        None if span is None else read_span(span).total_seconds()
    ),
    help="Leave this long between runs. By default 2s.",
)


@click.group()
def when() -> None:
    """Give an order each time an event comes."""


@when.command("add")
@click.argument("source")
@click.argument("event")
@click.argument("text", nargs=-1, metavar="TEXT")
@_if_option
@_quiet_option
@triggers.wish_options
@triggers.id_option
def add_rule(as_json: bool, **options: Any) -> None:
    """Add an event rule. `vagus events --kinds` lists each SOURCE and EVENT."""
    triggers.add("event-rules", NewRule, options, as_json)


@when.command("edit")
@click.argument("id")
@click.argument("text", nargs=-1, metavar="[TEXT]")
@click.option("--source", help="Listen to this body, or to webhook.")
@click.option("--event", help="Listen for this event.")
@_if_option
@_quiet_option
@triggers.wish_options
@triggers.clear_option(quiet="quiet", **{"if": "where"})
def edit_rule(id: str, clear: list[str], as_json: bool, **options: Any) -> None:
    """Change an event rule. What is not given stays as it is."""
    triggers.edit("event-rules", id, RuleEdit, options, clear, as_json)


triggers.add_steering(when, "event-rules", "rule")


@click.command()
@click.argument("source", required=False)
@click.option("--kinds", is_flag=True, help="List the kinds of event that can come.")
@click.option("--limit", type=click.IntRange(1, 1_000), default=20, show_default=True)
@json_option
def events(source: str | None, kinds: bool, limit: int, as_json: bool) -> None:
    """List the latest events, newest first."""
    found: list[Event] | list[EventKind]
    if kinds:
        every_kind = Client().get(list[EventKind], "events", "kinds")
        found = [kind for kind in every_kind if source in (None, kind.source)]
        headings, rows = ["About"], [[k.source, k.name, k.description] for k in found]
    else:
        found = Client().get(list[Event], "events", source=source, limit=limit)
        headings = ["Time", "Data"]
        rows = [[e.source, e.name, local_time(e.time), e.data_text] for e in found]
    if as_json:
        show_json(found)
    elif rows:
        show_table(["Source", "Event", *headings], rows)
    else:
        show("There are none yet. They come from bodies, and from `vagus webhook add NAME`.")


@click.group()
def webhook() -> None:
    """Let other programs send events over HTTP."""


@webhook.command("add")
@click.argument("name")
@json_option
def add_webhook(name: str, as_json: bool) -> None:
    """Make a webhook and its token. Adding a name again replaces its token."""
    made = Client().post(Webhook, "webhooks", body=parse(NewWebhook, {"name": name}, "The webhook"))
    if as_json:
        return show_json(made)
    show("Send it an event with:\n")
    show(f"  curl {shlex.quote(made.url)} -H 'Authorization: Bearer {made.token}' -d 'to=on'\n")
    show("The token is shown only this once. It may also follow the address, as ?token=TOKEN.")
    return show(f"To act on its events: vagus when add {WEBHOOK} {made.name} TEXT")


@webhook.command("list")
@json_option
def list_webhooks(as_json: bool) -> None:
    """List the webhooks."""
    found = Client().get(list[Webhook], "webhooks")
    if as_json:
        show_json(found)
    elif found:
        show_table(["Name", "Address"], ([each.name, each.url] for each in found))
    else:
        show("There is no webhook. Add one with `vagus webhook add NAME`.")


@webhook.command("remove")
@click.argument("name")
def remove_webhook(name: str) -> None:
    """Remove a webhook, and make its token worthless."""
    Client().delete("webhooks", name)
    show("Removed.")
