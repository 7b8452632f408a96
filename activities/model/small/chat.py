"""Messages and tools in OpenAI's chat format, as far as a small model is shown them."""

import json
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, Self

from vagus.core.base import JsonObject, Value


def call_head(name: str) -> str:
    return f'{{"name": {json.dumps(name)}, "arguments":'


class Call(Value):
    name: str
    arguments: str

    @classmethod
    def of(cls, name: str, arguments: JsonObject) -> Self:
        return cls(name=name, arguments=json.dumps(arguments))

    @property
    def spelled(self) -> str:
        """As the model spells it, so that the prompt cache holds through its own turns."""
        try:
            arguments = json.dumps(json.loads(self.arguments), ensure_ascii=False)
        except ValueError:
            arguments = self.arguments
        return f"{call_head(self.name)} {arguments}}}"


class MadeCall(Value):
    function: Call


class Part(Value):
    text: str = "[Something that is not text, which this model cannot see]"


class Message(Value):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Part] | None = None
    tool_calls: list[MadeCall] | None = None

    @property
    def instructs(self) -> bool:
        return self.role in ("system", "developer")

    @property
    def heard(self) -> str:
        """As part of a user's turn, since not every model knows a role for tools."""
        if self.role == "tool":
            return f"<tool_response>\n{self.text}\n</tool_response>"
        return self.text

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content)
        return self.content or ""


class Function(Value):
    name: str
    description: str | None = None
    parameters: JsonObject = {}


class Tool(Value):
    function: Function


def instructions_in(messages: Sequence[Message]) -> list[str]:
    """Only the leading ones: moving a later one up would change the start of the prompt."""
    return [each.text for each in takewhile(lambda message: message.instructs, messages)]
