"""Connecting, listing and disconnecting the bodies that need only settings."""

from functools import partial

import click

from vagus.cli.forms import options_of, secrets_help
from vagus.cli.setup.connecting import Connector, claim_words
from vagus.connections.kinds import all_kinds, find_kind, spelt
from vagus.connections.types import BodyKind
from vagus.settings import load_settings
from vagus.terminal import can_ask, json_option, note, safe_line, show, show_json, show_table

QUESTION = "What shall Vagus be connected to?"


class FormKinds(click.Group):
    """A command for each kind that can be connected."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [spelt(each.kind) for each in all_kinds()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        kind = find_kind(cmd_name)
        options: list[click.Parameter] = [
            click.Option(["--name"], default=kind.name, help="For a second one of this kind."),
            *options_of(kind.form),
            click.Option(["--no-wait"], is_flag=True, help="Do not wait for it to start."),
            click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, and ask nothing."),
        ]
        steps = (f"{number}. {step}" for number, step in enumerate(kind.form.steps, 1))
        return click.Command(
            spelt(kind.kind),
            callback=partial(_connect, kind),
            params=options,
            help="\n\n".join([kind.form.about, *steps]),
            short_help=kind.form.about,
            epilog=secrets_help(kind.form),
        )


def _connect(
    kind: BodyKind, /, name: str, no_wait: bool, as_json: bool, **options: str | bool | None
) -> None:
    connector = Connector(load_settings(), asks=can_ask() and not as_json)
    info = connector.connect(kind, name.strip(), options, waits=not no_wait)
    if as_json:
        show_json(info)


@click.group(cls=FormKinds, invoke_without_command=True, subcommand_metavar="[KIND [OPTIONS]]")
@click.pass_context
def connect(context: click.Context) -> None:
    """Connect a chat app or a service, which `vagus up` then runs.

    The settings are tried, and saved if they work. In a terminal it asks for what the options
    leave open. Run it again to change them, or to try again after a failure.
    """
    if context.invoked_subcommand:
        return
    if not can_ask():
        kinds = ", ".join(spelt(each.kind) for each in all_kinds())
        raise click.UsageError(f"With no terminal to ask in, name a kind: {kinds}.")
    Connector(load_settings(), asks=True).offer(QUESTION)


@click.command()
@json_option
def connections(as_json: bool) -> None:
    """List what is connected, and how each is doing."""
    found = Connector(load_settings(), asks=False).describe_all()
    if as_json:
        show_json(found)
        return
    if not found:
        show("Nothing is connected. `vagus connect` offers what can be.")
        return
    rows = (
        [c.name, spelt(c.kind), f"{c.state}, by hand" if c.by_hand else c.state, c.account]
        for c in found
    )
    show_table(["Name", "Kind", "State", "Account"], rows)
    for each in found:
        if each.problem:
            show(f"{each.name}: {safe_line(each.problem, 1_000)}", "red")
        if each.code:
            show(claim_words(each))
    if any(each.state == "stopped" for each in found):
        note("`vagus up` runs them. Where it is not used: vagus body KIND --name NAME")


@click.command()
@click.argument("name")
def disconnect(name: str) -> None:
    """Stop a connection, erase its secrets and unpair it.

    Its journal stays, so nothing is done twice if it is connected again.
    """
    show(f"Disconnected {Connector(load_settings(), asks=False).disconnect(name)}.")
