"""A tool's JSON Schemas as Python: stubs for the type checker, and short forms for the model.

A schema may come from anyone. What it does not plainly say is Any, and its text enters the stubs
only as literals.
"""

import json
import keyword
import re
from collections.abc import Iterable, Mapping
from typing import Any

from vagus.core.base import one_line
from vagus.core.tools import ToolSpec

Schema = dict[str, Any]

MAX_DEPTH = 4
MOST_MEMBERS = 200
MOST_SHAPES = 2_000
SHAPE_CHARACTERS = 240

# A result's types are marked, since they are sure where those of a script's own lists are guessed.
RESULT_TYPES = r"_Str|_Int|_File|_Shape\d+"

_OPENING = """
from datetime import date as _date, time as _time
from decimal import Decimal as _Decimal
from pathlib import Path as _Path
from typing import Any as _Any, Iterator as _Iterator, Literal as _Literal, Mapping as _Mapping
from typing import Protocol as _Protocol, TypedDict as _TypedDict
class _Str(str): ...
class _Int(int): ...
class _Many[T](_Protocol):
    def __iter__(self) -> _Iterator[T]: ...
    def __contains__(self, item: object, /) -> bool: ...
class _File(_TypedDict):
    artifact_id: _Str
    kind: _Str
    name: _Str
    size: _Int
    source: _Str
    text: _Str
"""
_SHOWN = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_GIVEN = {"string": "_Str", "integer": "_Int", "boolean": "bool"}
_TAKEN = _SHOWN | {"string": "str | _date | _time | _Decimal | _Path", "integer": "float"}
_FOR_FILES = re.compile("artifact|file|attach|image|photo|picture")
_FILE_SHAPE = "{artifact_id, name, size, text}"


def python_name(tool: str) -> str:
    return ("body_" if tool[0].isdigit() else "") + tool.replace("-", "_")


def python_parameters(names: Iterable[str]) -> dict[str, str]:
    """The tool's name for each parameter, by its name in Python: `from_`, `max_count`."""
    names = list(names)
    taken, found = set(names), {}
    for name in names:
        written = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII) or "_"
        while keyword.iskeyword(written) or (written != name and written in taken):
            written += "_"
        taken.add(written)
        found[written] = name
    return found


class Signature:
    def __init__(self, name: str, spec: ToolSpec) -> None:
        self.name, self.spec = name, spec
        root: Schema = spec.parameters
        properties, required = _members(root), root.get("required")
        names = python_parameters(properties)
        self.parameters = {
            written: _resolved(properties[own], root) for written, own in names.items()
        }
        self.written = {own: written for written, own in names.items()}
        self.required = [
            written
            for written, own in names.items()
            if isinstance(required, list) and own in required
        ]
        self.takes_others = bool(root.get("additionalProperties", False) is not False) or bool(
            root.keys() & {"patternProperties", "anyOf", "oneOf", "allOf", "$ref"}
        )

    def __str__(self) -> str:
        listed = (
            f"{name}: {self._shown(schema, 0)}{'' if name in self.required else ' = ...'}"
            for name, schema in self.parameters.items()
        )
        shown = one_line(", ".join(listed), 600)
        return f"{self.name}({shown}) -> {shape_of(self.spec) or 'Any'}"

    def _shown(self, schema: object, depth: int) -> str:
        shown: list[str] = []
        for option in _options(schema, self.spec.parameters)[:8] if depth < 3 else ():
            if values := _values(option):
                shown += map(repr, values)
            elif option.get("type") == "array":
                shown.append(f"list[{self._shown(option.get('items'), depth + 1)}]")
            else:
                kind = str(option.get("type"))
                shown.append("dict" if kind == "object" else _SHOWN.get(kind, "Any"))
        return " | ".join(dict.fromkeys(shown)) or "Any"


