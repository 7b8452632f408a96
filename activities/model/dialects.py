"""Whose rules a request must keep. A provider's own address counts, whatever the prefix."""

from typing import Any
from urllib.parse import urlsplit

from vagus.models.choice import ModelChoice

Json = dict[str, Any]

_HOSTS = {
    "api.cerebras.ai": "cerebras",
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "api.moonshot.ai": "moonshot",
    "api.moonshot.cn": "moonshot",
    "api.openai.com": "openai",
    "api.x.ai": "xai",
    "openrouter.ai": "openrouter",
}
# Providers that take fewer pictures in a request than most do.
FEW_PICTURES = {"groq": 5, "mistral": 8, "bedrock": 20}


def provider_of(model: str) -> str:
    """litellm's prefix. It also takes some well-known names without one."""
    if "/" in model:
        return model.partition("/")[0].removesuffix("_chat")
    return "anthropic" if model.startswith("claude") else "openai"


def dialect_of(choice: ModelChoice) -> str:
    """The provider, or `compatible` for an unknown server that speaks OpenAI's format."""
    provider = provider_of(choice.name)
    if provider != "openai" or not choice.url:
        return provider
    try:
        return _HOSTS.get(urlsplit(choice.url).hostname or "", "compatible")
    except ValueError:
        return "compatible"


def is_gemini(choice: ModelChoice) -> bool:
    """Also behind a router, which passes Gemini's refusals on."""
    return "gemini" in choice.name.lower()
