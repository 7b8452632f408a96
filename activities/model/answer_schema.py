"""A JSON Schema that a script wrote, as a tool for the model and as a check of its answer."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from pydantic import JsonValue
from pydantic_core import SchemaError as PatternError
from pydantic_core import SchemaValidator, core_schema, from_json
from referencing import Registry
from referencing.exceptions import Unresolvable

from activities.model.asking import UnusableError
from activities.model.dialects import Json
from activities.model.messages import declaration
from activities.model.text_calls import call_anywhere
from vagus.core.base import one_line
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Said
from vagus.errors import VagusError

TOOL = "answer"
# A tool's arguments are an object, so any other answer goes in this one.
WRAPPER = "value"
MAX_CHARACTERS = 50_000
CHECK_SECONDS = 2

_DECIDING = {"type", "enum", "const", "properties", "items", "anyOf", "oneOf", "allOf", "$ref"}
_SCALARS = ("string", "number", "integer", "boolean")
_EXAMPLE = '{"type": "object", "properties": {"tag": {"type": "string"}}, "required": ["tag"]}'
_FENCED = re.compile(r"```(?:json)?\s*(.*)```", re.DOTALL)


class AnswerSchema:
    def __init__(self, given: Json) -> None:
        self._schema = schema = _checked(json.dumps(given))
        self._is_wrapped = not (
            schema.get("type", "object") == "object"
            and schema.get("properties")
            and schema.keys().isdisjoint(("anyOf", "oneOf"))
        )
        if self._is_wrapped:
            shared: Json = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
            schema = {"type": "object", "properties": {WRAPPER: schema}, "required": [WRAPPER]}
            schema |= shared
        spec = ToolSpec(name=TOOL, description="Give your answer.")
        self.tool = declaration(TOOL, spec.but(parameters=schema))

    def answer_in(self, said: Said, heard: str) -> JsonValue:
        """Raises UnusableError, with what to tell the model."""
        problems = []
        for value in self._readings(said, heard):
            if (error := self._error_in(value)) is None:
                return value
            problems.append(f"At {error.json_path}: {one_line(error.message, 300)}")
        raise UnusableError(problems[0] if problems else f"Call the tool {TOOL}.")

    def _readings(self, said: Said, heard: str) -> Iterator[JsonValue]:
        text = said.text.strip()
        call = next(iter(said.calls), None) or call_anywhere(text, self.tool, [heard])
        if call and call.problem:
            raise UnusableError(call.problem)
        if call and not (self._is_wrapped and WRAPPER in call.arguments):
            yield call.arguments
        elif call:
            yield (value := call.arguments[WRAPPER])
            if isinstance(value, str):
                yield from _as_json(value)
        elif text:
            fenced = _FENCED.fullmatch(text)
            for value in _as_json(fenced[1] if fenced else text):
                if self._is_wrapped and isinstance(value, dict) and value.keys() == {WRAPPER}:
                    yield value[WRAPPER]
                yield value
            if self._is_wrapped:
                yield text

    def _error_in(self, value: JsonValue) -> ValidationError | None:
        deadline = time.thread_time() + CHECK_SECONDS

        def in_time(keyword: Callable[..., Any]) -> Callable[..., Any]:
            def check(*given: Any) -> Any:
                # References that refer to others can double the work with each level.
                if time.thread_time() > deadline:
                    raise RecursionError
                return keyword(*given)

            return check

        keywords = {**Draft202012Validator.VALIDATORS, "pattern": _pattern}
        timed = {name: in_time(keyword) for name, keyword in keywords.items()}
        # An empty registry fetches nothing.
        validator = validators.extend(Draft202012Validator, timed)(
            self._schema, registry=Registry()
        )
        try:
            error: ValidationError | None = best_match(validator.iter_errors(value))
        except Unresolvable as missing:
            raise VagusError(f"The schema's $ref {missing.ref} leads nowhere.") from None
        except RecursionError:
            raise VagusError("The schema takes too long to check. Simplify its $refs.") from None
        return error


@lru_cache(64)
def _checked(written: str) -> Json:
    if len(written) > MAX_CHARACTERS:
        raise VagusError(f"A schema holds at most {MAX_CHARACTERS:,} characters.")
    schema: Json = json.loads(written, object_hook=_safe)
    if schema.keys() - {"type"} and all(kind in _SCALARS for kind in schema.values()):
        properties = {name: {"type": kind} for name, kind in schema.items()}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
    problem = "it names no type"
    try:
        Draft202012Validator.check_schema(schema, format_checker=None)
        if schema.keys() & _DECIDING:
            return schema
    except SchemaError as error:
        problem = f"at {error.json_path}, {one_line(error.message, 200)}"
    raise VagusError(f"The schema is no JSON Schema: {problem}. Write it like {_EXAMPLE}.")


def _safe(part: Json) -> Json:
    """Without all that would have the library match with `re`, which can take for ever."""
    if isinstance(reference := part.get("$ref"), str) and not reference.startswith("#"):
        raise VagusError("A schema's $ref must point into the schema itself, as #/$defs/name does.")
    if part.keys() & {"patternProperties", "unevaluatedProperties", "unevaluatedItems"}:
        raise VagusError("In a schema, use properties, additionalProperties and items alone.")
    if isinstance(pattern := part.get("pattern"), str):
        _matcher(pattern)
    dropped = [key for key in ("$schema", "$id") if isinstance(part.get(key), str)]
    return {key: value for key, value in part.items() if key not in dropped}


@lru_cache(64)
def _matcher(pattern: str) -> SchemaValidator:
    """Rust's engine, whose time is linear."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern))
    except PatternError:
        raise VagusError(
            f"The schema's pattern {one_line(pattern, 100)} cannot be used. "
            "Write a shorter one, with no lookaround or back reference."
        ) from None


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matcher(pattern).isinstance_python(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _as_json(text: str) -> Iterator[JsonValue]:
    with suppress(ValueError):
        yield from_json(text, allow_inf_nan=False)
