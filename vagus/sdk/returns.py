"""What a script gets from a tool, as a JSON Schema that holds no references."""

import json
import types
import typing
from collections import abc
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import get_type_hints, is_typeddict

from vagus.core.tools import ToolSpec
from vagus.sdk.context import NeedsApproval
from vagus.sdk.results import Attachment, Illustrated

Schema = dict[str, Any]

FILE: Schema = {"type": "string", "format": "binary"}
ILLUSTRATED: Schema = {
    "type": "object",
    "title": "Illustrated",
    "properties": {"text": {"type": "string"}, "pictures": {"type": "array", "items": FILE}},
    "required": ["text", "pictures"],
}

# What lies deeper or further on, as in a type that holds itself, is left as any value.
MAX_DEPTH = 6
MAX_PARTS = 500
MAX_CHARACTERS = 40_000

_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_KEPT = ("type", "enum", "const", "description", "required")


def schema_of(declared: object) -> Schema | None:
    """`declared` is an annotation or a JSON Schema. None if it says nothing that JSON can."""
    try:
        schema = _Describer().result(declared)
        is_usable = schema and len(json.dumps(schema, allow_nan=False)) <= MAX_CHARACTERS
        return ToolSpec(name="any", returns=schema).returns if is_usable else None
    except Exception:  # noqa: BLE001 - the tool works all the same, with its result unchecked
        return None


def _options(annotation: object) -> tuple[Any, ...]:
    if get_origin(annotation) is typing.Annotated:
        return _options(get_args(annotation)[0])
    is_union = get_origin(annotation) in (typing.Union, types.UnionType)
    return get_args(annotation) if is_union else (annotation,)


def _any_of(options: list[Schema]) -> Schema:
    unique = [each for at, each in enumerate(options) if each not in options[:at]]
    if not unique or not all(unique):
        return {}
    return unique[0] if len(unique) == 1 else {"anyOf": unique}


class _Describer:
    def __init__(self) -> None:
        self._parts = 0

    def result(self, declared: object) -> Schema:
        if isinstance(declared, abc.Mapping):
            return FILE if declared == FILE else self._inlined(dict(declared), dict(declared), 0)
        if (options := _options(declared)) != (declared,):
            return _any_of([self.result(each) for each in options if each is not NeedsApproval])
        return FILE if declared in (bytes, bytearray, memoryview) else self._of(declared, 0)

    def _has_room(self, depth: int) -> bool:
        self._parts += 1
        return depth <= MAX_DEPTH and self._parts <= MAX_PARTS

    def _of(self, annotation: Any, depth: int) -> Schema:
        if not self._has_room(depth):
            return {}
        if (options := _options(annotation)) != (annotation,):
            return _any_of([self._of(each, depth) for each in options])
        kind: Any = get_origin(annotation) or annotation or type(None)
        inner = get_args(annotation)
        if kind in (Attachment, Illustrated):
            return FILE if kind is Attachment else ILLUSTRATED
        if kind in _PLAIN:
            return {"type": _PLAIN[kind]}
        # Before Python 3.12, pydantic refuses a `typing.TypedDict`, and so whatever holds one.
        if is_typeddict(kind):
            hints = get_type_hints(kind)
            return {
                "type": "object",
                "title": kind.__name__,
                "properties": {name: self._of(hint, depth + 1) for name, hint in hints.items()},
                "required": [name for name in hints if name in kind.__required_keys__],
            } | ({"description": " ".join(kind.__doc__.split())} if kind.__doc__ else {})
        if kind in (dict, abc.Mapping):
            values = self._of(inner[1], depth + 1) if inner else {}
            return {"type": "object"} | ({"additionalProperties": values} if values else {})
        if kind in (list, tuple, set, frozenset, abc.Sequence):
            items = _any_of([self._of(each, depth + 1) for each in inner if each is not ...])
            return {"type": "array"} | ({"items": items} if items else {})
        try:
            whole = TypeAdapter(annotation).json_schema(
                mode="serialization", schema_generator=_AsSent
            )
        except Exception:  # noqa: BLE001 - what holds it is still described
            return {}
        return self._inlined(whole, whole, depth)

    def _inlined(self, schema: object, root: Schema, depth: int) -> Schema:
        """Only what makes a type is kept."""
        if not (isinstance(schema, dict) and self._has_room(depth)):
            return {}
        if "$ref" in schema:
            target: Any = root
            for step in schema["$ref"].split("/")[1:]:
                target = target[step]
            return self._inlined(target, root, depth)
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return _any_of([self._inlined(each, root, depth) for each in options])
        kept = {key: schema[key] for key in _KEPT if key in schema}
        if properties := schema.get("properties"):
            kept |= {"title": schema["title"]} if "title" in schema else {}
            kept["properties"] = {
                name: self._inlined(each, root, depth + 1) for name, each in properties.items()
            }
        for key in ("items", "additionalProperties"):
            if held := self._inlined(schema.get(key), root, depth + 1):
                kept[key] = held
        return kept


class _AsSent(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A field that has a default is sent too."""
        return field["type"] != "typed-dict-field" or super().field_is_required(field, total)

    def default_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])
