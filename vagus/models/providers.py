"""The providers that Vagus offers: where each is, what holds its key, and its current models."""

import os
from typing import Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from vagus.core.base import Value

# Sent in place of a key. Given no key at all, litellm would send the provider's variable.
NO_KEY = "none"


class Provider(Value):
    name: str
    """litellm's prefix for its models."""
    label: str
    models: tuple[str, ...]
    """Current ones. The first is the default, and each gives way to the next once retired."""
    variable: str | None = None
    """Holds its key. A subscription has none: it is signed in to."""
    url: str | None = None
    regions: dict[str, str] = {}
    """Addresses by region, where a key works in only one."""
    url_variables: tuple[str, ...] = ()
    """Those by which litellm is told of another address for it."""
    format: Literal["openai", "anthropic", "gemini"] = "openai"

    @property
    def defaults(self) -> tuple[str, ...]:
        return tuple(f"{self.name}/{model}" for model in self.models)

    @property
    def key(self) -> SecretStr | None:
        found = self.variable and os.environ.get(self.variable)
        return SecretStr(found) if found else None

    @property
    def address(self) -> str | None:
        """Where litellm goes when it is given no address."""
        return next(filter(None, map(os.environ.get, self.url_variables)), self.url)

    def owns(self, url: str) -> bool:
        own = filter(None, [self.url, self.address, *self.regions.values()])
        return origin(url) in map(origin, own)


_ALL = (
    Provider(
        name="anthropic",
        label="Anthropic",
        models=("claude-sonnet-5-5", "claude-sonnet-5", "claude-opus-5-5", "claude-haiku-5-5"),
        variable="ANTHROPIC_API_KEY",
        url="https://api.anthropic.com",
        url_variables=("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
        format="anthropic",
    ),
    Provider(
        name="openai",
        label="OpenAI",
        models=("gpt-6.1-terra", "gpt-6.2-sol", "gpt-6-luna", "gpt-5.6-terra"),
        variable="OPENAI_API_KEY",
        url="https://api.openai.com/v1",
        url_variables=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    ),
    Provider(
        name="gemini",
        label="Gemini",
        models=("gemini-flash-latest", "gemini-3.8-flash", "gemini-pro-latest"),
        variable="GEMINI_API_KEY",
        url="https://generativelanguage.googleapis.com/v1beta",
        url_variables=("GEMINI_API_BASE",),
        format="gemini",
    ),
    Provider(
        name="deepseek",
        label="DeepSeek",
        models=("deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro"),
        variable="DEEPSEEK_API_KEY",
        url="https://api.deepseek.com",
        url_variables=("DEEPSEEK_API_BASE",),
    ),
    Provider(
        name="dashscope",
        label="Qwen",
        models=("qwen-plus", "qwen3.7-plus", "qwen3.8-flash"),
        variable="DASHSCOPE_API_KEY",
        url="https://dashscope.aliyuncs.com/compatible-mode/v1",
        regions={
            "China": "https://dashscope.aliyuncs.com/compatible-mode/v1",
            "International": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        },
        url_variables=("DASHSCOPE_API_BASE",),
    ),
    Provider(
        name="openrouter",
        label="OpenRouter",
        models=("openai/gpt-6.2-sol", "google/gemini-4-hydrogen", "deepseek/deepseek-v4-pro"),
        variable="OPENROUTER_API_KEY",
        url="https://openrouter.ai/api/v1",
        url_variables=("OPENROUTER_API_BASE",),
    ),
    Provider(
        name="xai",
        label="xAI",
        models=("grok-4.7", "grok-4.6", "grok-4.3"),
        variable="XAI_API_KEY",
        url="https://api.x.ai/v1",
        url_variables=("XAI_API_BASE",),
    ),
    Provider(
        name="groq",
        label="Groq",
        models=("openai/gpt-oss-120b", "qwen/qwen3.8-27b", "openai/gpt-oss-20b"),
        variable="GROQ_API_KEY",
        url="https://api.groq.com/openai/v1",
        url_variables=("GROQ_API_BASE",),
    ),
    Provider(
        name="chatgpt",
        label="ChatGPT",
        models=("gpt-6.1-terra", "gpt-6.2-sol", "gpt-6-luna"),
    ),
    Provider(
        name="github_copilot",
        label="GitHub Copilot",
        models=("claude-sonnet-5.5", "gpt-6.1-terra", "claude-haiku-5.5"),
    ),
)
PROVIDERS = {provider.name: provider for provider in _ALL}
BY_VARIABLE = {provider.variable: provider for provider in _ALL if provider.variable}
EXAMPLE_MODEL = PROVIDERS["openai"].defaults[0]


def prefix_of(model: str) -> str:
    return model.partition("/")[0]


def origin(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return "", url
    return parts.scheme, parts.netloc.lower()


def is_elsewhere(model: str, url: str | None) -> bool:
    """Whether the address is another than its provider's own."""
    if not url:
        return False
    if provider := PROVIDERS.get(prefix_of(model)):
        return not provider.owns(url)
    # litellm's other providers have such a variable too, as Azure has AZURE_API_BASE.
    own = os.environ.get(f"{prefix_of(model).upper()}_API_BASE")
    return not own or origin(own) != origin(url)


def key_for(model: str, url: str | None, key: SecretStr | None) -> SecretStr | None:
    """The key to send. None leaves it to the provider's variable, at the provider's own address."""
    return key or (SecretStr(NO_KEY) if is_elsewhere(model, url) else None)
