"""One request to one model. litellm's types go no further than this file."""

import asyncio
import functools
import gc
import json
import os
import time
import warnings
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from activities.model import reasoning, routes, watching
from activities.model.dialects import Json as Json
from activities.model.dialects import dialect_of
from activities.model.errors import Cause, diagnosed, is_garbled
from activities.model.errors import ProviderError as ProviderError
from activities.model.replies import draft_of, joined_calls, said_in, text_of, whole
from activities.model.request import request_for
from activities.model.usage import cost_of, size_of
from vagus.core.base import Value
from vagus.core.transcript import Said
from vagus.core.window import estimate_tokens
from vagus.models.choice import ModelChoice
from vagus.models.profile import profile_of

DRAFT_SECONDS = 0.08

OnText = Callable[[str], Awaitable[None]]


class Reply(Value):
    said: Said
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None if the model has no known price."""
    usage_reported: bool


@dataclass(frozen=True)
class _Answer:
    message: Json
    finish: str
    usage: Any = None
    cost: float | None = None
    """As the provider billed it, or by litellm's prices with their discounts."""


@functools.cache
def _import() -> Any:
    # Without these it fetches prices and tokenizers from the network, and loads a stray .env.
    os.environ.update(
        LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION"
    )
    # Otherwise it copies every prompt, for logs that Vagus does not use.
    os.environ["MAX_BASE64_LENGTH_FOR_LOGGING"] = "0"
    # Collecting among its many lasting objects slows the import, and later pauses the loop.
    gc.disable()
    try:
        import litellm
    finally:
        gc.freeze()
        gc.enable()

    litellm.suppress_debug_info = True
    # Its own types draw these from pydantic, on the first streamed answer.
    warnings.filterwarnings("ignore", r"Item .* on TypedDict class .* `ReadOnly`")
    # These come with each loose field of a reply, which replies.py mends.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings", UserWarning)
    return litellm


async def load_litellm() -> Any:
    """The import takes seconds, which routines and heartbeats must not wait for."""
    return _import() if _import.cache_info().currsize else await asyncio.to_thread(_import)


async def complete(
    choice: ModelChoice,
    messages: Sequence[Json],
    tools: Sequence[Json],
    timeout: float,
    on_text: OnText | None = None,
) -> Reply:
    """`on_text` marks a chat: plain text is an answer, and is passed on as it grows."""
    once = functools.partial(_complete, choice, messages, tools, timeout, on_text)

    async def ask(route: str) -> Reply:
        try:
            return await once(route, afresh=False)
        except ProviderError as error:
            if error.cause is not Cause.REASONING:
                raise
            reasoning.learn(choice, error.body)
        return await once(route, afresh=True)

    return await routes.by_either(await load_litellm(), choice, tools, ask)


async def _complete(
    choice: ModelChoice,
    messages: Sequence[Json],
    tools: Sequence[Json],
    timeout: float,
    on_text: OnText | None,
    route: str,
    afresh: bool,
) -> Reply:
    litellm, profile = await load_litellm(), await profile_of(choice)
    request = request_for(choice, profile, messages, tools, afresh)
    options: Json = {"timeout": timeout} | request.options | {"model": route}
    if choice.local and tools and not on_text:
        options["tool_choice"] = "required"
    try:
        if routes.is_responses(litellm, choice.but(name=route), tools):
            # The reasoning then travels with the transcript, and OpenAI keeps nothing.
            stateless = {"store": False, "include": ["reasoning.encrypted_content"]}
            options["extra_body"] = stateless | options.get("extra_body", {})
        answer = None
        if on_text and not choice.local:
            answer = await _streamed(litellm, json.loads(json.dumps(options)), on_text)
        answer = answer or await _at_once(litellm, options)
        said = said_in(answer.message, answer.finish, messages, tools)
        fields = json.dumps(reasoning.fields_of(choice, answer.message), ensure_ascii=False)
    except ProviderError:
        raise
    except Exception as error:  # noqa: BLE001 - litellm has no common base for what it raises
        raise diagnosed(error, dialect_of(choice), size_of(messages, tools)) from None
    carried = reasoning.to_carry(choice, json.loads(whole(fields)), request.fingerprint, afresh)
    usage = answer.usage if answer.usage and answer.usage.prompt_tokens else None
    if usage:
        taken, given = usage.prompt_tokens, usage.completion_tokens or 0
    else:
        taken, given = size_of(messages, tools), estimate_tokens(said.model_dump_json())
    cost = (usage and answer.cost) or cost_of(profile, taken, given, usage)
    return Reply(
        said=said.but(carried=carried),
        input_tokens=taken,
        output_tokens=given,
        # Only its profile tells of a cloud model that Ollama has under a plain name.
        cost=0.0 if choice.free and profile.price else cost,
        usage_reported=bool(usage),
    )


