"""A reply's reasoning fields: kept with the turn, and sent back only where they still hold.

Providers bind reasoning to all that came before it. So each turn keeps a fingerprint of the
request that it answered, and its reasoning goes back only in a request that starts the same way.
Whatever breaks that start, such as a cut or another model, thus begins a new epoch by itself.
"""

import base64
import re
from collections.abc import Iterable, Sequence

from activities.model.dialects import Json, dialect_of, is_gemini
from vagus.core.base import digest
from vagus.models.choice import ModelChoice

# Google's documented stand-in, for a call that Gemini did not make in this epoch.
SKIP_SIGNATURE = "skip_thought_signature_validator"
# DeepSeek refuses a missing field, and some gateways drop an empty one.
NO_REASONING = " "

_DEMAND_TEXT = ("deepseek", "moonshot")
_TAKE_TEXT = (*_DEMAND_TEXT, "compatible", "dashscope", "fireworks_ai", "minimax", "ollama", "zai")
# Where litellm keeps Gemini's signatures for text, and the order of a Responses reply's items.
_REPLAYED = ("thought_signatures", "openai_responses_replay", "phase")
# Ends a turn that began before this epoch, so that its reasoning is no longer asked for.
_GO_ON = {"role": "user", "content": "Go on."}
_OURS = ("after", "afresh", "calls")
_JOINED = ("text", "summary")

# What a server's refusal has shown: True if it demands `reasoning_content`, False if it refuses it.
_wants_text: dict[tuple[str, str | None], bool] = {}


def fields_of(choice: ModelChoice, message: Json) -> Json:
    """What is to be sent back, of a reply's message as litellm gives it."""
    extra = message.get("provider_specific_fields") or {}
    fields = {
        "reasoning_items": message.get("reasoning_items"),
        "reasoning_details": message.get("reasoning_details") or extra.get("reasoning_details"),
        "provider_specific_fields": {key: extra[key] for key in _REPLAYED if extra.get(key)},
    }
    if not is_gemini(choice) and not fields["reasoning_items"]:
        blocks = message.get("thinking_blocks") or ()
        fields["thinking_blocks"] = [b for b in blocks if b.get("signature") or b.get("data")]
    # litellm also files `reasoning` under this name, which the server that sent it may refuse.
    if _takes_text(choice) and not (any(fields.values()) or extra.get("reasoning")):
        fields["reasoning_content"] = message.get("reasoning_content")
    signatures = [_signature_of(call) for call in message.get("tool_calls") or ()]
    if any(signatures):
        fields["calls"] = signatures
    return {key: value for key, value in fields.items() if value}


def joined_details(pieces: Iterable[Json]) -> list[Json]:
    """OpenRouter streams each of its `reasoning_details` in pieces, and takes them back whole."""
    details: list[Json] = []
    for piece in pieces:
        last = details[-1] if details else {}
        is_same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
        if is_same and piece.get("type") != "reasoning.encrypted" and not last.get("signature"):
            for key, value in piece.items():
                if key in _JOINED:
                    last[key] = (last.get(key) or "") + (value or "")
                elif value or key not in last:
                    last[key] = value
        else:
            details.append(dict(piece))
    return details


def replayed(
    choice: ModelChoice, messages: Sequence[Json], tools: Sequence[Json], afresh: bool = False
) -> tuple[list[Json], str]:
    """The messages with the reasoning that still holds, and the fingerprint of them all.

    `afresh` sends none. Its reply is marked so, and later requests leave the same turns bare.
    """
    marks = [at for at, turn in enumerate(messages) if turn.get("carried", {}).get("afresh")]
    first = len(messages) if afresh else max(marks, default=0)
    fingerprint = digest(choice.name, choice.url, tools)
    sent: list[Json] = []
    is_turn_foreign = False
    for at, given in enumerate(messages):
        turn = {key: value for key, value in given.items() if key != "carried"}
        if turn["role"] == "assistant":
            carried = given.get("carried", {})
            if is_turn_foreign and carried.get("after") == digest(fingerprint, _GO_ON):
                sent.append(_GO_ON)
                fingerprint, is_turn_foreign = carried["after"], False
            if at >= first and carried.get("after") == fingerprint:
                turn = _with_fields(choice, turn, carried)
            else:
                is_turn_foreign = _needs_whole_turns(choice)
            turn = _with_placeholders(choice, turn)
        elif turn["role"] == "user":
            is_turn_foreign = False
        sent.append(turn)
        fingerprint = digest(fingerprint, turn)
    if is_turn_foreign:
        return [*sent, _GO_ON], digest(fingerprint, _GO_ON)
    return sent, fingerprint


def to_carry(choice: ModelChoice, fields: Json, fingerprint: str, afresh: bool) -> Json:
    is_needed = fields or _needs_whole_turns(choice)
    carried: Json = fields | {"after": fingerprint} if is_needed else {}
    return carried | {"afresh": True} if afresh else carried


def learn(choice: ModelChoice, refusal: str) -> None:
    if "reasoning_content" in refusal:
        demands = re.search("passed back|missing|required", refusal, re.IGNORECASE)
        _wants_text[choice.name, choice.url] = bool(demands)


def _needs_whole_turns(choice: ModelChoice) -> bool:
    """It wants the reasoning of each call since the user last spoke, and has no placeholder."""
    is_told_to_think = choice.params.keys() & {"thinking", "reasoning_effort"}
    return dialect_of(choice) == "openrouter" or bool("claude" in choice.name and is_told_to_think)


def _takes_text(choice: ModelChoice) -> bool:
    by_default = dialect_of(choice) in _TAKE_TEXT and not choice.local
    return _wants_text.get((choice.name, choice.url), by_default)


def _signature_of(call: Json) -> Json:
    """Gemini's: by litellm's name, or by its own in its OpenAI-compatible API."""
    extra = call.get("provider_specific_fields") or {}
    if signature := extra.get("thought_signature"):
        return {"provider_specific_fields": {"thought_signature": signature}}
    content = call.get("extra_content") or extra.get("extra_content")
    return {"extra_content": content} if content else {}


def _with_fields(choice: ModelChoice, turn: Json, fields: Json) -> Json:
    turn = turn | {key: value for key, value in fields.items() if key not in _OURS}
    if not _takes_text(choice):
        turn.pop("reasoning_content", None)
    if (calls := turn.get("tool_calls")) and "calls" in fields:
        signatures: list[Json] = [*fields["calls"], *[{}] * len(calls)]
        turn["tool_calls"] = [call | more for call, more in zip(calls, signatures, strict=False)]
    return turn


def _with_placeholders(choice: ModelChoice, turn: Json) -> Json:
    dialect = dialect_of(choice)
    if _wants_text.get((choice.name, choice.url), dialect in _DEMAND_TEXT):
        return turn | {"reasoning_content": turn.get("reasoning_content") or NO_REASONING}
    calls = turn.get("tool_calls")
    if not (calls and is_gemini(choice)) or any(map(_signature_of, calls)):
        return turn
    signed: Json
    if dialect in ("gemini", "vertex_ai"):
        # In Gemini's own API the field holds bytes.
        encoded = base64.b64encode(SKIP_SIGNATURE.encode()).decode()
        signed = {"provider_specific_fields": {"thought_signature": encoded}}
    elif "googleapis.com" in (choice.url or ""):
        signed = {"extra_content": {"google": {"thought_signature": SKIP_SIGNATURE}}}
    else:
        return turn
    return turn | {"tool_calls": [calls[0] | signed, *calls[1:]]}
