"""A function's signature as a JSON Schema, and as the validation of a model's arguments."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model

from vagus.core.base import explain
from vagus.errors import VagusError
from vagus.sdk.context import CallContext

_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Signature:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._name = name
        try:
            signature = inspect.signature(function, eval_str=True)
            parameters, self.returns = signature.parameters.values(), signature.return_annotation
            if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in parameters):
                raise VagusError(f"{name} must name each parameter: no *args, **kwargs or /.")
            self._contexts = [p.name for p in parameters if _is_context(p.annotation)]
            self.parameters = {p.name: p for p in parameters if p.name not in self._contexts}
            # Aliases leave authors free to use names that pydantic keeps, such as `json`.
            fields: dict[str, Any] = {
                f"field_{p.name}": (
                    Annotated[
                        Any if p.annotation is p.empty else p.annotation, Field(alias=p.name)
                    ],
                    ... if p.default is p.empty else p.default,
                )
                for p in self.parameters.values()
            }
            self._model = create_model(name, __config__=_CONFIG, **fields)
            schema = self._model.model_json_schema()
            self.takes_files = '"format": "binary"' in json.dumps(schema)
            self.schema: dict[str, Any] = compact(schema)
        except (NameError, PydanticUserError) as error:
            cause = str(error).split(". ")[0].splitlines()[0]
            raise VagusError(
                f"The parameters of {name} cannot be described in JSON ({cause}). "
                "Annotate them with JSON types or pydantic models."
            ) from None
        del self.schema["additionalProperties"]

    def bind(self, arguments: Mapping[str, Any], context: CallContext) -> dict[str, Any]:
        """The keyword arguments to call the function with."""
        try:
            valid = self._model.model_validate(self._given(arguments))
        except ValidationError as error:
            raise VagusError(
                f"Invalid arguments: {explain(error)}. Call it as {self._usage()}."
            ) from None
        values = {name: getattr(valid, f"field_{name}") for name in self.parameters}
        return values | self.contexts(context)

    def contexts(self, context: CallContext) -> dict[str, CallContext]:
        return dict.fromkeys(self._contexts, context)

    def _given(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in arguments.items()
            if value is not None or not self._null_means_left_out(name)
        }

    def _null_means_left_out(self, name: str) -> bool:
        parameter = self.parameters.get(name)
        return (
            parameter is not None
            and parameter.default is not parameter.empty
            and type(None) not in get_args(parameter.annotation)
        )

    def _usage(self) -> str:
        required = self.schema.get("required", ())
        shown = (
            f"{name}{'' if name in required else '?'}: "
            f"{schema.get('type', 'value') if isinstance(schema, dict) else 'value'}"
            for name, schema in self.schema["properties"].items()
        )
        return f"{self._name}({', '.join(shown)})"


class SchemaSignature(Signature):
    """The schema is given, and the function takes all the arguments as one dict."""

    def __init__(self, function: Callable[..., Any], name: str, schema: Mapping[str, Any]) -> None:
        super().__init__(function, name)
        if len(self.parameters) != 1:
            raise VagusError(
                f"{name} has a schema, so it takes one parameter: a dict of arguments."
            )
        self.takes_files = False
        self.schema = {"type": "object", "properties": {}} | {
            key: value for key, value in schema.items() if value is not None and key != "$schema"
        }
        properties, required = self.schema["properties"], self.schema.get("required", [])
        if not (
            self.schema["type"] == "object"
            and isinstance(properties, dict)
            and isinstance(required, list)
            and all(isinstance(each, str) for each in required)
        ):
            raise VagusError(f"The parameters of {name} must be the JSON Schema of an object.")

    def bind(self, arguments: Mapping[str, Any], context: CallContext) -> dict[str, Any]:
        given = self._given(arguments)
        if missing := [name for name in self.schema.get("required", ()) if name not in given]:
            raise VagusError(
                f"Invalid arguments: {', '.join(missing)} must be given. "
                f"Call it as {self._usage()}."
            )
        return dict.fromkeys(self.parameters, given) | self.contexts(context)

    def _null_means_left_out(self, name: str) -> bool:
        described = json.dumps(self.schema["properties"].get(name))
        return '"type"' in described and '"null"' not in described


def _is_context(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, CallContext)


def compact(schema: Any) -> Any:
    """Drop what costs a model tokens and tells it nothing: titles, and nulls of optional values."""
    if isinstance(schema, list):
        return [compact(inner) for inner in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key != "title"}
    if kept.get("format") == "binary":
        del kept["format"]
        kept["description"] = f"{kept.get('description', '')} An artifact_id.".strip()
    if kept.get("default", ...) in (None, ""):
        del kept["default"]
        if options := [o for o in kept.pop("anyOf", ()) if o != {"type": "null"}]:
            return compact((options[0] if len(options) == 1 else {"anyOf": options}) | kept)
    for key in kept.keys() & {"properties", "$defs"}:
        kept[key] = {name: compact(inner) for name, inner in kept[key].items()}
    for key in kept.keys() & {"items", "prefixItems", "anyOf", "oneOf", "additionalProperties"}:
        kept[key] = compact(kept[key])
    return kept
