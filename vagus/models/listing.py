"""A provider's own list of its models."""

import re
from contextlib import suppress
from typing import Any

import httpx
from pydantic import SecretStr

from vagus.errors import VagusError
from vagus.models.figures import Figures, count
from vagus.models.providers import NO_KEY, PROVIDERS, prefix_of
from vagus.running.health import is_loopback

TIMEOUT_SECONDS = 4


class ListingError(VagusError):
    def __init__(self, text: str, *, connected: bool = True, key_refused: bool = False) -> None:
        super().__init__(text)
        self.connected, self.key_refused = connected, key_refused


def list_models(model: str, url: str | None, key: SecretStr | None) -> dict[str, Figures]:
    """By litellm's names, those of this model's provider that may call tools.

    It goes where a request to the model would go, with the same key.
    """
    prefix = prefix_of(model)
    provider = PROVIDERS.get(prefix)
    key = key or (provider.key if provider else None)
    # A subscription's list, or a provider's without a key, cannot be had.
    url = url or (provider.address if provider and key else None)
    if not url or (provider and not provider.variable):
        raise ListingError(f"{prefix} has no list of models that Vagus can read.")
    secret = key.get_secret_value() if key else NO_KEY
    path, headers = _request(provider.format if provider else "openai", url.rstrip("/"), secret)
    try:
        answer = httpx.get(
            path, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=not is_loopback(url)
        )
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        connected = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        raise ListingError(f"{url} does not answer.", connected=connected) from None
    if answer.is_success:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            body = answer.json()
            rows = body if isinstance(body, list) else body.get("data") or body["models"]
            return {f"{prefix}/{_name(row)}": _figures(row) for row in rows if _may_call_tools(row)}
    # Gemini and xAI answer a wrong key with 400.
    names_key = answer.status_code == 400 and re.search("api.key", answer.text, re.IGNORECASE)
    if answer.status_code == 401 or names_key:
        raise ListingError("The key was refused.", key_refused=True)
    raise ListingError(f"{url} gave no list of models.")


def _request(format: str, url: str, key: str) -> tuple[str, dict[str, str]]:
    if format == "anthropic":
        root = url.removesuffix("/messages").removesuffix("/v1")
        return f"{root}/v1/models?limit=1000", {"x-api-key": key, "anthropic-version": "2023-06-01"}
    if format == "gemini":
        return f"{url}/models?pageSize=1000", {"x-goog-api-key": key}
    return f"{url}/models", {"Authorization": f"Bearer {key}"}


def _name(row: dict[str, Any]) -> str:
    return str(row.get("id") or row["name"].removeprefix("models/"))


def _may_call_tools(row: dict[str, Any]) -> bool:
    # OpenRouter's field, and Gemini's.
    parameters, methods = row.get("supported_parameters"), row.get("supportedGenerationMethods")
    return "tools" in (parameters or ["tools"]) and (not methods or "generateContent" in methods)


def _at(row: Any, *path: str) -> Any:
    for step in path:
        row = row.get(step) if isinstance(row, dict) else None
    return row


def _figures(row: dict[str, Any]) -> Figures:
    inputs = _at(row, "architecture", "input_modalities")
    sees = _at(row, "capabilities", "image_input", "supported")
    return Figures(
        window=count(
            row.get("max_input_tokens"),  # Anthropic
            row.get("inputTokenLimit"),  # Gemini
            row.get("context_length"),  # OpenRouter
            row.get("context_window"),  # Groq
            row.get("max_model_len"),  # vLLM
            _at(row, "meta", "n_ctx"),  # llama.cpp
        ),
        output_limit=count(
            row.get("max_tokens"),
            row.get("outputTokenLimit"),
            _at(row, "top_provider", "max_completion_tokens"),
            row.get("max_completion_tokens"),
        ),
        vision="image" in inputs if isinstance(inputs, list) else None if sees is None else sees,
        price=_price(row),
    )


def _price(row: dict[str, Any]) -> tuple[float, float] | None:
    try:
        price = float(_at(row, "pricing", "prompt")), float(_at(row, "pricing", "completion"))
    except (TypeError, ValueError):
        return None
    # OpenRouter gives -1 for a router, whose price depends on the model that it picks.
    return price if all(0 <= each < 1 for each in price) else None
