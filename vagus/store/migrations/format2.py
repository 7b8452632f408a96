"""JSON that format 1 stored, as format 2 has it. It is pure, and knows none of today's types."""

from typing import Any

Json = dict[str, Any]

_RENAMED = {
    "source": "tainted_by",
    "doubtful": "unknown_outcomes",
    "turn": "message",
    "errand": "trigger",
}


def renamed(data: Json) -> Json:
    """For a scope, an order's origin, a remark, a trigger's maker, and what a chat has saved."""
    return {_RENAMED.get(key, key): value for key, value in data.items()}


def order(old: Json) -> Json:
    return old | {"origin": renamed(old["origin"])} if old.get("origin") else old


def view(old: Json) -> Json:
    return old | {"scope": renamed(old["scope"]), "order": old.get("order") and order(old["order"])}


def trigger(old: Json) -> Json:
    rest = {key: value for key, value in old.items() if key != "trigger"}
    return rest | {"pattern": old.get("trigger"), "maker": renamed(old["maker"])}
