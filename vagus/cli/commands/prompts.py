"""`vagus prompts`."""

import click

from vagus.client import Client
from vagus.core.base import one_line
from vagus.core.views import Exchange, PromptsInfo
from vagus.terminal import as_json_text, json_option, local_time, show, show_json, show_table


@click.group(invoke_without_command=True, subcommand_metavar="[log [ID]]")
@json_option
@click.pass_context
def prompts(context: click.Context, as_json: bool) -> None:
    """List the prompts' variables and templates, or read their log."""
    if context.invoked_subcommand:
        return
    info = Client().get(PromptsInfo, "prompts")
    if as_json:
        show_json(info)
        return
    show_table(
        ["Variable", "From", "Holds"],
        ([f"${each.name}", each.source, each.description] for each in info.variables),
    )
    show()
    show_table(
        ["Template", "Whose", "File"],
        ([t.name, "yours" if t.overridden else "built in", t.path] for t in info.templates),
    )
    for error in info.errors:
        show(f"\nError: {error}", "red")


@prompts.command()
@click.argument("number", metavar="[ID]", type=click.IntRange(0, 2**31 - 1), required=False)
@click.option("--task", metavar="ID", help="Only this task's calls.")
@click.option("--limit", type=click.IntRange(min=1), default=30, help="How many; 30 by default.")
@json_option
def log(number: int | None, task: str | None, limit: int, as_json: bool) -> None:
    """List the latest model calls, or show what one sent and was answered."""
    client = Client()
    if number is not None:
        exchange = client.get(Exchange, "prompts", "log", str(number))
        show_json(exchange) if as_json else _show_exchange(exchange)
        return
    exchanges = client.get(list[Exchange], "prompts", "log", task=task, limit=limit)
    if as_json:
        show_json(exchanges)
    elif exchanges:
        _show_list(exchanges)
    else:
        show("The log holds no such model call.")


def _show_list(exchanges: list[Exchange]) -> None:
    rows = (
        [
            str(each.id),
            local_time(each.time),
            each.task,
            each.occasion,
            each.model,
            f"{each.input_tokens:,}",
            f"{each.output_tokens:,}",
            f"{each.cost:.4f}",
            f"{each.seconds:.1f}",
            one_line(each.summary, 60),
        ]
        for each in exchanges
    )
    show_table(["ID", "Time", "Task", "For", "Model", "In", "Out", "USD", "s", "Answer"], rows)


def _show_exchange(exchange: Exchange) -> None:
    _show_list([exchange])
    show(f"\nSent\n{as_json_text(exchange.sent)}\n\nAnswered\n{as_json_text(exchange.answered)}")
