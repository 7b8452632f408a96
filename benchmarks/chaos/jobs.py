"""The orders that are given, in the steps that the forgetful model understands."""

import random
from dataclasses import dataclass
from itertools import count
from typing import Literal, get_args

from tests.harness.forgetful import BODIES, literal, way_out
from vagus.core.orders import DecisionKind, Order, Step

_LAST_STEP_DECISIONS = ("REVISE_STEPS", "REPLACE_TASK", "DISCARD_TASK")
_TOOL_WEIGHTS = {"mark": 4, "smear": 3, "ease": 2, "blast": 1}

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


def job_name(goal: str) -> str:
    return goal.partition(":")[0]


def invent_job(name: str, rng: random.Random) -> Job:
    steps, labels, numbers = [], [], count(1)
    for size in rng.choices((1, 2, 3), (4, 1, 1), k=rng.randint(2, 4)):
        tools = rng.choices(list(_TOOL_WEIGHTS), list(_TOOL_WEIGHTS.values()), k=size)
        tools += ["look"] * rng.randrange(size)
        rng.shuffle(tools)
        turn = {f"{name}.{next(numbers)}": tool for tool in tools}
        labels += [label for label, tool in turn.items() if tool != "look"]
        steps.append(" & ".join(f"{rng.choice(BODIES)}__{t} {what}" for what, t in turn.items()))
    decision = rng.choice((*get_args(DecisionKind), "ADD_SUB_TASK", "ADD_SUB_TASK", *[None] * 6))
    if decision:
        place = len(steps) if decision in _LAST_STEP_DECISIONS else rng.randrange(len(steps))
        steps.insert(place, f"stuck {decision} {name}.h")
        if decision not in ("DISCARD_TASK", "REJECT_REQUEST"):
            labels += [step.split()[1] for step in way_out(f"{name}.h")]
    routine: list[Step] = [literal(step) if len(step.split()) == 2 else step for step in steps]
    route: Route = rng.choice(get_args(Route))
    order = Order(
        text=f"{name}: {'; '.join(steps)}",
        id=name if route == "rest" else rng.choice((name, None)),
        steps=tuple(rng.choice((routine, steps, []))),
        stack=rng.choice((None, None, "left", "right")),
        chat=name if route == "body" else None,
    )
    return Job(name, order, route, labels, "cancelled" if decision == "DISCARD_TASK" else "done")
