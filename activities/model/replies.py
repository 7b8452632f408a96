"""A reply as servers really send it, made into the turn that the model meant."""

import json
from collections.abc import Iterable, Sequence

from activities.model.dialects import Json
from activities.model.schemas import own_names
from activities.model.tags import without_reasoning
from activities.model.text_calls import as_call, before_calls, calls_in_text
from vagus.core.transcript import Said, ToolCall

_CUT_CALLS = {
    "length": "The answer was cut off at its length limit. Make a shorter call.",
    "content_filter": "The provider's content filter cut the answer off. Do it another way.",
}
_CUT_WORDS = {
    "length": "[The reply was cut off here, at the model's length limit. Ask for the rest.]",
    "content_filter": "[The reply was cut off here, by the provider's content filter.]",
}
WITHHELD = "[The provider's content filter withheld the reply. Put it another way.]"


def said_in(message: Json, finish: str, sent: Sequence[Json], tools: Sequence[Json]) -> Said:
    """`message` is in OpenAI's form, and answers the messages `sent`."""
    extra = message.get("provider_specific_fields") or {}
    refusal = message.get("refusal") or extra.get("refusal")
    text = whole(
        without_reasoning(text_of(message) or (refusal if isinstance(refusal, str) else ""))
    )
    made = message.get("tool_calls") or ()
    if not made and (legacy := message.get("function_call")):
        made = [{"function": legacy}]
    calls = tuple(_call(each, tools) for each in made)
    words, written = calls_in_text(text, tools, heard_in(sent))
    # A server that has read the calls out of the text may leave them in it too.
    text, calls = words, tuple(_renamed(call, tools) for call in calls or written)
    if finish in _CUT_CALLS and calls:
        calls = tuple(call.but(arguments={}, problem=_CUT_CALLS[finish]) for call in calls)
    elif finish in _CUT_WORDS and text and not refusal:
        text = f"{text}\n\n{_CUT_WORDS[finish]}"
    elif finish == "content_filter" and not text:
        text = WITHHELD
    return Said(text=text, calls=calls)


def is_cut_off(text: str) -> bool:
    return text.endswith((*_CUT_WORDS.values(), WITHHELD))


def draft_of(text: str, has_tools: bool) -> str:
    """What a person may see of a reply that is still arriving."""
    spoken = without_reasoning(text, growing=True)
    return whole(before_calls(spoken) if has_tools else spoken)


def joined_calls(pieces: Iterable[Json]) -> list[Json]:
    """A stream's calls. litellm's own joining drops one with no id, and merges a shared index."""
    calls: list[Json] = []
    at_index: dict[object, Json] = {}
    for piece in pieces:
        function = piece.get("function") or {}
        call = at_index.get(piece.get("index"))
        if call is None or _opens_another(call, piece):
            call = at_index[piece.get("index")] = {"function": {"name": "", "arguments": ""}}
            calls.append(call)
        arguments = function.get("arguments") or ""
        joined = call["function"]
        joined["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if (name := function.get("name")) and name != joined["name"]:
            joined["name"] += name
        call |= {k: v for k, v in piece.items() if v and k != "function" and not call.get(k)}
    return [call for call in calls if any(call["function"].values())]


def heard_in(messages: Sequence[Json]) -> list[str]:
    return [text_of(turn) for turn in messages if turn["role"] in ("user", "tool")]


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content if part.get("type") == "text")


def whole(text: str) -> str:
    """Without half a character, or a NUL, which cannot be stored."""
    return text.encode(errors="replace").decode().replace("\0", "")


def _opens_another(call: Json, piece: Json) -> bool:
    function, so_far = piece.get("function") or {}, call["function"]
    if not (function.get("name") and so_far["name"]):
        return False
    is_complete = bool(so_far["arguments"]) and not as_call("", so_far["arguments"], ()).problem
    if piece.get("id") and piece["id"] != call.get("id"):
        return is_complete or function["name"] != so_far["name"]
    # Some servers repeat the name in every piece, the closing one too.
    return is_complete and bool(function.get("arguments") or function["name"] != so_far["name"])


def _call(made: Json, tools: Sequence[Json]) -> ToolCall:
    function = made.get("function") or made
    call = as_call(function.get("name"), function.get("arguments"), tools)
    return call.but(provider_id=whole(str(made.get("id") or "")) or None)


def _renamed(call: ToolCall, tools: Sequence[Json]) -> ToolCall:
    tool = next((tool for tool in tools if tool["function"]["name"] == call.tool), None)
    names = own_names(tool) if tool else {}
    return call.but(arguments={names.get(key, key): value for key, value in call.arguments.items()})
