"""`vagus instructions`."""

import click

from vagus.cli.job import brain
from vagus.core.base import parse
from vagus.core.orders import DEFAULT_AGENT
from vagus.instructions.types import Instruction, NewInstruction, tidy
from vagus.sdk.results import whole_characters
from vagus.terminal import json_option, show, show_json

agent_option = click.option("--agent", metavar="NAME", help="Which agent's.")
text_argument = click.argument("words", nargs=-1, required=True, metavar="TEXT")


@click.group(invoke_without_command=True)
@agent_option
@json_option
@click.pass_context
def instructions(context: click.Context, agent: str | None, as_json: bool) -> None:
    """Say what to keep to in every chat, task and schedule."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"agent": agent, "as_json": as_json}}
    else:
        context.invoke(list_, agent=agent, as_json=as_json)


@instructions.command("list")
@agent_option
@json_option
def list_(agent: str | None, as_json: bool) -> None:
    """List them, oldest first."""
    with brain() as client:
        found = client.get(list[Instruction], "instructions", agent=agent)
    if as_json:
        show_json(found)
    elif found:
        for each in found:
            show(f"{each.id}  {each.text}".replace("\n", "\n" + " " * (len(each.id) + 2)))
    else:
        show('There are none. Add one: vagus instructions add "Use metric units"')


@instructions.command()
@text_argument
@agent_option
@json_option
def add(words: tuple[str, ...], agent: str | None, as_json: bool) -> None:
    """Add one. It holds from the next message or step on."""
    fields = {"text": _text(words), "agent": agent or DEFAULT_AGENT}
    new = parse(NewInstruction, fields, "The instruction")
    with brain() as client:
        _show(client.post(Instruction, "instructions", body=new), as_json)


@instructions.command()
@click.argument("id")
@text_argument
@json_option
def edit(id: str, words: tuple[str, ...], as_json: bool) -> None:
    """Give one other words."""
    text = _text(words)
    with brain() as client:
        _show(client.post(Instruction, "instructions", id, body={"text": text}), as_json)


@instructions.command()
@click.argument("id")
def remove(id: str) -> None:
    """Remove one."""
    with brain() as client:
        client.delete("instructions", id)
    show("Removed.")


def _text(words: tuple[str, ...]) -> str:
    return tidy(whole_characters(" ".join(words)))


def _show(instruction: Instruction, as_json: bool) -> None:
    if as_json:
        show_json(instruction)
    else:
        show(f"Instruction {instruction.id} holds from now on.")
