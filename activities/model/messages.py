"""Transcript rows and tool declarations, in the form that providers take."""

import json
import re
from collections.abc import Sequence
from functools import cache
from itertools import chain, groupby, repeat, zip_longest

from activities.model.dialects import Json
from vagus.core.model_tools import ModelTool
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Answered, Row, Said, StepOpened, Told, call_id, call_place
from vagus.sdk.signature import compact

_STEP_LINE = re.compile(r"\s*Step \d+:")
_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,128}")


def message(role: str, text: str, images: Sequence[str] = ()) -> Json:
    """Only a step's own message may begin `Step N:`, so any other such text is quoted."""
    plain = {"role": role, "content": f"> {text}" if _STEP_LINE.match(text) else text}
    # Ids only: activities/model/images.py attaches the pictures, once the model is known.
    return {**plain, "images": list(images)} if images else plain


def messages_of(rows: Sequence[Row]) -> list[Json]:
    messages: list[Json] = []
    ids: dict[str, str] = {}
    used: set[str] = set()
    loaded: list[tuple[str, str]] = []
    rows = [row for _, run in groupby(rows, _is_answer) for row in sorted(run, key=_position)]
    for row, following in zip_longest(rows, rows[1:]):
        match row.content:
            case StepOpened(text=text):
                messages.append({"role": "user", "content": text})
            case Told(text=text, attached=attached, images=images) if text:
                messages.append(message("user", "\n".join(filter(None, [text, attached])), images))
            case Said() as said if said.text or said.calls:
                for position, call in enumerate(said.calls):
                    ours = call_id(row.id, position)
                    # The released version stored Gemini's signature within the id.
                    theirs = (call.provider_id or "").partition("__thought__")[0]
                    ids[ours] = (
                        theirs if _CALL_ID.fullmatch(theirs) and theirs not in used else ours
                    )
                    used.add(ids[ours])
                messages.append(_assistant(row.id, said, ids))
            case Answered(call=answered, text=text):
                messages.append(message("tool", text) | {"tool_call_id": ids[answered]})
                loaded += zip(
                    row.content.images, chain(row.content.labels, repeat("")), strict=False
                )
        # Most providers take no image in a result, and nothing between one turn's results.
        if loaded and not (following and isinstance(following.content, Answered)):
            messages.append(_pictures(loaded))
            loaded = []
    return messages


def caption(id: str, label: str = "") -> str:
    """A picture is put right after this line."""
    return f"Loaded: {id} {label}".rstrip()


def _pictures(loaded: Sequence[tuple[str, str]]) -> Json:
    lines = (caption(id, label) for id, label in loaded)
    return message("user", "\n".join(lines), [id for id, _ in loaded])


def _is_answer(row: Row) -> bool:
    return isinstance(row.content, Answered)


def _position(row: Row) -> int:
    """Calls may end in any order, and some providers match results to them by position."""
    return call_place(row.content.call)[1] if isinstance(row.content, Answered) else 0


def _assistant(row: str, said: Said, ids: dict[str, str]) -> Json:
    turn = message("assistant", said.text)
    if said.carried:
        # reasoning.py takes it out again, once the model is known.
        turn["carried"] = said.carried
    if not said.calls:
        return turn
    calls = [
        {
            "id": ids[call_id(row, position)],
            "type": "function",
            "function": {
                "name": re.sub(r"[^A-Za-z0-9_-]", "_", call.tool)[:64],
                "arguments": json.dumps(call.arguments, ensure_ascii=False),
            },
        }
        for position, call in enumerate(said.calls)
    ]
    return turn | {"content": turn["content"] or None, "tool_calls": calls}


def declaration(name: str, spec: ToolSpec) -> Json:
    function = {"name": name, "description": spec.description, "parameters": spec.parameters}
    return {"type": "function", "function": function}


@cache
def model_tool(tool: type[ModelTool]) -> Json:
    schema = compact(tool.model_json_schema())
    # Small models, and some providers, do not follow a schema's references.
    definitions = schema.pop("$defs", {})
    for property_ in schema["properties"].values():
        if reference := property_.get("items", {}).get("$ref"):
            property_["items"] = definitions[reference.rpartition("/")[2]]
        # The limits are checked here; sent along, they would only cost tokens.
        for part in (property_, property_.get("items", {})):
            for limit in ("maxLength", "maxItems", "default"):
                part.pop(limit, None)
    description = schema.pop("description")
    return declaration(
        tool.tool, ToolSpec(name=tool.tool, description=description, parameters=schema)
    )
