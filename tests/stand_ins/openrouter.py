"""OpenRouter, which passes on the refusals of the provider behind it.

Sources that begin with / are pages of github.com/OpenRouterTeam/docs. The errors' statuses are
those of /api_reference/errors-and-debugging. The rules on schemas and on a thinking block's prefix
are the makers' own, taken to hold here too.
"""

import json
import re
from collections.abc import Iterator
from typing import NoReturn

from tests.harness.scripted_model import Raw
from tests.stand_ins.anthropic import MOST_CACHE_MARKS
from tests.stand_ins.api import Api, RefusedError, Sent, Turn, slices
from tests.stand_ins.chat_completions import ChatCompletions, calls_of
from tests.stand_ins.models import Model, current_models
from tests.stand_ins.prompt import Json, lacks_items, objects, pieces, subschemas
from tests.stand_ins.server import StandIn

_FORMATS = {
    "anthropic": "anthropic-claude-v1",
    "google": "google-gemini-v1",
    "openai": "openai-responses-v1",
}


def error(status: int, message: str, **more: Json) -> Raw:
    return Raw(status, {"error": {"message": message, "code": status} | more, "user_id": "user_1"})


def _maker(sent: Sent) -> str:
    return str(sent.body["model"]).partition("/")[0]


class Chat(ChatCompletions):
    path = "/api/v1/chat/completions"
    most_tools = None

    def __init__(self) -> None:
        self._thoughts: dict[str, tuple[str, str]] = {}
        """By signature: its text, and the digest of the request that it answered."""
        self._signature_of: dict[str, str] = {}

    def refuse(self, message: str, code: str | None = None) -> NoReturn:
        # github.com/hotovo/aider-desk/issues/513
        metadata = {"raw": json.dumps({"error": {"message": message}}), "provider_name": "Upstream"}
        raise RefusedError(error(400, "Provider returned error", metadata=metadata))

    def caches(self, sent: Sent) -> bool:
        is_marked = any("cache_control" in part for part in objects(sent.body))
        return is_marked or _maker(sent) != "anthropic"

    def check(self, sent: Sent) -> None:
        super().check(sent)
        # /guides/best-practices/prompt-caching
        marks = sum("cache_control" in part for part in objects(sent.body))
        if _maker(sent) == "anthropic" and marks > MOST_CACHE_MARKS:
            self.refuse(f"A maximum of 4 blocks with cache_control may be provided. Found {marks}.")
        for tool in sent.body.get("tools", ()):
            for path, schema in subschemas(tool["function"].get("parameters")):
                if lacks_items(schema) and _maker(sent) in ("google", "openai"):
                    self.refuse(f"parameters{path}.items: missing field.")
        self._check_reasoning(sent)

    def _check_reasoning(self, sent: Sent) -> None:
        messages, digests = sent.body["messages"], self._digests(sent)
        users = [at for at, message in enumerate(messages) if message["role"] == "user"]
        for at, message in enumerate(messages):
            details = message.get("reasoning_details") or ()
            signatures = [s for d in details if (s := d.get("signature") or d.get("data"))]
            # /guides/best-practices/reasoning-tokens asks for them of every model. The refusal
            # is reported of Google's: github.com/UKGovernmentBEIS/inspect_ai/issues/2838
            if (calls := calls_of(message)) and at > max(users, default=0):
                own = self._signature_of.get(calls[0]["id"])
                if own not in signatures and (own or _maker(sent) == "google"):
                    self.refuse(
                        "Models require OpenRouter reasoning details to be preserved in each "
                        f"request. Function call `{calls[0]['function']['name']}` is missing them."
                    )
            # The same guide forbids any change; github.com/tailcallhq/forgecode/issues/2305
            for signature in signatures:
                text, prefix = self._thoughts.get(signature, (None, None))
                if text != "".join(detail.get("text") or "" for detail in details):
                    self.refuse(f"messages.{at}: Thought signature is not valid.")
                if _maker(sent) == "anthropic" and prefix != digests[at]:
                    self.refuse(
                        f"messages.{at}: Invalid `signature` in `thinking` block. "
                        "The block is bound to a different conversation."
                    )

    def _digests(self, sent: Sent) -> list[str]:
        """Of all but the reasoning before each message, and before the reply."""
        bare = [
            {field: value for field, value in part.items() if not field.startswith("reasoning")}
            for part in self.prompt(sent)
        ]
        digests = ["", *(piece.digest for piece in pieces(bare))]
        return digests[len(sent.body.get("tools") or ()) :]

    def reasoning(self, sent: Sent, turn: Turn) -> str:
        return turn.signature

    def thinking(self, sent: Sent, turn: Turn, calls: list[Json]) -> Json:
        self._thoughts[turn.signature] = turn.thought, self._digests(sent)[-1]
        self._signature_of |= {made["id"]: turn.signature for made in calls}
        form: Json = {"format": _FORMATS.get(_maker(sent), "unknown"), "index": 0}
        details = [{"type": "reasoning.text", "text": turn.thought} | form]
        if _maker(sent) == "anthropic":
            details[0]["signature"] = turn.signature
        else:
            sealed = {"type": "reasoning.encrypted", "data": turn.signature}
            details.append(sealed | ({"id": calls[0]["id"]} if calls else {}) | form)
        return {"reasoning": turn.thought, "reasoning_details": details}

    def thinking_deltas(self, message: Json) -> Iterator[Json]:
        first, *others = message["reasoning_details"]
        form = {field: first[field] for field in ("type", "format", "index")}
        for part in slices(first["text"]):
            yield {"content": "", "reasoning": part, "reasoning_details": [form | {"text": part}]}
        last = others or [form | {"signature": first["signature"]}]
        yield {"content": "", "reasoning_details": last}


