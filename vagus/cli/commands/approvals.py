"""Approvals, and the standing rules that they leave."""

import shlex

import click

from vagus.cli.asking import describe, suggested_start
from vagus.client import Client
from vagus.core.views import ApprovalInfo, RuleInfo
from vagus.terminal import json_option, local_time, safe_line, show, show_json, show_table


@click.command()
@json_option
def approvals(as_json: bool) -> None:
    """List the calls that wait for your approval."""
    waiting = Client().get(list[ApprovalInfo], "approvals")
    if as_json:
        show_json(waiting)
        return
    for approval in waiting:
        show(f"{describe(approval)}\n  --always   {safe_line(approval.like, 1_000)}")
        if start := suggested_start(approval):
            show(f"  --starting {shlex.quote(start[0])}  {start[1]}")
        show("")
    show("Answer with `vagus approve ID` or `vagus deny ID`." if waiting else "Nothing waits.")


@click.command()
@click.argument("approval", metavar="ID")
@click.option(
    "--task",
    is_flag=True,
    help="Allow this tool for the rest of this task, or of a worker's whole order.",
)
@click.option("--always", is_flag=True, help="Allow calls like this from now on.")
@click.option(
    "--starting", metavar="WORDS", help="Always allow commands that start so, in this folder."
)
def approve(approval: str, task: bool, always: bool, starting: str | None) -> None:
    """Allow a call that waits. `vagus approvals` gives the ID."""
    always = always or starting is not None
    if task and always:
        raise click.UsageError("Give --task or --always, not both.")
    answer = "always" if always else "task" if task else "allow"
    Client().send("approvals", approval, body={"answer": answer, "starting": starting})
    show("Allowed from now on; `vagus rules` lists such rules." if always else "Allowed.")


@click.command()
@click.argument("approval", metavar="ID")
@click.option("--reason", default="", help="Why not. The model hears it.")
def deny(approval: str, reason: str) -> None:
    """Refuse a call that waits."""
    Client().send("approvals", approval, body={"answer": "deny", "reason": reason})
    show("Denied.")


@click.group(invoke_without_command=True, subcommand_metavar="[remove ID]")
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """List or remove the rules that `approve --always` made."""
    if context.invoked_subcommand:
        return
    standing = Client().get(list[RuleInfo], "rules")
    if as_json:
        show_json(standing)
    elif standing:
        rows = ([rule.id, rule.tool, local_time(rule.created), rule.like] for rule in standing)
        show_table(["ID", "Tool", "Since", "Allows"], rows)
    else:
        show("There are no standing rules.")


@rules.command()
@click.argument("rule", metavar="ID")
def remove(rule: str) -> None:
    """Remove a rule, so that such calls are asked about again."""
    Client().delete("rules", rule)
    show("Removed.")
