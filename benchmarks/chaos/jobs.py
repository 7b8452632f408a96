"""The orders that are given, in the steps that the forgetful model understands."""

import random
import re
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, get_args

from tests.harness.big_steps import big_step, invent_turn, is_big
from tests.harness.forgetful import literal, way_out
from vagus.core.orders import DecisionKind, Order, Step

_LAST_STEP_DECISIONS = ("REVISE_STEPS", "REPLACE_TASK", "DISCARD_TASK")

Route = Literal["rest", "signal", "body"]


@dataclass
class Job:
    name: str
    order: Order
    route: Route
    labels: list[str]
    """The effects that it must have."""
    ending: Literal["done", "cancelled"] = "done"
    owed: bool = False
    """Its order was acknowledged."""
    big_steps: list[str] = field(default_factory=list)
    stopped: bool = False
    """It or a worker of it was cancelled, terminated or undone, so it may be left half done."""
    undone_before: float = 0
    """When the latest undo that reported success was asked for."""


def job_name(goal: str) -> str:
    return goal.partition(":")[0]


def job_behind(text: str) -> str:
    """Of a label, or of the goal of any task: a sub-task's and a worker's too."""
    return next(iter(re.findall(r"\bj\d+", text)), "")


def invent_job(name: str, rng: random.Random, big: str | None) -> Job:
    """`big` is the kind of its one big step."""
    steps, labels, names = [], [], (f"{name}.{number}" for number in count(1))
    for size in rng.choices(
        (1, 2, 3), (4, 1, 1), k=rng.randint(0, 1) if big else rng.randint(2, 4)
    ):
        step, own = invent_turn(size, names, rng)
        steps.append(step)
        labels += own
    if big:
        step = f"{big} {rng.randrange(10**6)}/0 {next(names)}"
        steps.insert(rng.randint(0, len(steps)), step)
        labels += big_step(step).labels
    decision = rng.choice((*get_args(DecisionKind), "ADD_SUB_TASK", "ADD_SUB_TASK", *[None] * 6))
    if decision:
        place = len(steps) if decision in _LAST_STEP_DECISIONS else rng.randrange(len(steps))
        steps.insert(place, f"stuck {decision} {name}.h")
        if decision not in ("DISCARD_TASK", "REJECT_REQUEST"):
            labels += [step.split()[1] for step in way_out(f"{name}.h")]
    routine: list[Step] = [
        literal(step) if is_big(step) or len(step.split()) == 2 else step for step in steps
    ]
    route: Route = rng.choice(get_args(Route))
    order = Order(
        text=f"{name}: {'; '.join(steps)}",
        id=name if route == "rest" else rng.choice((name, None)),
        steps=tuple(rng.choice((routine, steps, []))),
        stack=rng.choice((None, None, "left", "right")),
        chat=name if route == "body" else None,
    )
    job = Job(name, order, route, labels, big_steps=list(filter(is_big, steps)))
    if decision == "DISCARD_TASK":
        job.ending = "cancelled"
    return job
