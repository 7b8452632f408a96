"""Anthropic's Messages API. Every model here thinks, and is as strict, as Claude Sonnet 5.5.

Sources that begin with / are under platform.claude.com/docs. The errors' statuses and types are
those of /api/errors, and the list of models is that of /api/models/list.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from tests.harness.scripted_model import Raw
from tests.stand_ins.api import (
    Api,
    ChatForm,
    RefusedError,
    Sent,
    Turn,
    arguments_text,
    chat_tool,
    new_id,
    slices,
    words,
)
from tests.stand_ins.prompt import Json, objects, pieces
from tests.stand_ins.server import StandIn

MOST_CACHE_MARKS = 4
BINDING_BETA = "thinking-binding-controls-2026-08-01"
_FIELDS = {
    *("model", "messages", "max_tokens", "system", "tools", "tool_choice", "stream", "thinking"),
    *("temperature", "top_p", "top_k", "stop_sequences", "metadata", "service_tier"),
    *("output_config", "output_format", "context_management", "cache_control"),
}
_BLOCK_FIELDS = {
    "text": {"text", "citations", "cache_control"},
    "image": {"source", "cache_control"},
    "document": {"source", "title", "context", "citations", "cache_control"},
    "tool_use": {"id", "name", "input", "caller", "cache_control"},
    "tool_result": {"tool_use_id", "content", "is_error", "cache_control"},
    "thinking": {"thinking", "signature"},
    "redacted_thinking": {"data"},
}


def error(status: int, kind: str, message: str, **headers: str) -> Raw:
    body = {"type": "error", "error": {"type": kind, "message": message}}
    return Raw(status, body | {"request_id": new_id("req_")}, headers)


def _refuse(message: str) -> NoReturn:
    raise RefusedError(error(400, "invalid_request_error", message))


def _blocks(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def _turns(body: Json) -> list[tuple[str, list[Json]]]:
    """/api/messages/create: the API joins neighbouring messages of one role."""
    turns: list[tuple[str, list[Json]]] = []
    for message in body["messages"]:
        if not turns or turns[-1][0] != message["role"]:
            turns.append((message["role"], []))
        turns[-1][1].extend(_blocks(message["content"]))
    return turns


def _head(body: Json) -> list[Any]:
    return [*body.get("tools", ()), *_blocks(body.get("system"))]


@dataclass(frozen=True)
class _Binding:
    model: str
    text: str
    prefix: str
    follows: str | None
    """The signature of the thinking block before it."""


class Messages(Api):
    path = "/v1/messages"
    names_events = True

    def __init__(self) -> None:
        self._bindings: dict[str, _Binding] = {}

    def caches(self, sent: Sent) -> bool:
        return any("cache_control" in part for part in objects(sent.body))

    def prompt(self, sent: Sent) -> list[Any]:
        said = [[role, block] for role, blocks in _turns(sent.body) for block in blocks]
        return _head(sent.body) + said

    def check(self, sent: Sent) -> None:
        _check_fields(sent)
        _check_tools(sent.body)
        _check_blocks(sent.body)
        _check_calls(sent.body)
        self._check_thinking(sent.body)

    def _check_thinking(self, body: Json) -> None:
        # /build-with-claude/preserved-thinking: a block is bound to the system text, the tools and
        # the messages before it, and one that the model cannot read is dropped with no error.
        # Its page fix-bound-to-a-different-conversation: the words, and that no block may be left
        # out from between others. docs.litellm.ai/docs/providers/anthropic_preserved_thinking:
        # cache marks are not compared.
        binding = body.get("thinking", {}).get("block_binding", {})
        drops = binding.get("prefix_mismatch_behavior") == "drop_block"
        for place, block, prefix, follows in self._thinking_blocks(body):
            invalid = f"{place}: Invalid `signature` in `thinking` block"
            bound = self._bindings.get(block.get("signature", ""))
            if bound is None or bound.text != block.get("thinking"):
                _refuse(invalid)
            is_bound = bound.prefix == prefix and follows in (None, bound.follows)
            if not is_bound and bound.model == body["model"] and not drops:
                _refuse(
                    f"{invalid}. The block is bound to a different conversation. Remove the block, "
                    'or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
                )

    def _thinking_blocks(self, body: Json) -> Iterator[tuple[str, Json, str, str | None]]:
        """Each with its place, the digest of all else before it, and the signature before it."""
        digests, at, follows = self._digests(body), len(_head(body)), None
        for number, (_, blocks) in enumerate(_turns(body)):
            for position, block in enumerate(blocks):
                if block["type"] != "thinking":
                    at += 1
                    continue
                yield f"messages.{number}.content.{position}", block, digests[at], follows
                follows = block.get("signature")

    def _digests(self, body: Json) -> list[str]:
        turns = _turns(body)
        said = [[role, b] for role, blocks in turns for b in blocks if b["type"] != "thinking"]
        return ["", *(piece.digest for piece in pieces(_head(body) + said))]

    def as_chat(self, sent: Sent) -> Json:
        form = ChatForm()
        if system := words(sent.body.get("system")):
            form.text("system", system)
        for role, blocks in _turns(sent.body):
            for block in blocks:
                match block["type"]:
                    case "text":
                        form.text(role, block["text"])
                    case "image":
                        source = block["source"]
                        form.image(f"data:{source.get('media_type')};base64,{source.get('data')}")
                    case "tool_use":
                        form.call(block["id"], block["name"], json.dumps(block["input"]))
                    case "tool_result":
                        form.result(block["tool_use_id"], words(block.get("content")))
        tools = [
            chat_tool(tool["name"], tool.get("description"), tool.get("input_schema"))
            for tool in sent.body.get("tools", ())
        ]
        return {"messages": form.messages, "tools": tools}

    def reply(self, sent: Sent, turn: Turn) -> Json:
        body = sent.body
        # /build-with-claude/thinking: unless a summary is asked for, a block has no text.
        shown = turn.thought if body.get("thinking", {}).get("display") == "summarized" else ""
        earlier = [block["signature"] for _, block, _, _ in self._thinking_blocks(body)]
        self._bindings[turn.signature] = _Binding(
            body["model"], shown, self._digests(body)[-1], earlier[-1] if earlier else None
        )
        content: list[Json] = [{"type": "thinking", "thinking": shown, "signature": turn.signature}]
        if turn.text:
            content.append({"type": "text", "text": turn.text})
        for made in turn.calls:
            use = {"type": "tool_use", "id": new_id("toolu_"), "name": made.tool}
            content.append(use | {"input": json.loads(arguments_text(made))})
        written = turn.input_tokens - turn.cached_tokens if self.caches(sent) else 0
        return {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "tool_use" if turn.calls else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": turn.input_tokens - turn.cached_tokens - written,
                "cache_creation_input_tokens": written,
                "cache_read_input_tokens": turn.cached_tokens,
                "output_tokens": turn.output_tokens,
            },
        }

    def events(self, sent: Sent, reply: Json) -> Iterator[Json]:
        usage = reply["usage"]
        opening = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        yield {"type": "message_start", "message": reply | opening}
        for index, block in enumerate(reply["content"]):
            start, deltas = _streamed(block)
            yield {"type": "content_block_start", "index": index, "content_block": start}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": stop, "usage": usage}
        yield {"type": "message_stop"}


def _streamed(block: Json) -> tuple[Json, list[Json]]:
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": s} for s in slices(block["thinking"])]
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
        return block | {"thinking": "", "signature": ""}, deltas
    if block["type"] == "text":
        deltas = [{"type": "text_delta", "text": s} for s in slices(block["text"])]
        return block | {"text": ""}, deltas
    parts = slices(json.dumps(block["input"]))
    return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": s} for s in parts]


def _check_fields(sent: Sent) -> None:
    body = sent.body
    # code.claude.com/docs/en/errors
    for field in body.keys() - _FIELDS:
        _refuse(f"{field}: Extra inputs are not permitted")
    if "max_tokens" not in body:
        _refuse("max_tokens: Field required")
    # /api/errors
    if body.get("thinking", {}).get("type") == "enabled":
        _refuse('"thinking.type.enabled" is not supported for this model.')
    # /build-with-claude/preserved-thinking/fix-bound-to-a-different-conversation
    has_beta = BINDING_BETA in sent.headers.get("anthropic-beta", "")
    if "block_binding" in body.get("thinking", {}) and not has_beta:
        _refuse("thinking.block_binding: Extra inputs are not permitted")
    # /build-with-claude/prompt-caching, and for the words, github.com/hotovo/aider-desk/issues/513
    if (marks := sum("cache_control" in part for part in objects(body))) > MOST_CACHE_MARKS:
        _refuse(f"A maximum of 4 blocks with cache_control may be provided. Found {marks}.")


def _check_tools(body: Json) -> None:
    tools = body.get("tools", ())
    # Quoted in public code.
    if len({tool["name"] for tool in tools}) < len(tools):
        _refuse("tools: Tool names must be unique.")
    for at, tool in enumerate(tools):
        # /agents-and-tools/tool-use/define-tools
        if not re.fullmatch(pattern := "^[a-zA-Z0-9_-]{1,64}$", tool["name"]):
            _refuse(f"tools.{at}.custom.name: String should match pattern '{pattern}'")
        # code.claude.com/docs/en/mcp
        if {"oneOf", "allOf", "anyOf"} & tool["input_schema"].keys():
            _refuse(
                f"tools.{at}.custom.input_schema: input_schema does not support oneOf, allOf, or "
                "anyOf at the top level"
            )
    # Quoted in public code. litellm's table has it as `supports_forced_tool_use`.
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        _refuse('tool_choice: type "tool" and "any" are not supported for this model.')


def _check_blocks(body: Json) -> None:
    turns = _turns(body)
    if not turns:
        _refuse("messages: at least one message is required")
    for number, message in enumerate(body["messages"]):
        for field in message.keys() - {"role", "content"}:
            _refuse(f"messages.{number}.{field}: Extra inputs are not permitted")
        # github.com/aliasrobotics/cai/issues/182
        if not message["content"]:
            _refuse(f"messages.{number}: all messages must have non-empty content")
        for position, block in enumerate(_blocks(message["content"])):
            place, kind = f"messages.{number}.content.{position}", block["type"]
            if kind not in _BLOCK_FIELDS:
                _refuse(f"{place}: Input tag '{kind}' does not match any of the expected tags")
            for field in block.keys() - _BLOCK_FIELDS[kind] - {"type"}:
                _refuse(f"{place}.{kind}.{field}: Extra inputs are not permitted")
            # Quoted in public code.
            if kind == "text" and not block["text"].strip():
                _refuse("messages: text content blocks must contain non-whitespace text")
    # /api/errors
    if turns[-1][0] == "assistant":
        _refuse(
            "This model does not support assistant message prefill. "
            "The conversation must end with a user message."
        )


def _check_calls(body: Json) -> None:
    # /agents-and-tools/tool-use/handle-tool-calls: results follow at once, before any text.
    seen: set[str] = set()
    due: list[str] = []
    for number, (_, blocks) in enumerate(_turns(body)):
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        leading = [block.get("tool_use_id") for block in blocks[: len(results)]]
        if missing := [id for id in due if id not in leading]:
            _refuse(
                f"messages.{number - 1}: `tool_use` ids were found without `tool_result` blocks "
                f"immediately after: {', '.join(missing)}. Each `tool_use` block must have a "
                "corresponding `tool_result` block in the next message."
            )
        for id in results:
            if id not in due:
                _refuse(
                    f"messages.{number}: unexpected `tool_use_id` found in `tool_result` blocks: "
                    f"{id}. Each `tool_result` block must have a corresponding `tool_use` block "
                    "in the previous message."
                )
        due = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for id in due:
            # github.com/maximhq/bifrost/issues/5097
            if not re.fullmatch(pattern := "^[a-zA-Z0-9_-]+$", id):
                _refuse(f"messages.{number}.tool_use.id: String should match pattern '{pattern}'")
            # github.com/BerriAI/litellm/issues/23510
            if id in seen:
                _refuse(f"messages.{number}: `tool_use` ids must be unique")
            seen.add(id)


class Anthropic(StandIn):
    provider = "anthropic"
    model = "anthropic/claude-sonnet-5-5"
    base_path = ""
    list_path = "/v1/models"

    def apis(self) -> list[Api]:
        return [Messages()]

    def key_of(self, headers: Mapping[str, str], query: Mapping[str, list[str]]) -> str:
        return headers.get("x-api-key") or super().key_of(headers, query)

    def listing(self) -> Json:
        data = [
            {
                "type": "model",
                "id": name,
                "display_name": name.replace("-", " ").title(),
                "created_at": "2026-01-01T00:00:00Z",
                "max_input_tokens": model.window,
                "max_tokens": model.output_limit,
                "capabilities": {"image_input": {"supported": model.vision}},
            }
            for name, model in self.models.items()
        ]
        ends = {"first_id": data[0]["id"], "last_id": data[-1]["id"]} if data else {}
        return {"data": data, "has_more": False} | ends

    def wrong_key(self) -> Raw:
        return error(401, "authentication_error", "invalid x-api-key")

    def unknown_model(self, model: str) -> Raw:
        return error(404, "not_found_error", f"model: {model}")

    def overflow(self, size: int, window: int) -> Raw:
        # /build-with-claude/context-windows
        message = f"prompt is too long: {size} tokens > {window} maximum"
        return error(400, "invalid_request_error", message)

    def outage(self) -> Raw:
        return error(529, "overloaded_error", "Overloaded")

    def rate_limit(self, seconds: int = 1) -> Raw:
        message = "This request would exceed the rate limit for your organization."
        return error(429, "rate_limit_error", message, **{"retry-after": str(seconds)})

    def no_credit(self) -> Raw:
        # code.claude.com/docs/en/errors
        message = (
            "Your credit balance is too low to access the Anthropic API. "
            "Please go to Plans & Billing to upgrade or purchase credits."
        )
        return error(400, "invalid_request_error", message)
