"""Arguments that a model wrote in another JSON type than the schema's, such as "5" for 5.

A value is converted only if it has one reading, and that loses nothing. Any other is sent as it
is, for the server to judge.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from bodies.mcp.schemas import KINDS, Forms, Schema, TooIntricateError

# A server in JavaScript rounds what is larger.
LARGEST_EXACT = 2**53 - 1
MAX_STEPS = 200_000

# Such a text may be several items, none, or JSON that is broken.
_NOT_ONE_ITEM = re.compile(r"(?i)[,;\n，；、]|^\s*([\[{]|(none|nil|undefined)?\s*$)")
# "A filter, in JSON" takes JSON. "The path of a JSON file" does not.
_TAKES_JSON = re.compile(r"(?i)(?<![\w.])json\b(?![ -]?(file|path|pointer|key|field|column))")


class Reading(NamedTuple):
    value: Any
    fits: bool


def converted(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    try:
        return dict(_Converter(schema).read(arguments, schema).value)
    except (TooIntricateError, RecursionError):
        return arguments


class _Converter:
    def __init__(self, schema: Schema) -> None:
        self._forms = Forms(schema)
        self._steps = 0

    def read(self, value: Any, schema: object, may_wrap: bool = True) -> Reading:
        forms = self._forms.of(schema)
        readings = [self._inside(value, f) for f in forms if KINDS[type(value)] in f["type"]]
        if not any(reading.fits for reading in readings):
            readings += [
                self._inside(new, form) for form in forms for new in _as_other(value, form)
            ]
        if not readings and may_wrap and _is_one_item(value):
            lists = (form for form in forms if "array" in form["type"])
            items = (self.read(value, _item(form, 0), may_wrap=False) for form in lists)
            readings = [Reading([item.value], True) for item in items if item.fits]
        fitting = [reading for reading in readings if reading.fits]
        # Of a list or an object that does not fit as a whole, the parts are still converted.
        best = fitting or [each for each in readings if isinstance(each.value, list | dict)]
        if best and all(_is_same(each.value, best[0].value) for each in best[1:]):
            return best[0]
        return Reading(value, bool(fitting))

    def _inside(self, value: Any, form: Schema) -> Reading:
        """`value` is of a kind that the form takes."""
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise TooIntricateError
        if isinstance(value, list):
            items = [self.read(item, _item(form, at)) for at, item in enumerate(value)]
            return Reading([item.value for item in items], all(item.fits for item in items))
        if isinstance(value, dict):
            return self._members(value, form)
        return Reading(value, "enum" not in form or value in form["enum"])

    def _members(self, value: dict[str, Any], form: Schema) -> Reading:
        # Patterns are not matched, as a server's own could take for ever.
        others = None if "patternProperties" in form else form.get("additionalProperties")
        members, fits = {}, all(name in value for name in form["required"])
        for name, given in value.items():
            schema = form["properties"].get(name, others)
            member = self.read(given, schema)
            is_optional = name in form["properties"] and name not in form["required"]
            if given is None and not member.fits and is_optional:
                continue
            members[name], fits = member.value, fits and member.fits and schema is not False
        return Reading(members, fits)


def _item(form: Schema, at: int) -> object:
    rest, first = form.get("items"), form.get("prefixItems")
    if isinstance(rest, list):
        rest, first = form.get("additionalItems"), rest
    return first[at] if isinstance(first, list) and at < len(first) else rest


def _as_other(value: Any, form: Schema) -> Iterator[Any]:
    """The value in each other kind that the form takes."""
    kinds = form["type"]
    if KINDS[type(value)] in kinds and "enum" not in form:
        return
    if isinstance(value, str):
        try:
            value = _parsed(value)
        except (ValueError, ArithmeticError):
            return
        if isinstance(value, str):
            return
        if KINDS[type(value)] in kinds:
            yield value
            return
    elif "string" in kinds and _has_one_spelling(value, form):
        yield json.dumps(value, ensure_ascii=False)
    if not _is_number(value):
        return
    if "integer" in kinds:
        if isinstance(value, float) and value.is_integer() and abs(value) <= LARGEST_EXACT:
            yield int(value)
    elif "boolean" in kinds and value in (0, 1):
        yield bool(value)


def _has_one_spelling(value: Any, form: Schema) -> bool:
    """3.1 has not, as the model may have written 3.10, unless the schema lists the choices."""
    if isinstance(value, list | dict):
        about = f"{form.get('contentMediaType')} {form.get('format')} {form.get('description')}"
        return bool(_TAKES_JSON.search(about))
    if isinstance(value, float):
        alike = re.compile(rf"{re.escape(repr(value))}0*")
        return sum(bool(alike.fullmatch(str(choice))) for choice in form.get("enum", ())) == 1
    return value is not None


def _parsed(text: str) -> Any:
    word = text.strip().lower()
    value = json.loads(
        word if word in ("true", "false") else text,
        parse_int=lambda digits: int(_exact(digits)),
        parse_float=_exact,
        parse_constant=_exact,
        object_pairs_hook=_without_repeats,
    )
    # Raises for half a character, which could not be sent.
    json.dumps(value, ensure_ascii=False).encode()
    return value


def _exact(text: str) -> float:
    if not abs(float(text)) <= LARGEST_EXACT or Decimal(repr(float(text))) != Decimal(text):
        raise ValueError(text)
    return float(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("A key is repeated.")
    return members


def _is_one_item(value: Any) -> bool:
    if not isinstance(value, str):
        return value is not None and not isinstance(value, list)
    try:
        parsed = _parsed(value)
    except (ValueError, ArithmeticError):
        return not _NOT_ONE_ITEM.search(value)
    return not isinstance(parsed, str | list | None)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_same(one: Any, other: Any) -> bool:
    """To Python, 1 equals True."""
    return json.dumps(one) == json.dumps(other)
