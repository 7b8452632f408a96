"""What a wire format must supply, and the chat form into which each turns a request."""

import base64
import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tests.harness.scripted_model import Call, Raw
from tests.stand_ins.prompt import Json


class RefusedError(Exception):
    def __init__(self, raw: Raw) -> None:
        super().__init__(raw)
        self.raw = raw


@dataclass(frozen=True)
class Sent:
    """A request as it came. The names of its headers are in lower case."""

    path: str
    headers: Mapping[str, str]
    body: Json


@dataclass(frozen=True)
class Turn:
    """What the model is to say, and what it read."""

    text: str
    calls: tuple[Call, ...]
    thought: str
    signature: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int


class Api(ABC):
    """One endpoint that generates. It remembers the reasoning that it gave out."""

    path: str
    """A regular expression."""
    names_events = False
    ends_with_done = False

    def model(self, sent: Sent) -> str:
        return str(sent.body.get("model"))

    def streams(self, sent: Sent) -> bool:
        return bool(sent.body.get("stream"))

    def caches(self, sent: Sent) -> bool:
        return True

    def reasoning(self, sent: Sent, turn: Turn) -> str | None:
        """The part of a reply that a later request must hold for the model to keep its thought."""
        return turn.signature

    def late_failure(self, failure: Raw) -> Json | None:
        """The event for a failure that shows only after a stream has begun."""
        return None

    @abstractmethod
    def check(self, sent: Sent) -> None:
        """Raises RefusedError for what the provider refuses."""

    @abstractmethod
    def prompt(self, sent: Sent) -> list[Any]:
        """The tools, the system text and the messages, in the order that the model reads them."""

    @abstractmethod
    def as_chat(self, sent: Sent) -> Json:
        """`messages` and `tools`, as a script reads them."""

    @abstractmethod
    def reply(self, sent: Sent, turn: Turn) -> Json: ...

    @abstractmethod
    def events(self, sent: Sent, reply: Json) -> Iterator[Json]:
        """The same reply, as a stream."""


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


def new_signature() -> str:
    return base64.b64encode(secrets.token_bytes(300)).decode()


def slices(text: str) -> list[str]:
    size = max(8, len(text) // 3 + 1)
    return [text[at : at + size] for at in range(0, len(text), size)]


def arguments_text(made: Call) -> str:
    return made.arguments if isinstance(made.arguments, str) else json.dumps(made.arguments)


def chat_tool(name: str, description: str | None, parameters: Any) -> Json:
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


class ChatForm:
    """Builds chat messages from blocks. Each text of a user's becomes a message of its own."""

    def __init__(self) -> None:
        self.messages: list[Json] = []

    def text(self, role: str, text: str) -> None:
        self.messages.append({"role": role, "content": text})

    def image(self, url: str) -> None:
        last = self._last("user")
        if isinstance(last["content"], str):
            last["content"] = [{"type": "text", "text": last["content"]}]
        last["content"].append({"type": "image_url", "image_url": {"url": url}})

    def call(self, id: str, name: str, arguments: str) -> None:
        made = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        self._last("assistant").setdefault("tool_calls", []).append(made)

    def result(self, id: str, text: str) -> None:
        self.messages.append({"role": "tool", "tool_call_id": id, "content": text})

    def _last(self, role: str) -> Json:
        if not self.messages or self.messages[-1]["role"] != role:
            self.text(role, "")
        return self.messages[-1]


def words(content: Any) -> str:
    """The text of a content that is a string, a list of parts, or missing."""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return str(content or "")