class OpenRouter(StandIn):
    provider = "openrouter"
    # Like most of OpenRouter's, it is not in litellm's table.
    model = "openrouter/anthropic/claude-sonnet-5.5"
    base_path = "/api/v1"
    list_path = "/api/v1/models"

    def apis(self) -> list[Api]:
        return [Chat()]

    def served_models(self) -> dict[str, Model]:
        makers = {"anthropic": "anthropic", "openai": "openai", "gemini": "google"}
        return current_models("openrouter") | {
            f"{maker}/" + re.sub(r"(?<=-\d)-(?=\d$)", ".", name): model
            for provider, maker in (makers | {"deepseek": "deepseek"}).items()
            for name, model in current_models(provider).items()
        }

    def list_models(self, key: str) -> Raw:
        """The list is public, so it says nothing about a key."""
        return Raw(200, self.listing())

    def listing(self) -> Json:
        data = [
            {
                "id": name,
                "name": name,
                "created": 1_767_225_600,
                "context_length": model.window,
                "architecture": {
                    "input_modalities": ["text", "image"] if model.vision else ["text"],
                    "output_modalities": ["text"],
                },
                "pricing": {
                    "prompt": f"{model.input_price:.10f}",
                    "completion": f"{model.output_price:.10f}",
                },
                "top_provider": {
                    "context_length": model.window,
                    "max_completion_tokens": model.output_limit,
                },
                "supported_parameters": ["max_tokens", "reasoning", "tools", "tool_choice"],
            }
            for name, model in self.models.items()
        ]
        return {"data": data}

    def wrong_key(self) -> Raw:
        return error(401, "User not found.")

    def unknown_model(self, model: str) -> Raw:
        # Quoted in public code.
        return error(400, f"{model} is not a valid model ID")

    def blind(self, model: str) -> Raw:
        # Quoted in public code.
        return error(404, "No endpoints found that support image input")

    def overflow(self, size: int, window: int) -> Raw:
        return error(
            400,
            f"This endpoint's maximum context length is {window} tokens. However, you requested "
            f"about {size} tokens. Please reduce the length of either one.",
        )

    def outage(self) -> Raw:
        return error(502, "Provider returned error")

    def rate_limit(self, seconds: int = 1) -> Raw:
        return Raw(429, error(429, "Rate limit exceeded").body, {"retry-after": str(seconds)})

    def no_credit(self) -> Raw:
        return error(402, "Insufficient credits. Add more using https://openrouter.ai/credits")
