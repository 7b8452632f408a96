"""How many tokens a request takes, and what it cost."""

import json
from collections.abc import Sequence
from typing import Any

from activities.model.dialects import Json
from activities.model.replies import text_of
from vagus.core.window import IMAGE_TOKENS, estimate_tokens
from vagus.models.profile import ModelProfile

# Anthropic's rates for reading and writing its cache, as shares of the price of input.
CACHE_READ, CACHE_WRITE = 0.1, 1.25


def size_of(messages: Sequence[Json], tools: Sequence[Json] = ()) -> int:
    """An estimate. Signatures are long, but take none of the window."""
    tokens = estimate_tokens(json.dumps(tools, ensure_ascii=False)) if tools else 0
    for turn in messages:
        parts = turn["content"] if isinstance(turn["content"], list) else ()
        images = len(turn.get("images", ())) + sum(part["type"] == "image_url" for part in parts)
        calls = "".join("".join(call["function"].values()) for call in turn.get("tool_calls", ()))
        thought = turn.get("carried", {}).get("reasoning_content") or ""
        tokens += estimate_tokens(text_of(turn) + thought + calls) + images * IMAGE_TOKENS
    return tokens


def cost_of(profile: ModelProfile, taken: int, given: int, usage: Any) -> float | None:
    if not (price := profile.price):
        return None
    read = getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", None) or 0
    written = getattr(usage, "cache_creation_input_tokens", None) or 0
    billed: float = taken
    if profile.caching == "marked":
        billed += read * (CACHE_READ - 1) + written * (CACHE_WRITE - 1)
    return billed * price.input + given * price.output
