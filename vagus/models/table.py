"""litellm's table of models, read as a file, since importing litellm takes seconds."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from vagus.models.figures import Figures, count

# Hosts that resell a model list other limits and prices than its maker does.
MAKERS = ("anthropic", "openai", "gemini", "deepseek", "dashscope", "xai", "mistral", "moonshot")
_DATE = re.compile(r"-(\d{4}-\d\d-\d\d|\d{8}|\d{4})\b")


class ModelFigures(NamedTuple):
    provider: str
    figures: Figures
    is_chat: bool
    retires: str | None
    """An ISO date."""


def _reduced(fields: dict[str, Any]) -> ModelFigures | str | dict[str, Any]:
    """Called for each object as it is parsed, so that the whole table is never in memory."""
    if isinstance(alias := fields.get("alias_of"), str):
        return alias
    if not isinstance(provider := fields.get("litellm_provider"), str):
        return fields
    rates = (fields.get("tiered_pricing") or [fields])[0] | fields
    price = rates.get("input_cost_per_token"), rates.get("output_cost_per_token", 0)
    figures = Figures(
        window=count(fields.get("max_input_tokens")),
        output_limit=count(fields.get("max_output_tokens")),
        vision=bool(fields.get("supports_vision")),
        price=None if price[0] is None else price,
    )
    is_chat = fields.get("mode") in ("chat", "responses")
    calls_tools = bool(fields.get("supports_function_calling"))
    return ModelFigures(
        provider,
        figures if is_chat else Figures(),
        is_chat and calls_tools,
        fields.get("deprecation_date"),
    )


@cache
def _table() -> dict[str, ModelFigures]:
    spec = find_spec("litellm")
    assert spec and spec.origin
    path = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
    rows = json.loads(path.read_bytes(), object_hook=_reduced)
    found = ((name, rows.get(row) if isinstance(row, str) else row) for name, row in rows.items())
    return {name: entry for name, entry in found if isinstance(entry, ModelFigures)}


def listed(model: str) -> ModelFigures | None:
    if entry := _table().get(model):
        return entry
    prefix, _, name = model.partition("/")
    entry = _table().get(name)
    return entry if entry and entry.provider.startswith(prefix) else None


def _parts(model: str) -> tuple[list[str], float]:
    """The words of a model's own name, and its version: claude-opus-5-5 is 5.5."""
    name = _DATE.sub("", model.lower().rpartition("/")[2].partition(":")[0])
    name = re.sub(r"^([a-z-]+\.)+", "", name)
    version = re.search(r"(\d+)(?:[.-](\d{1,2})(?![\db]))?", name)
    return re.findall("[a-z]+", name), float(f"{version[1]}.{version[2] or 0}") if version else 0


def family_of(model: str) -> str:
    words = _parts(model)[0]
    return "gpt-oss" if words[:2] == ["gpt", "oss"] else words[0] if words else ""


def nearest_relative(model: str) -> str | None:
    """Of the same family: the listed model with the most alike name, then the closest version."""
    words, version = _parts(model)
    family = family_of(model)
    distances = {}
    for name, entry in _table().items():
        is_candidate = entry.provider in MAKERS and entry.is_chat and entry.figures.window
        if is_candidate and family and family_of(name) == family:
            theirs, their_version = _parts(name)
            # A name with no version, such as claude-opus-latest, means the newest.
            apart = abs(version - their_version) if version else -their_version
            distances[name] = len((set(words) ^ set(theirs)) - {"latest"}), apart, len(name)
    return min(distances, key=distances.__getitem__, default=None)
