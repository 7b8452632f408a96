"""A turn as one JSON object, for a server that forces a JSON Schema and takes no grammar.

A call is `{"thought": ..., "name": ..., "arguments": ...}`, and a chat's words `{"reply": ...}`.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from activities.model.small.chat import Function, Message
from activities.model.small.schema import Schema
from vagus.core.transcript import Said, ToolCall

LONGEST_THOUGHT = 400
UNFINISHED = "The call was cut off, or is not valid JSON. Make a shorter call."
_REPLY = re.compile(
    r'\s*\{\s*"reply"\s*:\s*("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)'
)
_NAME = re.compile(r'"name"\s*:\s*"([\w-]{1,64})"', re.ASCII)


@dataclass(frozen=True)
class Form:
    in_chat: bool
    thinks: bool

    @property
    def instruction(self) -> str:
        thought = '"thought": <one line>, ' if self.thinks else ""
        call = f'{{{thought}"name": <tool>, "arguments": {{...}}}}'
        if self.in_chat:
            return f'Answer in JSON: {{"reply": <your words>}}, or, to use a tool, {call}'
        return f"Answer with one call, in JSON: {call}"

    def schema(self, functions: Sequence[Function], thought_start: str = "") -> dict[str, Any]:
        """`thought_start` is a pattern."""
        thought: dict[str, Any] = {"type": "string", "minLength": 1, "maxLength": LONGEST_THOUGHT}
        if thought_start:
            rest = rf'[^"\\\x00-\x1f]{{1,{LONGEST_THOUGHT}}}'
            thought = {"type": "string", "pattern": f"^{thought_start}{rest}$"}
        first = {"thought": thought} if self.thinks else {}
        options = [
            _object(first | {"name": {"const": each.name}, "arguments": _arguments(each)})
            for each in functions
        ]
        if self.in_chat:
            options.insert(0, _object({"reply": {"type": "string"}}))
        return {"anyOf": options} if len(options) > 1 else options[0]

    def spelled(self, said: Message) -> str:
        """An earlier turn, as the model would have written it."""
        if not said.tool_calls:
            return _json({"reply": said.text}) if self.in_chat else said.text
        first = f'{{"thought": {_json(said.text)}, ' if self.thinks else "{"
        return "\n".join(first + made.function.spelled[1:] for made in said.tool_calls)


def said_in(answer: str) -> Said:
    """An answer that is not in the form at all is taken as words."""
    try:
        match json.loads(answer):
            case {"reply": str(reply)}:
                return Said(text=_whole(reply))
            case {"name": str(name), "arguments": dict(arguments), **rest}:
                call = f'{{"tool": {_json(name)}, "arguments": {_json(arguments)}}}'
                thought = _whole(" ".join(str(rest.get("thought", "")).split()))
                return Said(text=thought, calls=(ToolCall.model_validate_json(_whole(call)),))
    except (ValueError, RecursionError):
        pass
    if words := words_so_far(answer):
        # A note may follow on that the reply was cut off.
        return Said(text="".join([words, *answer.partition("\n\n[")[1:]]))
    if not answer.startswith("{"):
        return Said(text=answer)
    named = _NAME.search(answer)
    return Said(calls=(ToolCall(tool=named[1] if named else "unnamed", problem=UNFINISHED),))


def words_so_far(answer: str) -> str:
    """Of a reply that is not finished. A call has none."""
    found = _REPLY.match(answer)
    return _whole(json.loads(found[1] + '"')) if found else ""


def _arguments(function: Function) -> dict[str, Any]:
    schema = Schema.of(function.parameters)
    return {"type": "object"} if schema.fields is None else _forced(schema)


def _forced(schema: Schema) -> dict[str, Any]:
    """Names and types only. A forced range or pattern would bend a wrong value to look right."""
    if schema.values:
        return {"enum": list(schema.values)}
    if schema.options:
        return {"anyOf": list(map(_forced, schema.options))}
    if schema.fields is not None:
        fields = {name: _forced(field) for name, field in schema.fields.items()}
        return _object(fields) | {"required": [name for name in fields if name in schema.required]}
    if schema.items:
        return {"type": "array", "items": _forced(schema.items)}
    if schema.kind == "any":
        # llama.cpp takes an empty schema to mean an object.
        return {"type": ["string", "number", "boolean", "null", "array", "object"]}
    return {"type": schema.kind}


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields} | closed


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _whole(text: str) -> str:
    """JSON's escapes can spell half a character, or a NUL, and neither can be stored."""
    return text.encode(errors="replace").decode().replace("\0", "").strip()
