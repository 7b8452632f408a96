"""Reading the JSON Schemas of servers, which are often loose."""

import itertools
import json
import math
from typing import Any
from urllib.parse import unquote

from vagus import VagusError

Schema = dict[str, Any]

KINDS = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}
MAX_FORMS = 1_000
MAX_PARTS = 20_000
MOST_SETS_NAMED = 20

_NAMES = {kind.__name__: name for kind, name in KINDS.items()} | {n: n for n in KINDS.values()}
_COMBINING = ("$ref", "allOf", "anyOf", "oneOf")


class TooIntricateError(Exception):
    """References and alternatives can multiply without bound."""


class Forms:
    """The alternatives that each part of one schema allows, with `$ref` and `allOf` written out."""

    def __init__(self, whole: Schema) -> None:
        self._whole = whole
        self._parts = 0
        self._known: dict[int, tuple[object, list[Schema]]] = {}

    def of(self, schema: object) -> list[Schema]:
        """Each has `properties`, `required`, and as its `type` the set of kinds that it takes."""
        if id(schema) not in self._known:
            try:
                # The schema is held too, or another could get its id.
                self._known[id(schema)] = schema, self._expand(schema, ())
            except RecursionError:
                raise TooIntricateError from None
        return self._known[id(schema)][1]

    def _expand(self, schema: object, within: tuple[str, ...]) -> list[Schema]:
        schema = schema if isinstance(schema, dict) else {}
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise TooIntricateError
        choices = [self._expand(part, within) for part in _listed(schema.get("allOf"))]
        if isinstance(reference := schema.get("$ref"), str) and reference not in within:
            choices.append(self._expand(self._at(reference), (*within, reference)))
        for key in ("anyOf", "oneOf"):
            if options := _listed(schema.get(key)):
                choices.append([form for each in options for form in self._expand(each, within)])
        forms = [_own_form(schema)]
        for choice in choices:
            if len(forms) * len(choice) > MAX_FORMS:
                raise TooIntricateError
            both = itertools.starmap(_both, itertools.product(forms, choice))
            forms = [form for form in both if form["type"]]
        return forms

    def _at(self, reference: str) -> object:
        start, *steps = unquote(reference).split("/")
        found: object = self._whole if start == "#" else None
        for step in steps:
            if isinstance(found, list):
                found = {str(at): item for at, item in enumerate(found)}
            key = step.replace("~1", "/").replace("~0", "~")
            found = found.get(key) if isinstance(found, dict) else None
        return found


def as_parameters(given: object) -> Schema:
    """An object's schema that names at its root every parameter of every alternative."""
    schema: Schema = _finite(given) if isinstance(given, dict) else {}
    try:
        forms = [form for form in Forms(schema).of(schema) if "object" in form["type"]]
    except TooIntricateError:
        forms = [_own_form(schema)]
    if not forms:
        raise VagusError("Its schema takes no object, so MCP cannot call it.")
    properties = _own_form(schema)["properties"]
    if schema.keys() & _COMBINING:
        for name in dict.fromkeys(name for form in forms for name in form["properties"]):
            ways = [form["properties"][name] for form in forms if name in form["properties"]]
            distinct = list({json.dumps(way): way for way in ways}.values())
            properties.setdefault(name, distinct[0] if len(distinct) == 1 else {"anyOf": distinct})
    for name in (name for form in forms for name in form["required"]):
        properties.setdefault(name, {})
    required = [name for name in forms[0]["required"] if all(name in f["required"] for f in forms)]
    if properties or "properties" in schema:
        schema["properties"] = properties
    if required or "required" in schema:
        schema["required"] = required
    if not isinstance(schema.get("$schema", ""), str):
        del schema["$schema"]
    return schema | {"type": "object"}


def choice_in(schema: Schema) -> str:
    """A root's alternatives in words, as providers take none there and a model sees only these."""
    try:
        forms = Forms(schema)
        sets = list(dict.fromkeys(_needs(forms, form) for form in forms.of(schema)))
    except TooIntricateError:
        return ""
    is_a_choice = all(sets) and 1 < len(sets) <= MOST_SETS_NAMED
    return f"Give one of: {'; '.join(sets)}." if is_a_choice else ""


def _needs(forms: Forms, form: Schema) -> str:
    """Such as `action="close" + id`."""
    needs = []
    for name in form["required"]:
        choices = [way.get("enum", []) for way in forms.of(form["properties"].get(name))]
        values = {json.dumps(value, ensure_ascii=False) for each in choices for value in each}
        is_fixed = all(choices) and len(values) == 1
        needs.append(f"{name}={values.pop()}" if is_fixed else name)
    return " + ".join(needs)


def _finite(value: Any) -> Any:
    """Without the Infinity that servers in Python write for a bound, which is not JSON."""

    def is_json(each: object) -> bool:
        return not isinstance(each, float) or math.isfinite(each)

    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items() if is_json(each)}
    return [_finite(each) for each in value if is_json(each)] if isinstance(value, list) else value


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _own_form(schema: Schema) -> Schema:
    form = {key: value for key, value in schema.items() if key not in (*_COMBINING, "enum")}
    if values := [schema["const"]] if "const" in schema else _listed(schema.get("enum")):
        form["enum"] = values
    named = _listed(schema.get("type")) or [schema.get("type")]
    kinds = {_NAMES[name] for each in named if (name := str(each).lower()) in _NAMES}
    kinds = kinds or {KINDS[type(value)] for value in values} or set(KINDS.values())
    if "number" in kinds:
        kinds.add("integer")
    if schema.get("nullable") is True:
        kinds.add("null")
    properties = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
    required = [name for name in _listed(schema.get("required")) if isinstance(name, str)]
    return form | {
        "type": kinds,
        "properties": {name: _as_schema(each) for name, each in properties.items()},
        "required": list(dict.fromkeys(required)),
    }


def _as_schema(given: object) -> Schema | bool:
    """Some servers write a bare "string" for a parameter's schema."""
    if isinstance(given, dict | bool):
        return given
    return {"type": _NAMES[given]} if isinstance(given, str) and given in _NAMES else {}


def _both(one: Schema, other: Schema) -> Schema:
    properties = one["properties"] | other["properties"]
    for name in one["properties"].keys() & other["properties"].keys():
        if one["properties"][name] != other["properties"][name]:
            properties[name] = {"allOf": [one["properties"][name], other["properties"][name]]}
    merged = {
        "type": one["type"] & other["type"],
        "properties": properties,
        "required": list(dict.fromkeys(one["required"] + other["required"])),
    }
    return one | other | merged
