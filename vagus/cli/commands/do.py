"""`vagus do` and `vagus follow`."""

import re
import secrets
import sys
from pathlib import Path

import click

from vagus.cli.job import Job, job
from vagus.cli.plans import example_names, read_plan
from vagus.cli.setup.first_run import offer_setup
from vagus.cli.tree import Board
from vagus.client import Client, UnreachableError, insist
from vagus.core.base import one_line, parse
from vagus.core.orders import LAST_TASK, LOCAL_DESKTOP, LiteralCall, Order
from vagus.core.views import ENDED, Accepted, BrainInfo
from vagus.devices.types import RevokedBody
from vagus.errors import VagusError
from vagus.running.health import is_here
from vagus.settings import load_settings
from vagus.terminal import INTERRUPTED, json_option, note, show, show_json

# No vowels, so it spells nothing, and no look-alikes.
ID_LETTERS = "23456789bcdfghjkmnpqrstvwxz"
_ID = re.compile(r"[\w.:@+-]+", re.ASCII)


@click.command()
@click.argument("text", nargs=-1, metavar="TEXT")
@click.option("--step", "steps", multiple=True, help="A step of the plan; repeat it for each.")
@click.option(
    "--plan",
    metavar="FILE",
    help=f"Steps from a JSON file, or a shipped example: {', '.join(example_names())}.",
)
@click.option("--id", "task_id", metavar="ID", help="The task's id. If taken, follow that task.")
@click.option("--stack", metavar="NAME", help="Run on this stack, beside the others.")
@click.option("--after", metavar="ID", help="Wait until that task has ended, however it ends.")
@click.option(
    "--continue",
    "continues",
    is_flag=False,
    flag_value=LAST_TASK,
    metavar="[ID]",
    help="Follow up that ended task, or else the last one, with its transcript and its folder.",
)
@click.option("--detach", is_flag=True, help="Print the id once accepted, and leave it running.")
@click.option("--allow", multiple=True, metavar="A,B", help="Approve up front, as in shell,web.")
@click.option("--budget", type=float, metavar="USD", help="The most that the task may spend.")
@click.option("--agent", metavar="NAME", help="Give it to this agent.")
@json_option
def do(
    text: tuple[str, ...],
    steps: tuple[str, ...],
    plan: str | None,
    task_id: str | None,
    stack: str | None,
    after: str | None,
    continues: str | None,
    detach: bool,
    allow: tuple[str, ...],
    budget: float | None,
    agent: str | None,
    as_json: bool,
) -> None:
    """Give an order and follow it.

    Relative paths start from the current folder. With no brain running, one is started for the
    job. Ctrl-C pauses the task, and `vagus resume` takes it up again.

    The result goes to standard output. The exit code is 0 if the task is done, 1 if it is not,
    and 3 if it needs you and there is no terminal to ask in.
    """
    if plan is not None and steps:
        raise click.UsageError("Give --plan or --step, not both.")
    if continues and not text and not _ID.fullmatch(continues):
        # In `--continue "Add a test"` the option has taken the order for its value.
        text, continues = (continues,), LAST_TASK
    if plan is None and not text:
        raise click.UsageError('Say what should be done, as in: vagus do "Tidy this folder".')
    fields: dict[str, object] = {"steps": steps} if plan is None else read_plan(plan)
    if text:
        fields["text"] = " ".join(text)
    if task_id is None:
        task_id = "".join(secrets.choice(ID_LETTERS) for _ in range(7))
    fields |= {
        "id": task_id,
        "stack": stack,
        "after": after,
        "continues": continues,
        "allow": [word for words in allow for word in words.replace(",", " ").split()],
        "budget": budget,
        "agent": agent,
        "folder": str(Path.cwd()) if is_here(load_settings()) and not continues else None,
    }
    order = parse(Order, fields, "The order")
    is_routine = bool(order.steps) and all(isinstance(step, LiteralCall) for step in order.steps)
    if not is_routine:
        offer_setup()
    with job(task_id, new=True) as current:
        if current.brain.started and not is_routine:
            _name_models(current.client)
        for body in current.client.get(list[RevokedBody], "revoked"):
            if body.name == LOCAL_DESKTOP:
                note(body.notice, "yellow")
        accepted = _place(current.client, order)
        if accepted.repeated:
            note(f"The id {task_id} is taken, so the order was not given again.")
        elif continues and (earlier := current.client.task(task_id).continues):
            note(f"Following up task {earlier}: {one_line(current.client.task(earlier).goal, 80)}")
        if detach:
            current.keep_brain()
            show_json(accepted) if as_json else show(accepted.id)
            return
        try:
            sys.exit(current.follow(as_json=as_json))
        except KeyboardInterrupt:
            _pause(current)
            sys.exit(INTERRUPTED)


@click.command()
@click.argument("task_id", metavar="ID")
@json_option
def follow(task_id: str, as_json: bool) -> None:
    """Follow a task to its end, starting a brain if none runs.

    It asks, prints and exits as `vagus do` does. Ctrl-C only stops following.
    """
    with job(task_id) as current:
        current.client.task(task_id)
        sys.exit(current.follow(as_json=as_json))


def _name_models(client: Client) -> None:
    for model in dict.fromkeys(client.get(BrainInfo, "brain").models.values()):
        note(f"Model: {model}")


def _place(client: Client, order: Order) -> Accepted:
    """The order carries its own id, so it is safe to send again if the brain restarts."""
    try:
        return insist(
            lambda: client.post(Accepted, "orders", body=order),
            lambda: note("The brain did not answer. Sending the order again."),
        )
    except UnreachableError as error:
        if not error.may_have_heard:
            raise
        raise VagusError(f"{error} To give the order once, add --id {order.id}.") from None


def _pause(current: Job) -> None:
    note()
    try:
        task = Board.fetch(current.client, family=current.task_id).successor(current.task_id)
        if task and task.status in ENDED:
            note(f"Task {task.id} had already ended: {task.status}.")
            return
        name = current.task_id = task.id if task else current.task_id
        current.signal("pause")
    except VagusError as error:
        note(f"Task {current.task_id} could not be paused, and will go on. {error}")
    else:
        note(f"Paused. Go on with `vagus resume {name}`, or drop it with `vagus cancel {name}`.")
