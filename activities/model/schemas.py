"""Mends tools' schemas into what every provider takes: one that it refuses fails each request.

Only the model reads the result. A tool still checks its arguments against its own schema.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from activities.model.dialects import Json
from vagus.core.base import digest

MAX_DEPTH = 12
# References that refer to others can multiply a schema's size with each level.
MAX_REFERENCES = 200

_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_ALIASES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_TEXTS = ("description", "title", "format")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_NOT_FOR_GEMINI = ("additionalProperties", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
# Lookaround, named groups, Unicode classes and back references differ between validators.
_UNPORTABLE = re.compile(r"\(\?[^:]|\\[pPAZz1-9]")
_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def fixed(tools: Sequence[Json], for_gemini: bool) -> list[Json]:
    return [_mended(json.dumps(tool), for_gemini) for tool in tools]


def name_for(tool: str, for_gemini: bool) -> str:
    """Gemini refuses a name that starts with a digit, as those of a body `1password` do."""
    return f"_{tool}" if for_gemini and tool[:1].isdigit() else tool


def own_names(tool: Json) -> dict[str, str]:
    """The tool's own name for each parameter that the model knows by another."""
    names = _Mender(tool["function"].get("parameters"), False).root()["properties"]
    return {_portable(name): name for name in names if _portable(name) != name}


@lru_cache(2_048)
def _mended(declared: str, for_gemini: bool) -> Json:
    tool: Json = json.loads(declared)
    schema = _Mender(tool["function"].get("parameters"), for_gemini).root()
    schema["properties"] = {_portable(key): value for key, value in schema["properties"].items()}
    if "required" in schema:
        schema["required"] = [_portable(name) for name in schema["required"]]
    name = name_for(tool["function"]["name"], for_gemini)
    return tool | {"function": tool["function"] | {"name": name, "parameters": schema}}


