"""Things that happen at a body or come in by a webhook, and what is matched against them."""

import json
import operator
import re
from collections.abc import Iterator
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator, Field, JsonValue

from vagus.core.base import Input, JsonObject, Value
from vagus.core.tools import BodyName, ToolName

MAX_EVENT_BYTES = 256_000
# The source of every webhook's events, which are named after the webhook.
WEBHOOK = "webhook"

_CONDITION = re.compile(r"([^=!<>]+?)\s*(==|!=|<=|>=|=|<|>)\s*(.*)", re.DOTALL)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _fits(data: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(data, ensure_ascii=False).encode()) > MAX_EVENT_BYTES:
        raise ValueError(f"an event holds at most {MAX_EVENT_BYTES:,} bytes; send less")
    return data


def _is_condition(text: str) -> str:
    if not (parts := _CONDITION.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is no condition; write one like to=on or celsius>30")
    if parts[2] in _ORDERINGS and _number(parts[3]) is None:
        raise ValueError(f"in {text!r}, {parts[2]} needs a number after it")
    return text.strip()


EventData = Annotated[JsonObject, AfterValidator(_fits)]
Condition = Annotated[str, Field(max_length=500), AfterValidator(_is_condition)]


class Event(Value):
    source: str
    id: str
    name: ToolName
    data: EventData = {}
    time: datetime
    """By the source's clock."""
    received: datetime

    @property
    def label(self) -> str:
        return f"{self.source} {self.name}"

    @property
    def data_text(self) -> str:
        return json.dumps(self.data, ensure_ascii=False) if self.data else ""

    def repeats(self, earlier: "Event", seconds: float) -> bool:
        # A device with no clock of its own may start again in the past.
        return self.data == earlier.data and abs(self.time - earlier.time).total_seconds() < seconds


class EventPattern(Input):
    source: BodyName
    event: ToolName
    where: Annotated[tuple[Condition, ...], Field(max_length=20)] = ()

    def __str__(self) -> str:
        return " ".join([self.source, self.event, *(f"[{each}]" for each in self.where)])

    def matches(self, event: Event) -> bool:
        return (event.source, event.name) == (self.source, self.event) and all(
            _holds(condition, event.data) for condition in self.where
        )


class EventKind(Value):
    source: str
    name: str
    description: str = ""


class NewWebhook(Input):
    name: ToolName


class Webhook(Value):
    name: str
    url: str
    token: str | None = None
    """Given only when it is made."""


def _holds(condition: str, data: JsonValue) -> bool:
    parts = _CONDITION.fullmatch(condition)
    assert parts
    field, relation, wanted = parts.groups()
    found = list(_values_at(data, field.casefold()))
    if compare := _ORDERINGS.get(relation):
        numbers = (number for number in map(_number, found) if number is not None)
        return any(compare(number, float(wanted)) for number in numbers)
    return any(_equals(value, wanted.strip("\"'")) for value in found) != (relation == "!=")


def _values_at(data: JsonValue, path: str) -> Iterator[str]:
    """A list stands for each of its items, and a key may itself hold dots."""
    if isinstance(data, list):
        for item in data:
            yield from _values_at(item, path)
    elif isinstance(data, dict):
        for key, inner in data.items():
            if f"{path}.".startswith(head := f"{key.casefold()}."):
                yield from _values_at(inner, path[len(head) :])
    elif not path:
        yield data if isinstance(data, str) else json.dumps(data)


def _equals(value: str, wanted: str) -> bool:
    # Of a pattern's special characters, only the star is one here.
    pattern = re.sub(r"[\[?]", r"[\g<0>]", wanted.casefold())
    is_same_number = _number(value) is not None and _number(value) == _number(wanted)
    return is_same_number or fnmatchcase(value.casefold(), pattern)


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[-+]?(\d{1,15}\.?\d*|\.\d+)", text.strip()) else None
