"""BrainCraft's and Mindcraft's names for models, parameters and keys, as litellm has them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import FiniteFloat, model_validator

from bodies.minecraft.importer.files import Notes, Saved, fields_of
from bodies.minecraft.importer.records import Word
from vagus import VagusError
from vagus.host import AgentModel
from vagus.sdk import JsonObject


@dataclass(frozen=True)
class Provider:
    prefix: str
    key: str | None
    url: str | None = None
    """Where the bot went by default, if litellm may go elsewhere."""


_ANTHROPIC = Provider("anthropic", "ANTHROPIC_API_KEY")
_GEMINI = Provider("gemini", "GEMINI_API_KEY")
_OLLAMA = Provider("ollama_chat", None, "http://127.0.0.1:11434")
PROVIDERS = {
    "openai": Provider("openai", "OPENAI_API_KEY"),
    "anthropic": _ANTHROPIC,
    "claude": _ANTHROPIC,
    "google": _GEMINI,
    "gemini": _GEMINI,
    "ollama": _OLLAMA,
    "local": _OLLAMA,
    "qwen": Provider(
        "dashscope", "DASHSCOPE_API_KEY", "https://dashscope.aliyuncs.com/compatible-mode/v1"
    ),
    "vllm": Provider("hosted_vllm", None, "http://127.0.0.1:8000/v1"),
    "mercury": Provider("inception", "INCEPTION_API_KEY"),
} | {
    name: Provider(name, f"{name.upper()}_API_KEY")
    for name in (
        *("azure", "cerebras", "deepseek", "groq", "huggingface", "hyperbolic"),
        *("mistral", "novita", "openrouter", "replicate", "xai"),
    )
}
# For a name with no provider, in the order that Mindcraft tries them.
HINTS = {
    r"gpt|\bo[134]\b": "openai",
    "claude": "anthropic",
    "gemini": "google",
    "grok": "xai",
    "mistral": "mistral",
    "deepseek": "deepseek",
    "qwen": "qwen",
}
KEYS = {each.key: each.key for each in PROVIDERS.values() if each.key} | {
    "QWEN_API_KEY": "DASHSCOPE_API_KEY",
    "GROQCLOUD_API_KEY": "GROQ_API_KEY",
    "MERCURY_API_KEY": "INCEPTION_API_KEY",
    "AZURE_OPENAI_API_KEY": "AZURE_API_KEY",
    "OPENAI_ORG_ID": "OPENAI_ORGANIZATION",
}
# Only these pass: litellm takes others as keys, addresses and orders to itself.
PARAMETERS: dict[str, Any] = (
    dict.fromkeys(("temperature", "top_p", "min_p"), FiniteFloat)
    | dict.fromkeys(("frequency_penalty", "presence_penalty", "repeat_penalty"), FiniteFloat)
    | dict.fromkeys(("max_tokens", "max_completion_tokens", "num_ctx", "num_predict"), int)
    | dict.fromkeys(("api_version", "reasoning_effort", "verbosity"), str)
    | {"top_k": int, "seed": int, "stop": str | list[str]}
    | {"thinking": JsonObject, "enable_thinking": bool}
)
SPELLINGS = {name.replace("_", ""): name for name in PARAMETERS} | {"maxoutputtokens": "max_tokens"}


class SavedModel(Saved):
    model: str = ""
    model_name: str = ""
    api: Word = ""
    url: str = ""
    base_url: str = ""
    params: dict[str, Any] = {}
    api_key: Any = None

    @model_validator(mode="before")
    @classmethod
    def _from_plain_text(cls, data: Any) -> Any:
        return {"model": data} if isinstance(data, str) else data


def api_of(name: str) -> str | None:
    first = name.lower().partition("/")[0]
    if first in PROVIDERS or first == "glhf":
        return first
    return next((api for hint, api in HINTS.items() if re.search(hint, name.lower())), None)


def key_for(model: AgentModel) -> str | None:
    prefix = model.name.partition("/")[0]
    return next(each.key for each in PROVIDERS.values() if each.prefix == prefix)


def translate(saved: SavedModel, path: Path, notes: Notes) -> AgentModel:
    """Raises VagusError with the reason why the model must be left."""
    name, url = saved.model or saved.model_name, saved.url or saved.base_url
    api = saved.api or api_of(name)
    if api not in PROVIDERS:
        raise VagusError("litellm knows no such provider" if api else "it names no provider")
    provider = PROVIDERS[api]
    first, _, rest = name.partition("/")
    name = rest if first.lower() == api else name
    if not name:
        raise VagusError("it names a provider but no model")
    if re.search(r"<.*>", name + url):
        raise VagusError("its name or address is still a <placeholder>")
    if url:
        _check(url)
    if provider is _OLLAMA:
        # litellm speaks Ollama's own protocol, which is not under /v1.
        url = url.rstrip("/").removesuffix("/v1")
    if saved.api_key:
        variable = provider.key or "the provider's variable"
        notes.leave(path, "api_key", f"keys stay out of the brain. Set {variable} in .env.")
    return AgentModel(
        name=f"{provider.prefix}/{name}",
        url=url or provider.url,
        params=_parameters(saved.params, path, notes),
    )


def _check(url: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise VagusError("its address does not start with http:// or https:// and a host")
    if "@" in parts.netloc or parts.query:
        raise VagusError("its address may hold a password or a key")


def _parameters(saved: dict[str, Any], path: Path, notes: Notes) -> JsonObject:
    given = fields_of(saved)
    if effort := fields_of(given.get("reasoning")).get("effort"):
        del given["reasoning"]
        given["reasoning_effort"] = effort
    known = {name: SPELLINGS.get(re.sub(r"[_-]", "", name)) for name in given}
    unknown = [name for name in given if not known[name]]
    notes.leave(path, unknown, "not among the parameters that Vagus passes to a model.")
    read = {new: notes.part(PARAMETERS[new], given[n], path, n) for n, new in known.items() if new}
    return {name: value for name, value in read.items() if value is not None}
