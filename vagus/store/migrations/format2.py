"""JSON that format 1 stored, as format 2 has it. It is pure, and knows none of today's types."""

from typing import Any

Json = dict[str, Any]

_RENAMED = {
    "source": "tainted_by",
    "doubtful": "unknown_outcomes",
    "turn": "message",
    "errand": "trigger",
}
_WAITS = {
    "approval": "ForApproval",
    "decision": "ForDecision",
    "question": "ForReply",
    "mend": "ForFix",
    "budget": "ForBudget",
    "body": "ForBody",
    "provider": "ForProvider",
    "event": "ForEvent",
}


def renamed(data: Json) -> Json:
    """For a scope, an order's origin, a remark, a trigger's maker, and what a chat has saved."""
    return {_RENAMED.get(key, key): value for key, value in data.items()}


def order(old: Json) -> Json:
    return old | {"origin": renamed(old["origin"])} if old.get("origin") else old


def wait(old: Json | None) -> Json | None:
    if old is None:
        return None
    kind = "AfterFault" if old["kind"] == "mend" and old.get("seconds") else _WAITS[old["kind"]]
    # Each class takes the one of these that it has.
    target = dict.fromkeys(("body", "call", "account"), old.get("target"))
    return old | target | {"type": kind, "request": old.get("approval")}


def view(old: Json) -> Json:
    return old | {
        "scope": renamed(old["scope"]),
        "order": old.get("order") and order(old["order"]),
        "wait": wait(old.get("wait")),
    }


def plan(old: Json | None) -> Json | None:
    return old and {"id": old["id"], "length": len(old["labels"])}


def calls(old: list[Json]) -> list[Json]:
    return [call | {"plan": plan(call["plan"])} for call in old]


def loop(old: Json) -> Json:
    return old | {"scope": renamed(old["scope"]), "pending": calls(old["pending"])}


def help_request(old: Json) -> Json:
    return old | {"scope": renamed(old["scope"])}


def task(old: Json) -> Json:
    return old | {
        "phase": _phase(old),
        "loop": loop(old["loop"]),
        "plan": plan(old["plan"]),
        "step": {
            "index": old["step"],
            "attempt": old["attempt"],
            "opened": old["marked"],
            "errors": old["errors"],
            "verified_failure": old["failed_act"],
        },
        "tally": {name: old[name] for name in ("revisions", "helps", "model_worked", "acted")},
        "epoch": str(old["epoch"]),
        "cancelled": "Cancelled." if old["cancelled"] else None,
    }


def _phase(old: Json) -> Json:
    if old["outcome"]:
        return {"name": "ended", "outcome": old["outcome"]}
    phase = _work(old)
    if old["loop"]["wait"]:
        phase = {"name": "waiting", "wait": wait(old["loop"]["wait"]), "then": phase}
    if old["loop"]["cursor"]["head"] is None:
        return {"name": "starting", "steps": old["given"], "then": phase}
    return phase


def _work(old: Json) -> Json:
    if old["help"]:
        return {"name": "asking_for_help", "request": help_request(old["help"])}
    if old["after"]:
        return {"name": "queued", "after": old["after"]}
    if old["decision"]:
        request = old["decision"]["request"] or old["loop"]["cursor"]["head"]
        return {"name": "obeying", "decision": old["decision"] | {"request": request}}
    if child := old["child"]:
        return dict(child) | {
            "name": "delegating",
            "child": child["id"],
            "told_to_pause": old["paused"],
        }
    if not old["accepted"]:
        return {"name": "judging"}
    if old["plan"] is None:
        return {"name": "planning"}
    if old["stage"] in ("opening", "checking"):
        return {"name": old["stage"], "result": old["result"]}
    return {
        "name": "working",
        "literal": old["stage"] == "literal",
        "done_refused": old["done_refused"],
    }


def claim(old: Json) -> Json:
    # Any stamp shows that its task has spoken. An open help request comes with its next claim.
    return old | {"help": None, "stamp": 1}


def agent(old: Json) -> Json:
    return old | {
        "stacks": {name: [[*s[:8], 1] for s in stack] for name, stack in old["stacks"].items()},
        "orders": [each | {"order": order(each["order"])} for each in old["orders"]],
        "claims": [claim(each) for each in old["claims"]],
        "helps": {},
    }


def signal(name: str, old: Json) -> Json:
    match name:
        case "order":
            return order(old)
        case "claim":
            return claim(old)
        case "hold":
            return old | {"wait": wait(old["wait"])}
        case "reply" | "correct":
            return renamed(old)
    return old


def trigger(old: Json) -> Json:
    rest = {key: value for key, value in old.items() if key != "trigger"}
    return rest | {"pattern": old.get("trigger"), "maker": renamed(old["maker"])}
