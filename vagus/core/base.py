"""What every domain type shares."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, JsonValue, ValidationError

from vagus.errors import VagusError

MAX_NESTING = 32


class Value(BaseModel):
    """Immutable data. Unknown fields are ignored, so newer peers and older records both load."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Input(Value):
    """Data that a person writes, where an unknown field is a typing mistake."""

    model_config = ConfigDict(extra="forbid")


def _shallow(arguments: dict[str, JsonValue]) -> dict[str, JsonValue]:
    level: list[JsonValue] = [arguments]
    for _ in range(MAX_NESTING + 1):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
        ]
        if not level:
            return arguments
    raise ValueError(f"is nested more than {MAX_NESTING} levels deep")


JsonObject = Annotated[dict[str, JsonValue], AfterValidator(_shallow)]

ValueT = TypeVar("ValueT", bound=BaseModel)
ItemT = TypeVar("ItemT")


def explain(error: ValidationError) -> str:
    """A validation error as one line, without the offending values, which may be secret."""
    return explain_problems(error.errors())


def explain_problems(problems: Sequence[Mapping[str, Any]]) -> str:
    lines = [
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
        for problem in problems[:3]
    ]
    return one_line("; ".join(lines).replace("Value error, ", ""), 400)


def parse(kind: type[ValueT], data: object, what: str) -> ValueT:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise VagusError(f"{what} is not valid: {explain(error)}") from None


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def first_of_each(items: Iterable[ItemT], key: Callable[[ItemT], Hashable]) -> list[ItemT]:
    first: dict[Hashable, ItemT] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())


def digest(*parts: object) -> str:
    """A short fingerprint of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
