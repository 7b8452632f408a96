"""Worked examples, shown before a chat. A small model follows these better than it does rules."""

import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from activities.model.small.chat import Call, Function, MadeCall, Message
from activities.model.small.schema import Schema
from vagus import plugins
from vagus.core.base import Input, JsonObject

EXAMPLES_END = "That was an example, with made-up files. Forget them. The real work starts now."


class Exchange(Input):
    """What the model is told, what it then says and calls, and the call's result."""

    told: str = ""
    says: str = ""
    tool: str = ""
    """It may hold a `*`, for a body's name."""
    arguments: JsonObject = {}
    result: str = ""
    in_place_of: str = ""
    """An earlier example, whose absence is the only reason to show this one."""

    def function_in(self, functions: Sequence[Function]) -> Function | None:
        return next((each for each in functions if fnmatchcase(each.name, self.tool)), None)

    def messages(self, function: Function | None) -> list[Message]:
        made = [MadeCall(function=self._call(function))] if function else None
        messages = [
            Message(role="user", content=self.told.strip()),
            Message(role="assistant", content=self.says, tool_calls=made),
            Message(role="tool", content=self.result.strip()),
        ]
        return [message for message in messages if message.content or message.tool_calls]

    def _call(self, function: Function) -> Call:
        """Without the arguments that the tool, as it is offered, does not take."""
        taken = Schema.of(function.parameters).fields or self.arguments
        arguments = {name: value for name, value in self.arguments.items() if name in taken}
        return Call.of(function.name, arguments)


def examples_for(functions: Sequence[Function]) -> list[Message]:
    """The examples that use none but the offered tools."""
    shown: dict[str, list[Exchange]] = {}
    for name, example in _examples().items():
        possible = all(each.function_in(functions) for each in example if each.tool)
        if possible and example[0].in_place_of not in shown:
            shown[name] = example
    return [
        message
        for example in shown.values()
        for exchange in example
        for message in exchange.messages(exchange.function_in(functions))
    ]


@cache
def _examples() -> dict[str, list[Exchange]]:
    paths = [Path(__file__).with_suffix(".toml"), *plugins.files("prompts/examples.toml").values()]
    return {
        name: list(map(Exchange.model_validate, example))
        for path in paths
        for name, example in tomllib.loads(path.read_text("utf-8")).items()
    }
