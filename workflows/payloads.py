"""Reading a signal's payload. Anyone at Temporal's port can send one, so none may wedge us."""

from collections.abc import Sequence
from typing import Any

from temporalio import workflow

from vagus.core.base import ValueT, parse
from vagus.errors import VagusError

REFUSALS_KEPT = 5


def read(kind: type[ValueT], signal: str, payload: Sequence[Any]) -> ValueT:
    try:
        if len(payload) > 1:
            raise VagusError(f"The signal '{signal}' takes one JSON value, not {len(payload)}")
        data = payload[0] if payload and payload[0] is not None else {}
        return parse(kind, data, f"The signal '{signal}'")
    except VagusError as error:
        raise VagusError(f"{error}. It was ignored; docs/temporal.md gives its form.") from None


def refused(earlier: tuple[str, ...], error: VagusError) -> tuple[str, ...]:
    workflow.logger.warning("%s: %s", workflow.info().workflow_id, error)
    return (*earlier, str(error))[-REFUSALS_KEPT:]
