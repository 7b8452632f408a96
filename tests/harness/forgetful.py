"""A scripted model that repeats whatever it cannot see done, so that a lost result shows.

A step reads `BODY__TOOL LABEL`, several of those joined by ` & ` if they are to be one turn, or
`stuck DECISION LABEL` if it is to ask for help. For scripts and workers, see big_steps.py.
"""

import json
import re
import secrets
import time

from tests.harness.big_steps import BODIES, ECHO, BigStep, big_step, finished, is_big
from tests.harness.scripted_model import Answer, Call, Request, call
from vagus.core.orders import LiteralCall

THINKING_SECONDS = 0.1


def literal(step: str) -> LiteralCall:
    if is_big(step):
        big = big_step(step)
        return LiteralCall(tool=big.tool, arguments=big.arguments, text=step)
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
        case "answer" if ECHO in request.text:
            # Never the same twice, as with a real model.
            return call("answer", echo=f"{_after(ECHO, request)}+{secrets.randbelow(10**6)}")
        case "step_done":
            return _work(request)
    return "I have nothing to add."


def _work(request: Request) -> Answer:
    seen = request.text
    earlier = re.findall(r"^\d+\. (.*) \(done\)$", request.attempt[0]["content"], re.MULTILINE)
    for step in (*earlier, request.step):
        if is_big(step):
            if _result_of(big := big_step(step), request) is None:
                return Call(big.tool, big.arguments)
            continue
        calls = [] if step.startswith("stuck") else map(str.split, step.split(" & "))
        if due := [call(tool, label=what) for tool, what in calls if f"did {what}." not in seen]:
            return due
    label = request.step.split()[-1]
    ways_on = (f"Clear {label} (done)", f"Go on with {label}")
    if request.step.startswith("stuck") and not any(way in seen for way in ways_on):
        return call("ask_for_help", reason=request.step)
    if is_big(request.step):
        big = big_step(request.step)
        if not big.is_whole(result := _result_of(big, request) or ""):
            # Running it again would repeat its effects.
            return call("step_done", result=f"Broke off: {result}")
    return call("step_done", result=finished(request.step))


def _result_of(big: BigStep, request: Request) -> str | None:
    calls = (made for message in request.messages for made in message.get("tool_calls") or ())
    ids = {
        made["id"] for made in calls if json.loads(made["function"]["arguments"]) == big.arguments
    }
    results = (each["content"] for each in request.messages if each.get("tool_call_id") in ids)
    return next(results, None)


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
