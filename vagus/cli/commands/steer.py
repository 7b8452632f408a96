"""The commands that send a task a signal. With no brain running, each starts one."""

import sys

import click

from vagus.cli.effects import note_receipt
from vagus.cli.job import job
from vagus.cli.tree import heading
from vagus.core.base import parse
from vagus.core.orders import Decision, Remark, Retry
from vagus.terminal import show

task_argument = click.argument("task_id", metavar="ID")


@click.command()
@task_argument
def pause(task_id: str) -> None:
    """Pause a task and its sub-tasks, interrupting the running call."""
    _steer(task_id, "pause", goes_on=False)


@click.command()
@task_argument
def resume(task_id: str) -> None:
    """Let a paused task go on.

    With no brain running, it starts one and follows the task.
    """
    _steer(task_id, "resume")


@click.command()
@task_argument
def cancel(task_id: str) -> None:
    """End a task and its sub-tasks. What they did stays, until `vagus undo`."""
    _steer(task_id, "cancel", goes_on=False)


@click.command()
@task_argument
@click.option("--budget", type=float, metavar="USD", help="The most that it may spend, in all.")
def retry(task_id: str, budget: float | None) -> None:
    """Have a waiting task try again.

    Use it once you have fixed what the task waits for, or to let it pass a limit.
    """
    _steer(task_id, "retry", parse(Retry, {"budget": budget}, "The retry"))


@click.command()
@task_argument
@click.argument("text", nargs=-1, required=True)
def reply(task_id: str, text: tuple[str, ...]) -> None:
    """Reply to a task's question."""
    _steer(task_id, "reply", parse(Remark, " ".join(text), "The reply"))


@click.command()
@task_argument
@click.argument("text", nargs=-1, required=True)
def correct(task_id: str, text: tuple[str, ...]) -> None:
    """Correct a running task, as in "no, the other folder"."""
    _steer(task_id, "correct", parse(Remark, " ".join(text), "The correction"))


@click.command()
@task_argument
@click.argument("decision")
@click.option("--step", "steps", multiple=True, help="A step; repeat it for each.")
@click.option("--goal", help="The goal of the sub-task or the replacement.")
@click.option("--guidance", default="", help="Advice that the model hears.")
def decide(
    task_id: str, decision: str, steps: tuple[str, ...], goal: str | None, guidance: str
) -> None:
    """Answer a task's request for help.

    \b
    DECISION is one of these, in either case:
      REVISE_STEPS    put --step ... in place of the failed step and all after it
      ADD_SUB_TASK    do --goal first, then try the step again
      REPLACE_TASK    cancel the task and do --goal instead
      DISCARD_TASK    cancel the task
      REJECT_REQUEST  try the step again, with --guidance
    """
    fields = {"decision": decision, "steps": steps, "goal": goal, "guidance": guidance}
    _steer(task_id, "decision", parse(Decision, fields, "The decision"))


def _steer(task_id: str, signal: str, body: object = None, *, goes_on: bool = True) -> None:
    with job(task_id) as current:
        task = current.signal(signal, body)
        if goes_on and current.brain.started:
            sys.exit(current.follow())
        if goes_on:
            current.keep_brain()
        show(*heading(task))
        if signal == "cancel":
            note_receipt(current.client, task_id)
