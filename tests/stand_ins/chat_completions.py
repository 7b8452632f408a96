"""OpenAI's Chat Completions format, and the rules common to those who speak it."""

import re
import time
from collections.abc import Iterator
from typing import Any, NoReturn

from tests.harness.scripted_model import Raw
from tests.stand_ins.api import Api, RefusedError, Sent, Turn, arguments_text, new_id, slices, words
from tests.stand_ins.prompt import Json

# api-docs.deepseek.com/api/create-chat-completion; completion_create_params.py in
# github.com/groq/groq-python; openapi.yaml in github.com/openai/openai-openapi
MOST_TOOLS = 128
INVALID = "invalid_request_error"


def error(
    status: int,
    message: str,
    code: str | None = None,
    kind: str = INVALID,
    wait: int | None = None,
) -> Raw:
    body = {"error": {"message": message, "type": kind, "param": None, "code": code}}
    return Raw(status, body, {} if wait is None else {"retry-after": str(wait)})


def calls_of(message: Json) -> list[Json]:
    return list(message.get("tool_calls") or ())


class ChatCompletions(Api):
    ends_with_done = True
    most_tools: int | None = MOST_TOOLS

    def refuse(self, message: str, code: str | None = None) -> NoReturn:
        raise RefusedError(error(400, message, code))

    def thinking(self, sent: Sent, turn: Turn, calls: list[Json]) -> Json:
        """The fields of a reply's message that hold the model's reasoning."""
        return {}

    def thinking_deltas(self, message: Json) -> Iterator[Json]:
        for field in ("reasoning_content", "reasoning"):
            for part in slices(message.get(field, "")):
                yield {field: part}

    def reasoning(self, sent: Sent, turn: Turn) -> str | None:
        return None

    def check(self, sent: Sent) -> None:
        self._check_tools(sent.body)
        self._check_calls(sent.body["messages"])

    def _check_tools(self, body: Json) -> None:
        tools = body.get("tools") or ()
        if self.most_tools and len(tools) > self.most_tools:
            self.refuse(
                "Invalid 'tools': array too long. Expected an array with maximum length "
                f"{self.most_tools}, but got an array with length {len(tools)} instead.",
                "array_above_max_length",
            )
        for at, tool in enumerate(tools):
            # openapi.yaml in github.com/openai/openai-openapi
            if not re.fullmatch("[a-zA-Z0-9_-]{1,64}", tool["function"]["name"]):
                self.refuse(
                    f"Invalid 'tools[{at}].function.name': string does not match pattern. "
                    "Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'."
                )

    def _check_calls(self, messages: list[Json]) -> None:
        due: list[str] = []
        ids: list[str] = []
        for at, message in enumerate([*messages, {"role": "end", "content": ""}]):
            if message["role"] == "tool":
                # github.com/NousResearch/hermes-agent/pull/79221
                if message.get("tool_call_id") not in due:
                    self.refuse(
                        "Messages with role 'tool' must be a response to a preceding message "
                        "with 'tool_calls'."
                    )
                due.remove(message["tool_call_id"])
                continue
            # github.com/langgenius/dify/issues/32222
            if due:
                self.refuse(
                    "An assistant message with 'tool_calls' must be followed by tool messages "
                    "responding to each 'tool_call_id'. The following tool_call_ids did not have "
                    f"response messages: {', '.join(due)}"
                )
            due = [made["id"] for made in calls_of(message)]
            # github.com/craft-ai-agents/craft-agents-oss/issues/630. OpenAI is said to let an id
            # come again, but a transcript may go to any of these, so the strictest rule holds.
            ids += due
            if len(set(ids)) < len(ids):
                self.refuse(f"Duplicate value for 'tool_call_id' in messages[{at}].")
            if message.get("content") is None and not due:
                self.refuse(f"Invalid value for 'messages[{at}].content': expected a string.")

    def prompt(self, sent: Sent) -> list[Any]:
        return [*(sent.body.get("tools") or ()), *map(_plain, sent.body["messages"])]

    def as_chat(self, sent: Sent) -> Json:
        return sent.body | {"messages": list(map(_plain, sent.body["messages"]))}

    def usage(self, turn: Turn) -> Json:
        return {
            "prompt_tokens": turn.input_tokens,
            "completion_tokens": turn.output_tokens,
            "total_tokens": turn.input_tokens + turn.output_tokens,
            "prompt_tokens_details": {"cached_tokens": turn.cached_tokens},
        }

    def reply(self, sent: Sent, turn: Turn) -> Json:
        calls: list[Json] = [
            {
                "id": new_id("call_"),
                "type": "function",
                "function": {"name": made.tool, "arguments": arguments_text(made)},
            }
            for made in turn.calls
        ]
        message: Json = {"role": "assistant", "content": None if calls else turn.text}
        message |= self.thinking(sent, turn, calls) | ({"tool_calls": calls} if calls else {})
        finish = "tool_calls" if calls else "stop"
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self.model(sent),
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": self.usage(turn),
        }

    def events(self, sent: Sent, reply: Json) -> Iterator[Json]:
        [choice] = reply["choices"]
        message = choice["message"]
        deltas: list[Json] = [{"role": "assistant", "content": ""}, *self.thinking_deltas(message)]
        deltas += [{"content": part} for part in slices(message["content"] or "")]
        for index, made in enumerate(calls_of(message)):
            opening = made | {"index": index, "function": made["function"] | {"arguments": ""}}
            deltas.append({"tool_calls": [opening]})
            deltas += [
                {"tool_calls": [{"index": index, "function": {"arguments": part}}]}
                for part in slices(made["function"]["arguments"])
            ]
        frame = {field: reply[field] for field in ("id", "created", "model")}
        frame["object"] = "chat.completion.chunk"
        for delta in deltas:
            yield frame | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
        yield frame | {"choices": [last]}
        if sent.body.get("stream_options", {}).get("include_usage"):
            yield frame | {"choices": [], "usage": reply["usage"]}


def _plain(message: Json) -> Json:
    """A text is the same to the model as a string and as one part, which a cache mark needs."""
    content = message.get("content")
    is_text = isinstance(content, list) and all(part["type"] == "text" for part in content)
    plain = message | {"content": words(content)} if is_text else message
    return dict(sorted(plain.items()))