def _portable(name: str) -> str:
    if _NAME.fullmatch(name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', name)[:58]}_{digest(name)[:4]}"


class _Mender:
    def __init__(self, schema: Any, for_gemini: bool) -> None:
        self._whole = schema
        self._for_gemini = for_gemini
        self._references = 0

    def root(self) -> Json:
        """An object, with no alternatives: those become optional parameters."""
        schema = self._schema(self._whole, ("#",), 0)
        properties, required = dict(schema.get("properties", {})), schema.get("required", [])
        if forms := schema.get("anyOf"):
            for name in dict.fromkeys(key for form in forms for key in form.get("properties", {})):
                given = [f["properties"][name] for f in forms if name in f.get("properties", {})]
                properties.setdefault(name, _any_of(given))
            always = [n for n in properties if all(n in f.get("required", ()) for f in forms)]
            required = list(dict.fromkeys([*required, *always]))
        kept: Json = {
            key: schema[key] for key in ("description", "additionalProperties") if key in schema
        }
        root: Json = {"type": "object", **kept, "properties": properties}
        return root | {"required": required} if required else root

    def _schema(self, given: Any, within: tuple[str, ...], depth: int) -> Json:
        given, within = self._flat(given, within)
        schema = _plain_keywords(given)
        kinds = _kinds(given)
        forms = given.get("anyOf") or given.get("oneOf")
        if depth < MAX_DEPTH and isinstance(forms, list):
            shared = {"type": given["type"]} if "type" in given else {}
            if "items" in given:
                shared["items"] = given["items"]
            forms = [shared | form for form in forms if isinstance(form, dict)]
            # Forms that only say which properties are required add nothing that all can read.
            if any(form.keys() - {"type", "required", "not"} or not shared for form in forms):
                schema["anyOf"] = [self._schema(form, within, depth + 1) for form in forms]
                if "properties" not in given:
                    return schema
                if depth:
                    del schema["anyOf"]
        if len(kinds) > 1 and (self._for_gemini or "array" in kinds):
            alone = (self._schema(given | {"type": kind}, within, depth + 1) for kind in kinds)
            return {"anyOf": [{"type": "null"} if s["type"] == "null" else s for s in alone]}
        if kinds:
            schema = {"type": kinds[0] if len(kinds) == 1 else kinds} | schema
        if "array" in kinds:
            schema["items"] = self._items(given, within, depth)
        if "object" in kinds:
            schema |= self._members(given, within, depth)
        return _for_gemini(schema) if self._for_gemini else schema

    def _flat(self, given: Any, within: tuple[str, ...]) -> tuple[Json, tuple[str, ...]]:
        """With `$ref` and `allOf` written out."""
        if not isinstance(given, dict):
            return {}, within
        flat = {key: value for key, value in given.items() if key not in ("$ref", "allOf")}
        parts = list(given["allOf"]) if isinstance(given.get("allOf"), list) else []
        if isinstance(reference := given.get("$ref"), str):
            self._references += 1
            if reference in within or self._references > MAX_REFERENCES:
                parts.append({"type": "object"})
            else:
                parts.append(self._at(reference))
                within = (*within, reference)
        for each in parts:
            part, within = self._flat(each, within)
            both: Json = {}
            if all(isinstance(s.get("properties"), dict) for s in (part, flat)):
                both["properties"] = flat["properties"] | part["properties"]
            if all(isinstance(s.get("required"), list) for s in (part, flat)):
                both["required"] = flat["required"] + part["required"]
            flat = part | flat | both
        return flat, within

    def _at(self, reference: str) -> Any:
        found = self._whole if reference.startswith("#/") else None
        for step in unquote(reference).split("/")[1:]:
            if isinstance(found, list):
                found = {str(at): item for at, item in enumerate(found)}
            key = step.replace("~1", "/").replace("~0", "~")
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def _items(self, given: Json, within: tuple[str, ...], depth: int) -> Json:
        items = given.get("prefixItems") or given.get("items")
        listed = (items if isinstance(items, list) else [items]) if depth < MAX_DEPTH else []
        found = [self._schema(item, within, depth + 1) for item in listed]
        if typed := [item for item in found if item.keys() & {"type", "anyOf"}]:
            return _any_of(typed)
        kinds = [{"type": kind} for kind in ("string", "number", "boolean", "object")]
        # Such an array is often a table's rows.
        return {"anyOf": [*kinds, {"type": "array", "items": {"anyOf": kinds}}]}

    def _members(self, given: Json, within: tuple[str, ...], depth: int) -> Json:
        members: Json = {}
        if isinstance(properties := given.get("properties"), dict) and depth < MAX_DEPTH:
            members["properties"] = {
                name: self._schema(value, within, depth + 1) for name, value in properties.items()
            }
            listed = given["required"] if isinstance(given.get("required"), list) else []
            if required := [name for name in properties if name in listed]:
                members["required"] = required
        others = given.get("additionalProperties")
        if isinstance(others, dict) and depth < MAX_DEPTH:
            members["additionalProperties"] = self._schema(others, within, depth + 1)
        elif others is True or (others is False and "patternProperties" not in given):
            members["additionalProperties"] = others
        return members


def _kinds(given: Json) -> list[str]:
    named = given.get("type")
    names = [str(name).lower() for name in (named if isinstance(named, list) else [named])]
    if kinds := [kind for name in names if (kind := _ALIASES.get(name, name)) in _TYPES]:
        return list(dict.fromkeys(kinds))
    if "properties" in given:
        return ["object"]
    if given.keys() & {"items", "prefixItems"}:
        return ["array"]
    values = _plain_keywords(given).get("enum", ())
    return list(dict.fromkeys(_ALIASES.get(type(value).__name__, "null") for value in values))


def _plain_keywords(given: Json) -> Json:
    """Those that hold no schema, where their values are of the right type."""
    schema: Json = {}
    for key, value in given.items():
        if (
            (key in _TEXTS and isinstance(value, str))
            or (key in _BOUNDS and type(value) in (int, float))
            or (key in _COUNTS and type(value) is int and value >= 0)
            or (key == "enum" and isinstance(value, list) and value)
            or (key == "pattern" and _is_portable(value))
            or key == "default"
        ):
            schema[key] = value
        elif key == "const":
            schema["enum"] = [value]
    return schema


def _is_portable(pattern: Any) -> bool:
    try:
        return not _UNPORTABLE.search(pattern) and bool(re.compile(pattern))
    except (re.error, TypeError):
        return False


def _any_of(schemas: list[Json]) -> Json:
    distinct = list({digest(schema): schema for schema in schemas}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _for_gemini(schema: Json) -> Json:
    """It takes a subset of OpenAPI: everything has a type, and only strings are enumerated."""
    schema = {key: value for key, value in schema.items() if key not in _NOT_FOR_GEMINI}
    schema.setdefault("type", "string")
    if schema.get("format") != "date-time":
        schema.pop("format", None)
    values = schema.get("enum", ())
    if values and not (
        schema["type"] == "string" and all(isinstance(v, str) and v for v in values)
    ):
        listed = json.dumps(schema.pop("enum"), ensure_ascii=False)
        schema["description"] = f"{schema.get('description', '')} One of {listed}.".strip()
    return schema
