"""`vagus setup`."""

import sys

import click

from vagus.cli.commands.connect import QUESTION, FormKinds
from vagus.cli.setup.connecting import Connector
from vagus.cli.setup.wizard import AUTOMATIC, KINDS, OLLAMA, SERVER, Given, Wizard
from vagus.errors import VagusError
from vagus.models import ollama
from vagus.models.choice import LOCAL
from vagus.settings import load_settings
from vagus.terminal import can_ask, json_option, note, safe_line, show, show_json, show_table


@click.group(cls=FormKinds, invoke_without_command=True, subcommand_metavar="[KIND [OPTIONS]]")
@click.option(
    "--provider",
    type=click.Choice(KINDS, case_sensitive=False),
    metavar="NAME",
    help=f"One of: {', '.join(KINDS)}.",
)
@click.option("--model", default="", metavar="NAME", help="Without it, the first on offer.")
@click.option("--url", default="", metavar="URL", help="The server's address, or a region's.")
@click.option("--key-stdin", is_flag=True, help="Read the API key from standard input.")
@click.option("--no-try", is_flag=True, help="Save the model without trying it.")
@click.option("--list", "lists", is_flag=True, help="Only list the providers, or one's models.")
@json_option
@click.pass_context
def setup(
    context: click.Context,
    provider: str | None,
    model: str,
    url: str,
    key_stdin: bool,
    no_try: bool,
    lists: bool,
    as_json: bool,
) -> None:
    """Choose a model, and connect a chat app or a service.

    In a terminal it asks for what the options leave open. A running brain takes the model at
    once. Without a terminal:

    \b
      echo "$KEY" | vagus setup --provider anthropic --key-stdin

    With a KIND, it is `vagus connect KIND`.
    """
    if context.invoked_subcommand:
        if any(context.params.values()):
            raise click.UsageError("These options are for a model. Give a KIND's own after it.")
        return
    if as_json and not lists:
        raise click.UsageError("--json goes with --list.")
    asks = can_ask() and not (key_stdin or lists)
    kind = provider or _kind_of(model, url)
    if not (kind or asks or lists):
        raise click.UsageError(f"With no terminal to ask in, give --provider: {', '.join(KINDS)}.")
    if kind in (LOCAL, AUTOMATIC) and (url or key_stdin or lists or (provider and model)):
        raise click.UsageError(f"--provider {kind} takes no other option.")
    if not provider and kind == OLLAMA:
        model = model.partition("/")[2]
    given = Given(model=model, url=url, key=_piped_key() if key_stdin else "", tries=not no_try)
    wizard = Wizard(load_settings(), asks=asks)
    if lists:
        _list(wizard, kind, given, as_json)
        return
    wizard.require_changeable()
    wizard.run(kind or wizard.pick_kind(), given)
    if asks and not kind:
        Connector(load_settings(), asks=True).offer(f"{QUESTION} `vagus connect` does this later.")


def _kind_of(model: str, url: str) -> str | None:
    """A name as litellm writes it says its provider, which may be one that is not in the menu."""
    if ollama.is_ollama(model):
        return OLLAMA
    if "/" in model or model == LOCAL:
        return model.partition("/")[0]
    return SERVER if url else None


def _piped_key() -> str:
    if key := sys.stdin.buffer.readline().decode("utf-8-sig", "replace").strip():
        return key
    raise VagusError("Standard input holds no key. Pipe it in, or leave out --key-stdin.")


def _list(wizard: Wizard, kind: str | None, given: Given, as_json: bool) -> None:
    if kind is None:
        if as_json:
            show_json([{"name": n, "label": label, "takes": t} for n, label, t in wizard.kinds()])
        else:
            show_table(["Name", "Provider", "Takes"], wizard.kinds())
        return
    offer = wizard.list_models(kind, given)
    if offer.problem and (offer.key_refused or not offer.models):
        raise VagusError(offer.problem)
    if offer.problem:
        note(safe_line(offer.problem, 400), "yellow")
    if as_json:
        show_json([{"name": name, "cloud": name in offer.cloud} for name in offer.models])
        return
    for name in offer.models:
        show(f"{name} (cloud)" if name in offer.cloud else name)
