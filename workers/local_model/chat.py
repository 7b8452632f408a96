"""The part of OpenAI's chat format that the local model takes and gives."""

import secrets
import time
from typing import Annotated, Any, Literal

from pydantic import Field

from activities.model.small.chat import Call, Function, Message, Tool
from vagus.core.base import Value


class ChatRequest(Value):
    messages: Annotated[list[Message], Field(min_length=1)]
    tools: list[Tool] | None = None
    tool_choice: Literal["auto", "none", "required"] | Tool | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    stream: bool | None = None

    @property
    def functions(self) -> list[Function]:
        return [tool.function for tool in self.tools or ()]

    @property
    def callable_functions(self) -> list[Function]:
        if isinstance(self.tool_choice, Tool):
            return [each for each in self.functions if each.name == self.tool_choice.function.name]
        return [] if self.tool_choice == "none" else self.functions

    @property
    def needs_call(self) -> bool:
        return self.tool_choice not in (None, "auto", "none") and bool(self.callable_functions)


class Reply(Value):
    text: str = ""
    call: Call | None = None
    cut_off: bool = False
    prompt_tokens: int
    cached_tokens: int
    reply_tokens: int

    def as_completion(self, model: str) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self.text or None}
        if self.call:
            call_id = f"call_{secrets.token_hex(8)}"
            function = self.call.model_dump()
            message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
        ending = "length" if self.cut_off else "tool_calls" if self.call else "stop"
        return {
            "id": f"chatcmpl-{secrets.token_hex(8)}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {
                "prompt_tokens": self.prompt_tokens,
                "completion_tokens": self.reply_tokens,
                "total_tokens": self.prompt_tokens + self.reply_tokens,
                "prompt_tokens_details": {"cached_tokens": self.cached_tokens},
            },
        }
