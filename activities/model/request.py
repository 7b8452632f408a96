"""What is sent to one model. The same start of a transcript always gives the same bytes."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import SecretStr

from activities.model import reasoning, schemas
from activities.model.dialects import Json, dialect_of, is_gemini, provider_of
from vagus.core.base import digest
from vagus.models.choice import ModelChoice
from vagus.models.profile import ModelProfile
from vagus.models.providers import NO_KEY

# The window that Vagus assumes must leave this much of the model's own.
LONGEST_REPLY = 32_000
LONGEST_CALL_ID = 40
MISTRAL_CALL_ID = 9

_MARK = {"cache_control": {"type": "ephemeral"}}


@dataclass(frozen=True)
class Request:
    options: Json
    """For litellm, which may change them."""
    fingerprint: str


def request_for(
    choice: ModelChoice,
    profile: ModelProfile,
    messages: Sequence[Json],
    tools: Sequence[Json],
    afresh: bool = False,
) -> Request:
    tools = schemas.fixed(tools, is_gemini(choice))
    sent, fingerprint = reasoning.replayed(choice, messages, tools, afresh)
    sent = _with_fitting_ids(choice, sent)
    if is_gemini(choice):
        sent = [_with_names_for_gemini(turn) for turn in sent]
    if profile.caching == "marked":
        sent = _with_cache_marks(choice, sent)
    # Only Temporal retries.
    options: Json = {"max_retries": 0, "num_retries": 0, "drop_params": True}
    if tools:
        # A model that litellm does not know is taken to call tools.
        options |= {"tools": tools, "allowed_openai_params": ["tools"]}
    provider = provider_of(choice.name)
    if provider in ("gemini", "vertex_ai"):
        options["thought_signature_in_tool_call_id"] = False
    # Anthropic demands a limit, and litellm's for a model that it does not list is 4,096.
    # Others count one that is sent against the quota or the credit, so they are sent none.
    needs_limit = provider == "anthropic" or ("claude" in choice.name and provider == "bedrock")
    if needs_limit and profile.output_limit and "max_completion_tokens" not in choice.params:
        options["max_tokens"] = min(profile.output_limit, LONGEST_REPLY)
    options |= access(choice.name, choice.url, choice.key)
    options |= choice.params | {"messages": sent}
    if provider == "ollama":
        # Ollama's own default may be far smaller, and it cuts what does not fit without a word.
        options["num_ctx"] = profile.window
    return Request(json.loads(json.dumps(options)), fingerprint)


def access(model: str, url: str | None, key: SecretStr | None) -> Json:
    """The options that say where a model is, and with which key."""
    options: Json = {"api_base": url} if url else {}
    if key:
        options["api_key"] = key.get_secret_value()
    elif url and model.startswith("openai/") and "OPENAI_API_KEY" not in os.environ:
        # OpenAI's client insists on a key, though many compatible servers ask for none.
        options["api_key"] = NO_KEY
    return options


def _with_fitting_ids(choice: ModelChoice, messages: list[Json]) -> list[Json]:
    """An id that another provider made may be too long for this one."""
    is_mistral = dialect_of(choice) == "mistral"
    ids: dict[str, str] = {}
    fitted = []
    for turn in messages:
        if calls := turn.get("tool_calls"):
            signed = {detail.get("id") for detail in turn.get("reasoning_details", ())}
            for given in (call["id"] for call in calls):
                if is_mistral and not (len(given) == MISTRAL_CALL_ID and given.isalnum()):
                    ids[given] = digest(given)[:MISTRAL_CALL_ID]
                elif len(given) > LONGEST_CALL_ID and given not in signed:
                    ids[given] = f"call_{digest(given)}"
            turn = turn | {"tool_calls": [c | {"id": ids.get(c["id"], c["id"])} for c in calls]}
        elif turn.get("tool_call_id") in ids:
            turn = turn | {"tool_call_id": ids[turn["tool_call_id"]]}
        fitted.append(turn)
    return fitted


def _with_names_for_gemini(turn: Json) -> Json:
    def renamed(call: Json) -> Json:
        name = schemas.name_for(call["function"]["name"], for_gemini=True)
        return call | {"function": call["function"] | {"name": name}}

    calls = [renamed(call) for call in turn.get("tool_calls") or ()]
    return turn | {"tool_calls": calls} if calls else turn


def _with_cache_marks(choice: ModelChoice, messages: list[Json]) -> list[Json]:
    """On the system text, the end, and the previous request's end, which may lie far back."""
    replies = [at for at, turn in enumerate(messages) if turn["role"] == "assistant"]
    marked = {len(messages) - 1, *(at - 1 for at in replies[-1:])}
    if messages and messages[0]["role"] == "system":
        marked.add(0)
    in_parts = dialect_of(choice) == "openrouter"
    sent = []
    for at, turn in enumerate(messages):
        content = turn["content"]
        if content and turn["role"] != "assistant":
            if isinstance(content, str) and not in_parts:
                turn = turn | _MARK if at in marked else turn
            else:
                # Only a part takes a mark. The message keeps that form once the mark has moved on.
                parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
                last = parts[-1] | _MARK if at in marked else parts[-1]
                turn = turn | {"content": [*parts[:-1], last]}
        sent.append(turn)
    return sent
