"""What every domain type shares."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, JsonValue, TypeAdapter, ValidationError
from pydantic_core import SchemaValidator, core_schema

from vagus.errors import VagusError

MAX_NESTING = 32
# Of workflows' states. docs/contributing.md says when to raise it.
FORMAT = 3


class Value(BaseModel):
    """Immutable data. Unknown fields are ignored, so newer peers and older records both load."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, json_schema_serialization_defaults_required=True
    )

    def but(self, **changes: Any) -> Self:
        """A copy with other values, each checked against its field. No model validator runs."""
        kind = type(self)
        copy = self.model_copy(update={n: _checked(kind, n, v) for n, v in changes.items()})
        for name in vars(copy).keys() - kind.__pydantic_fields__.keys():
            if isinstance(getattr(kind, name, None), cached_property):
                del vars(copy)[name]
        return copy


def _checked(kind: type[Value], name: str, value: Any) -> Any:
    try:
        valid = _validator(kind, name).validate_python(value, strict=True)
    except ValidationError as error:
        raise ValueError(f"{kind.__name__}.{name} is not valid: {explain(error)}") from None
    return value if valid is value or valid == value else valid


@cache
def _validator(kind: type[Value], name: str) -> SchemaValidator:
    kind.model_rebuild()  # Resolves forward references, if nothing has yet.
    if not (field := kind.model_fields.get(name)):
        raise TypeError(f"{kind.__name__} has no field {name!r}")
    schema = TypeAdapter(field.rebuild_annotation()).core_schema
    return SchemaValidator(_by_class(schema), {"allow_inf_nan": False})


def _by_class(schema: Any) -> Any:
    """Looks into no nested model, named tuple or free JSON: there may be thousands of them."""
    if type(schema) is list:
        return [_by_class(inner) for inner in schema]
    if type(schema) is not dict:
        return schema
    inner, ref = schema, schema.get("ref")
    if ref and ref.startswith("pydantic.types.JsonValue"):
        return core_schema.any_schema(ref=ref)
    while ref and inner["type"] in ("function-after", "function-wrap"):
        inner = inner["schema"]
    if inner.get("type") in ("model", "named-tuple"):
        return core_schema.is_instance_schema(inner["cls"], ref=ref)
    return {key: _by_class(inner) for key, inner in schema.items()}


class Input(Value):
    """Data that a person writes, where an unknown field is a typing mistake."""

    model_config = ConfigDict(extra="forbid")


class Versioned(Value):
    """A workflow's whole state."""

    version: int = FORMAT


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


def strings_in(value: object) -> Iterator[str]:
    """Of JSON data, at any depth. Keys are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def unescaped(text: str) -> str:
    """If it is JSON, its keys and strings, a line each: an escape would join the next word."""
    if not text.startswith(("[", "{", '"')):
        return text
    try:
        data = json.loads(text, object_pairs_hook=lambda pairs: [list(pair) for pair in pairs])
        return "\n".join(strings_in(data))
    except (ValueError, RecursionError):
        return text


def digest(*parts: object) -> str:
    """A short fingerprint of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