class Stubs:
    def __init__(self, signatures: Iterable[Signature]) -> None:
        self.shapes: dict[str, str] = {"_Str": "str", "_Int": "int", "_File": _FILE_SHAPE}
        """The short form of each result's type, by its name in the stubs."""
        self._lines = [_OPENING]
        for signature in signatures:
            self._declare(signature)
        self.text = "\n".join(self._lines)

    def _declare(self, signature: Signature) -> None:
        """Each parameter has a default, since a required one may follow one that is not."""
        spec, parameters = signature.spec, []
        for name, schema in list(signature.parameters.items())[:MOST_MEMBERS]:
            words = f"{spec.description} {json.dumps(schema)}".lower()
            takes_files = "artifact" in words or bool(_FOR_FILES.search(name))
            taken = self._taken(schema, spec.parameters, takes_files, 0)
            nothing = "" if name in signature.required else " | None"
            parameters.append(f"{name}: {taken}{nothing} = ...")
        listed = ", ".join([*parameters, "*_more_args: _Any", "**_more_kwargs: _Any"])
        given = self._given(spec.returns, 0)
        self._lines.append(f"async def {signature.name}({listed}) -> {given}: ...")

    def _taken(self, schema: object, root: Schema, takes_files: bool, depth: int) -> str:
        taken, options = [], _options(schema, root)
        for option in options if depth < 3 and len(options) <= 8 else ():
            kind = str(option.get("type"))
            if not depth and (values := _values(option)):
                taken.append(f"_Literal[{', '.join(map(ascii, values))}]")
            elif kind == "array":
                items = None if "prefixItems" in option else option.get("items")
                taken.append(f"_Many[{self._taken(items, root, takes_files, depth + 1)}]")
            elif kind == "object":
                taken.append("_Mapping[_Any, _Any]")
            else:
                taken.append(_TAKEN.get(kind, "_Any"))
                taken += ["_File"] if takes_files and kind == "string" else []
        return " | ".join(dict.fromkeys(taken)) or "_Any"

    def _given(self, schema: object, depth: int) -> str:
        """Of several possible types, a script may well know which it gets."""
        one = _only(schema) if depth <= MAX_DEPTH and len(self.shapes) < MOST_SHAPES else {}
        if one.get("format") == "binary":
            return "_File"
        if one.get("type") == "array":
            return f"list[{self._given(one.get('items'), depth + 1)}]"
        if one.get("type") != "object":
            return _GIVEN.get(str(one.get("type")), "_Any")
        members = _members(one)
        if not members or one.get("additionalProperties") or len(members) > MOST_MEMBERS:
            return "dict[str, _Any]"
        listed = ", ".join(
            f"{key!a}: {self._given(each, depth + 1)}" for key, each in members.items()
        )
        name = f"_Shape{len(self.shapes)}"
        self.shapes[name] = one_line(_shape(one, 0), SHAPE_CHARACTERS)
        self._lines.append(f"{name} = _TypedDict({name!r}, {{{listed}}})")
        return name


def shape_of(spec: ToolSpec) -> str:
    """What a script gets from the tool, such as `[{path, size}]`. Empty if that is not known."""
    return one_line(_shape(spec.returns, 0), SHAPE_CHARACTERS)


def shapes_of(tools: Mapping[str, ToolSpec]) -> dict[str, str]:
    """Of those that give data."""
    shapes = {python_name(name): shape_of(spec) for name, spec in tools.items()}
    return {name: shape for name, shape in shapes.items() if shape not in ("", "str", "None")}


def _shape(schema: object, depth: int) -> str:
    shapes = []
    for option in _options(schema, {})[:8] if depth <= MAX_DEPTH else ():
        kind = str(option.get("type"))
        if option.get("format") == "binary":
            shapes.append("file")
        elif kind == "array":
            shapes.append(f"[{_shape(option.get('items'), depth + 1) or '...'}]")
        elif members := _members(option):
            inner = {key: _shape(each, depth + 1) for key, each in members.items()}
            listed = (f"{key}: {it}" if it[:1] in ("[", "{") else key for key, it in inner.items())
            shapes.append(f"{{{', '.join(listed)}}}")
        else:
            shapes.append("dict" if kind == "object" else _SHOWN.get(kind, ""))
    return " or ".join(dict.fromkeys(shapes)) if all(shapes) else ""


def _members(schema: Schema) -> Schema:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _values(schema: Schema) -> list[str]:
    values: Any = [schema["const"]] if "const" in schema else schema.get("enum")
    is_plain = isinstance(values, list) and all(isinstance(each, str) for each in values)
    return values if is_plain and len(json.dumps(values)) < 2_000 else []


def _only(schema: object) -> Schema:
    options = [each for each in _options(schema, {}) if each.get("type") != "null"]
    return options[0] if len(options) == 1 else {}


def _options(schema: object, root: Schema) -> list[Schema]:
    """Each has one type, or none."""
    whole = _resolved(schema, root)
    forms = whole.get("anyOf") or whole.get("oneOf")
    options: list[Schema] = [{"type": "null"}] if whole.get("nullable") else []
    for form in forms if isinstance(forms, list) else [whole]:
        form = _resolved(form, root)
        kinds = form["type"] if isinstance(form.get("type"), list) else [form.get("type")]
        options += [form | {"type": kind} for kind in kinds]
    return options


def _resolved(schema: object, root: Schema) -> Schema:
    for _ in range(MAX_DEPTH):
        if not isinstance(schema, dict):
            break
        if not isinstance(reference := schema.get("$ref"), str):
            return schema
        schema = root if reference.startswith("#") else None
        for step in reference.split("/")[1:]:
            schema = schema.get(step) if isinstance(schema, dict) else None
    return {}
