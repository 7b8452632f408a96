"""BrainCraft's and Mindcraft's profiles: a name, models and modes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bodies.minecraft.importer.bot import Setup
from bodies.minecraft.importer.files import Notes, fields_of, mentions, read_object
from bodies.minecraft.importer.providers import SavedModel, api_of, translate
from bodies.minecraft.importer.records import in_words
from bodies.minecraft.settings import REFLEXES, ReflexName
from vagus import VagusError
from vagus.host import AgentModel, AgentModels

LAYERED = "three_layer_brain_llm"
MODES: dict[str, tuple[ReflexName, ...]] = {
    "self_preservation": ("drowning", "fire", "falling_blocks", "low_health"),
    "unstuck": ("unstuck",),
    "cowardice": ("cowardice",),
    "self_defense": ("self_defence",),
    "hunting": ("hunting",),
    "item_collecting": ("item_collecting",),
    "torch_placing": ("torches",),
    "elbow_room": ("elbow_room",),
    "idle_staring": ("idle_looking",),
}
WHY_LEFT = {
    "embedding": "all agents share one model for that, VAGUS_EMBEDDING_MODEL.",
    "alternative_models": "the bot did not use them. `vagus agents set` changes its model.",
    "keys_file": "keys are taken only from a keys.json that you import.",
} | dict.fromkeys(
    [
        *("conversing", "coding", "saving_memory", "bot_responder", "image_analysis"),
        *("goal_setting", "conversation_examples", "coding_examples", "system_prompt_file"),
    ],
    "Vagus has prompts of its own; see `vagus prompts`.",
)
NO_SUCH_SETTING = "Vagus has no such setting."
MODEL_FIELDS = SavedModel.model_fields.keys()


@dataclass(frozen=True)
class BotProfile:
    name: str
    """Empty in a base profile, which only has modes."""
    setup: Setup


def is_profile(path: Path) -> bool:
    try:
        fields = fields_of(read_object(path))
    except VagusError:
        # A broken one is claimed too, so that it is named.
        named = r"\A[^{]*\{\s*\W?name\W?\s*:[^{}]*\bmodel\W?\s*:"
        return mentions(path, rf"{LAYERED}|agent_name|self_preservation|{named}")
    model = fields.get("model")
    names_model = isinstance(model, str) and bool(api_of(model))
    has_model = names_model or bool(fields_of(model).keys() & {"api", "model"})
    has_modes = bool(fields_of(fields.get("modes")).keys() & {*MODES, "cheat"})
    return LAYERED in fields or has_modes or ("name" in fields and has_model)


def read_profile(path: Path, notes: Notes) -> BotProfile:
    fields = fields_of(read_object(path))
    name = in_words(fields.pop("agent_name" if LAYERED in fields else "name", None))
    read = _braincraft if LAYERED in fields else _mindcraft
    setup = read(fields, path, notes)
    unread = [key for key in fields if not key.startswith("_") and key != "description"]
    for why in dict.fromkeys(WHY_LEFT.get(key, NO_SUCH_SETTING) for key in unread):
        notes.leave(path, [k for k in unread if WHY_LEFT.get(k, NO_SUCH_SETTING) == why], why)
    notes.files += 1
    return BotProfile(name, setup)


def _braincraft(fields: dict[str, Any], path: Path, notes: Notes) -> Setup:
    """Like `_mindcraft`, it leaves in `fields` what it has not taken."""
    layers = fields_of(notes.part(dict, fields.pop(LAYERED), path, LAYERED))
    high, mid, low = (layers.pop(f"{layer}_level_brain", None) for layer in ("high", "mid", "low"))
    low = fields_of(low)
    reflexes = _reflexes(low.pop("modes", None), path, notes)
    if notes.part(bool, low.pop("reflex_enabled", None), path, "reflex_enabled") is False:
        reflexes = dict.fromkeys(REFLEXES, False)
    fields |= layers | low
    for layer in map(fields_of, (high, mid)):
        fields |= {key: value for key, value in layer.items() if key not in MODEL_FIELDS}
    models = AgentModels(
        high=_model(high, path, "high_level_brain", notes),
        mid=_model(mid, path, "mid_level_brain", notes),
    )
    return Setup(models=models, reflexes=reflexes)


def _mindcraft(fields: dict[str, Any], path: Path, notes: Notes) -> Setup:
    chat, code = (_model(fields.pop(k, None), path, k, notes) for k in ("model", "code_model"))
    if most := notes.part(int, fields.pop("max_tokens", None), path, "max_tokens"):
        chat, code = (m and m.but(params={"max_tokens": most} | m.params) for m in (chat, code))
    reflexes = _reflexes(fields.pop("modes", None), path, notes)
    return Setup(models=AgentModels(high=chat, mid=code or chat), reflexes=reflexes)


def _model(data: object, path: Path, where: str, notes: Notes) -> AgentModel | None:
    if saved := notes.part(SavedModel, data, path, where):
        try:
            return translate(saved, path, notes)
        except VagusError as why:
            notes.leave(path, where, f"{why}. Fix it and import again, or use the usual model.")
        except ValidationError as error:
            notes.fault(path, error, where)
    return None


def _reflexes(data: object, path: Path, notes: Notes) -> dict[ReflexName, bool]:
    switches: dict[ReflexName, bool] = {}
    for mode, saved in fields_of(notes.part(dict, data, path, "modes")).items():
        if (on := notes.part(bool, saved, path, f"the mode {mode}")) is None:
            continue
        if mode in MODES:
            switches |= dict.fromkeys(MODES[mode], on)
        elif mode != "cheat":
            notes.leave(path, f"The mode {mode}", "there is no such reflex.")
        elif on:
            notes.leave(path, "The mode cheat", "only you can let a bot use server commands.")
    return switches
