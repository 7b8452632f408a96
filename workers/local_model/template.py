"""A chat as the text that SmolLM3 reads. Every token costs time, so it is terse."""

import json
import re
from collections.abc import Sequence
from itertools import groupby

from workers.local_model.chat import Function, Message
from workers.local_model.schema import Schema

CALL_START = "<tool_call>"
CALL_END = "</tool_call>"
# The empty thought turns the model's long reasoning off.
REPLY_START = "<|im_start|>assistant\n<think>\n\n</think>\n"
TURN_END = "<|im_end|>\n"
EXAMPLES_END = "That was an example, with made-up files. Forget them. The real work starts now."
CONTROL_TOKEN = re.compile(r"<\|(\w+)\|>")
TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}


def render(
    messages: Sequence[Message], functions: Sequence[Function], examples: Sequence[Message] = ()
) -> str:
    instructions = [each.text for each in messages if each.role in ("system", "developer")]
    system = "\n\n".join(["Reasoning Mode: /no_think", *instructions, *_tool_list(functions)])
    chat = [each for each in messages if each.role not in ("system", "developer")]
    shown = _turns(examples) + _turn("system", EXAMPLES_END) if examples else ""
    return _turn("system", system) + shown + _turns(chat) + REPLY_START


def call_opening(text: str) -> str:
    return f"{text}\n{CALL_START}\n" if text else f"{CALL_START}\n"


def _turns(messages: Sequence[Message]) -> str:
    """The model knows no role for tools, and expects one user turn between two of its own."""
    text = ""
    for own, run in groupby(messages, lambda message: message.role == "assistant"):
        if own:
            text += "".join(REPLY_START + _inert(_said(message)) + TURN_END for message in run)
        else:
            text += _turn("user", "\n\n".join(map(_heard, run)))
    return text


def _turn(role: str, text: str) -> str:
    return f"<|im_start|>{role}\n{_inert(text)}{TURN_END}"


def _heard(message: Message) -> str:
    if message.role == "tool":
        return f"<tool_response>\n{message.text}\n</tool_response>"
    return message.text


def _said(message: Message) -> str:
    if not message.tool_calls:
        return message.text
    calls = [f"{CALL_START}\n{made.function.spelled}\n{CALL_END}" for made in message.tool_calls]
    return "\n".join(filter(None, [message.text, *calls]))


def _inert(text: str) -> str:
    """A file that quotes the model's control tokens must not open a turn of its own."""
    return CONTROL_TOKEN.sub(r"< |\1|>", text)


def _tool_list(functions: Sequence[Function]) -> list[str]:
    if not functions:
        return []
    listed = "\n".join(map(_signature, functions))
    return [
        f"### Tools\n\n<tools>\n{listed}\n</tools>",
        f"To call one, return a json object within {CALL_START}{CALL_END} XML tags:\n"
        f'{CALL_START}\n{{"name": <function-name>, "arguments": <args-json-object>}}\n{CALL_END}',
    ]


def _signature(function: Function) -> str:
    """Far fewer tokens than the JSON Schema would take."""
    schema = Schema.of(function.parameters)
    notes = [function.description or ""] + [
        f"{name}: {field.description}"
        for name, field in (schema.fields or {}).items()
        if field.description
    ]
    return " ".join(f"{function.name}({_fields(schema)}): {' '.join(notes)}".split())


def _fields(schema: Schema) -> str:
    return ", ".join(
        f"{name}{'' if name in schema.required else '?'}: {_type(field)}"
        for name, field in (schema.fields or {}).items()
    )


def _type(schema: Schema) -> str:
    if schema.values:
        return "|".join(json.dumps(value, ensure_ascii=False) for value in schema.values)
    if schema.options:
        return "|".join(map(_type, schema.options))
    if schema.fields is not None:
        return f"{{{_fields(schema)}}}"
    if schema.items:
        return f"list[{_type(schema.items)}]"
    return TYPE_NAMES.get(schema.kind, schema.kind)
