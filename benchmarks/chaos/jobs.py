"""The orders that are given, and the scripted model that works on them.

A step reads `BODY__TOOL LABEL`, or `stuck DECISION LABEL` if it is to ask for help.
"""

import random
import re
import time
from dataclasses import dataclass
from typing import Literal, get_args

from tests.harness.scripted_model import Answer, Request, call
from vagus.core.orders import DecisionKind, LiteralCall, Order, Step

BODIES = ("alpha", "beta")
THINKING_SECONDS = 0.1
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


def job_name(goal: str) -> str:
    return goal.partition(":")[0]


def literal(step: str) -> LiteralCall:
    tool, label = step.split()
    return LiteralCall(tool=tool, arguments={"label": label}, text=step)


def invent_job(name: str, rng: random.Random) -> Job:
    labels = [f"{name}.{number}" for number in range(1, rng.randint(2, 4) + 1)]
    tools = rng.choices(("mark", "ease", "blast"), (5, 2, 1), k=len(labels))
    steps = [f"{rng.choice(BODIES)}__{t} {label}" for t, label in zip(tools, labels, strict=True)]
    decision = rng.choice((*get_args(DecisionKind), "ADD_SUB_TASK", "ADD_SUB_TASK", *[None] * 6))
    if decision:
        place = len(steps) if decision in _LAST_STEP_DECISIONS else rng.randrange(len(steps))
        steps.insert(place, f"stuck {decision} {name}.h")
        if decision not in ("DISCARD_TASK", "REJECT_REQUEST"):
            labels += [step.split()[1] for step in _way_out(f"{name}.h")]
    routine: list[Step] = [step if step.startswith("stuck") else literal(step) for step in steps]
    route: Route = rng.choice(get_args(Route))
    order = Order(
        text=f"{name}: {'; '.join(steps)}",
        id=name if route == "rest" else rng.choice((name, None)),
        steps=tuple(rng.choice((routine, steps, []))),
        stack=rng.choice((None, None, None, "side")),
        chat=name if route == "body" else None,
    )
    return Job(name, order, route, labels, "cancelled" if decision == "DISCARD_TASK" else "done")


def forgetful(request: Request) -> Answer:
    """Repeats any step, the current one or an earlier, whose success it cannot see."""
    time.sleep(THINKING_SECONDS)
    match request.occasion:
        case "plan":
            return call("plan", steps=_after(r"Order from the owner: \S+: ", request).split("; "))
        case "decide":
            return _decide(*_after(r"Failed step: \d+\. stuck ", request).split())
        case "verdict":
            return call("verdict", achieved=True, reason="Every step has its result.")
        case "step_done":
            return _work(request)
    return "I have nothing to add."


def _work(request: Request) -> Answer:
    seen = request.text
    earlier = re.findall(r"^\d+\. (.*) \(done\)$", request.attempt[0]["content"], re.MULTILINE)
    for step in (*earlier, request.step):
        tool, *_, label = step.split()
        if tool != "stuck" and f"did {label}." not in seen:
            return call(tool, label=label)
    ways_on = (f"Clear {label} (done)", f"Go on with {label}")
    if tool == "stuck" and not any(way in seen for way in ways_on):
        return call("ask_for_help", reason=request.step)
    return call("step_done", result=f"Finished {label}")


def _decide(decision: str, label: str) -> Answer:
    if decision in ("REJECT_REQUEST", "DISCARD_TASK"):
        return call("decide", decision=decision, guidance=f"Go on with {label}")
    return call("decide", decision=decision, goal=f"Clear {label}", steps=_way_out(label))


def _way_out(label: str) -> list[str]:
    return [f"{body}__mark {label}{number}" for number, body in enumerate(BODIES, 1)]


def _after(pattern: str, request: Request) -> str:
    return str(re.findall(f"{pattern}(.*)", request.text)[-1])
