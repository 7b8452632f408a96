"""States and signals of any earlier format, as today's. Each step is a pure function of JSON."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from vagus.core.base import FORMAT, ValueT
from vagus.store.migrations import format2

Json = dict[str, Any]

# By the format that each step makes. A state that is not named has stayed as it was.
STATES: dict[int, dict[str, Callable[[Json], Json]]] = {
    2: {"TaskState": format2.task, "AgentState": format2.agent},
    # Format 3 differs in its histories, which are signed.
    3: {},
}
SIGNALS: dict[int, Callable[[str, Json], Json]] = {2: format2.signal, 3: lambda _, payload: payload}


def state(kind: type[ValueT], data: Json) -> ValueT:
    for version in range(data.get("version", 1) + 1, FORMAT + 1):
        data = STATES[version].get(kind.__name__, dict)(data) | {"version": version}
    return kind.model_validate(data)


def signal(sent_in: int, name: str, payload: Any) -> Any:
    """Anyone may have sent it. One that is malformed stays so, and its reader refuses it."""
    for version in range(sent_in + 1, FORMAT + 1):
        with suppress(AttributeError, LookupError, TypeError):
            payload = SIGNALS[version](name, payload)
    return payload
