"""Worked examples, shown before a chat. A small model follows these better than it does rules."""

import json
import tomllib
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from vagus.domain.base import JsonObject, Value
from workers.local_model.chat import Call, Function, MadeCall, Message


class Exchange(Value):
    """What the model is told, what it then says and calls, and the call's result."""

    told: str = ""
    says: str = ""
    tool: str = ""
    """It may hold a `*`, for a body's name."""
    arguments: JsonObject = {}
    result: str = ""

    def messages(self, tool: str) -> list[Message]:
        made = [MadeCall(function=Call(name=tool, arguments=json.dumps(self.arguments)))]
        messages = [
            Message(role="user", content=self.told.strip()),
            Message(role="assistant", content=self.says, tool_calls=made if tool else None),
            Message(role="tool", content=self.result.strip()),
        ]
        return [message for message in messages if message.content or message.tool_calls]


def examples_for(functions: list[Function]) -> list[Message]:
    """The examples that use none but the offered tools."""
    offered = ["", *(function.name for function in functions)]

    def named(exchange: Exchange) -> str | None:
        return next((name for name in offered if fnmatchcase(name, exchange.tool)), None)

    return [
        message
        for example in _examples()
        if all(named(exchange) is not None for exchange in example)
        for exchange in example
        for message in exchange.messages(named(exchange) or "")
    ]


@cache
def _examples() -> list[list[Exchange]]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [[Exchange.model_validate(each) for each in example] for example in table.values()]
