"""A scripted model that repeats whatever it cannot see done, so that a lost result shows.

A step reads `BODY__TOOL LABEL`, several of those joined by ` & ` if they are to be one turn, or
`stuck DECISION LABEL` if it is to ask for help.
"""

import re
import time

from tests.harness.scripted_model import Answer, Request, call
from vagus.core.orders import LiteralCall

BODIES = ("alpha", "beta")
THINKING_SECONDS = 0.1


def literal(step: str) -> LiteralCall:
    tool, label = step.split()
    return LiteralCall(tool=tool, arguments={"label": label}, text=step)


def forgetful(request: Request) -> Answer:
    time.sleep(THINKING_SECONDS)
    match request.occasion:
        case "plan":
            return call("plan", steps=_after(r"Order from the owner: \S+: ", request).split("; "))
        case "decide":
            return _decide(_after(r"Failed step: \d+\. ", request))
        case "verdict":
            return call("verdict", achieved=True, reason="Every step has its result.")
        case "step_done":
            return _work(request)
    return "I have nothing to add."


def _work(request: Request) -> Answer:
    seen = request.text
    earlier = re.findall(r"^\d+\. (.*) \(done\)$", request.attempt[0]["content"], re.MULTILINE)
    for step in (*earlier, request.step):
        calls = [] if step.startswith("stuck") else map(str.split, step.split(" & "))
        if due := [call(tool, label=what) for tool, what in calls if f"did {what}." not in seen]:
            return due
    label = request.step.split()[-1]
    ways_on = (f"Clear {label} (done)", f"Go on with {label}")
    if request.step.startswith("stuck") and not any(way in seen for way in ways_on):
        return call("ask_for_help", reason=request.step)
    return call("step_done", result=f"Finished {label}")


def _decide(step: str) -> Answer:
    if not step.startswith("stuck"):
        # Faults have used up its attempts.
        return call("decide", decision="REJECT_REQUEST", guidance="Try again.")
    _, decision, label = step.split()
    if decision in ("REJECT_REQUEST", "DISCARD_TASK"):
        return call("decide", decision=decision, guidance=f"Go on with {label}")
    return call("decide", decision=decision, goal=f"Clear {label}", steps=way_out(label))


def way_out(label: str) -> list[str]:
    """The steps of a revised plan, a sub-task or a replacement."""
    return [f"{body}__mark {label}{number}" for number, body in enumerate(BODIES, 1)]


def _after(pattern: str, request: Request) -> str:
    return str(re.findall(f"{pattern}(.*)", request.text)[-1])
