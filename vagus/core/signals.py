"""Reading a signal's payload. Anyone at Temporal's port can send one, so none may wedge us."""

from collections.abc import Sequence
from typing import Any

from vagus.core.base import ValueT, parse
from vagus.errors import VagusError

REFUSALS_KEPT = 5

Payload = Sequence[Any]


def read(kind: type[ValueT], signal: str, payload: Payload) -> ValueT:
    if len(payload) > 1:
        raise VagusError(f"The signal '{signal}' takes one JSON value, not {len(payload)}")
    data = payload[0] if payload and payload[0] is not None else {}
    return parse(kind, data, f"The signal '{signal}'")


def text(payload: Payload) -> str:
    return "".join(map(str, payload))


def refused(earlier: tuple[str, ...], error: VagusError) -> tuple[str, ...]:
    refusal = f"{error}. It was ignored; docs/temporal.md gives its form."
    return (*earlier, refusal)[-REFUSALS_KEPT:]