async def _at_once(litellm: Any, options: Json) -> _Answer:
    raw: list[Any] = []
    try:
        response = await litellm.acompletion(
            **options, logger_fn=lambda call: raw.append(call.get("original_response"))
        )
    except Exception:
        if answer := _as_it_came(litellm, raw[-1] if raw else None):
            return answer
        raise
    if not response.choices:
        raise ProviderError("", None, cause=Cause.GARBLED)
    first = response.choices[0]
    return _Answer(
        first.message.model_dump(warnings=False),
        first.finish_reason,
        getattr(response, "usage", None),
        response._hidden_params.get("response_cost"),
    )


def _as_it_came(litellm: Any, body: Any) -> _Answer | None:
    """An answer in OpenAI's form, but with fields too loose for litellm's types."""
    try:
        body = json.loads(body) if isinstance(body, str) else body
        first = body["choices"][0]
        if first.get("error") or first.get("finish_reason") == "error":
            return None
        usage = litellm.Usage(**body.get("usage") or {})
        return _Answer(dict(first["message"]), first.get("finish_reason") or "stop", usage)
    except (ValueError, TypeError, LookupError, AttributeError):
        return None


async def _streamed(litellm: Any, options: Json, on_text: OnText) -> _Answer | None:
    """None if the stream was empty, broke off or cannot be read: the whole is then asked for."""
    chunks: list[Any] = []
    streaming = {"stream": True, "stream_options": {"include_usage": True}}
    stream = await litellm.acompletion(**options | streaming)
    text, shown_at = "", 0.0
    try:
        async for chunk in stream:
            chunks.append(chunk)
            await watching.heard()
            text += (chunk.choices and chunk.choices[0].delta.content) or ""
            if text and time.monotonic() - shown_at > DRAFT_SECONDS:
                if draft := draft_of(text, "tools" in options):
                    await on_text(draft)
                # The first words go out at once, but long reasoning is not searched at each token.
                if draft or len(text) > 1_000:
                    shown_at = time.monotonic()
    except Exception as error:
        if is_garbled(error):
            return None
        raise
    finally:
        await stream.aclose()
    deltas = [each.choices[0].delta.model_dump(warnings=False) for each in chunks if each.choices]
    if not deltas or not (stream.received_finish_reason or stream.intermittent_finish_reason):
        return None
    response = litellm.stream_chunk_builder(chunks, options["messages"])
    message = response.choices[0].message.model_dump(warnings=False)
    message["tool_calls"] = joined_calls(_pieces(deltas, "tool_calls"))
    message["reasoning_details"] = reasoning.joined_details(_pieces(deltas, "reasoning_details"))
    finish = response.choices[0].finish_reason
    has_content = text_of(message) or any(
        message.get(field) for field in ("tool_calls", "reasoning_content", "refusal")
    )
    if finish == "stop" and not has_content:
        return None
    usage = getattr(response, "usage", None)
    billed = getattr(usage, "cost", None)
    cost = billed if isinstance(billed, float) else response._hidden_params.get("response_cost")
    return _Answer(message, finish, usage, cost)


def _pieces(deltas: list[Json], field: str) -> list[Json]:
    return [piece for delta in deltas for piece in delta.get(field) or ()]
