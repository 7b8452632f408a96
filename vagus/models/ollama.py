"""Finding Ollama, and asking it about its models."""

import ipaddress
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx
from pydantic import SecretStr

from vagus.core.base import Value
from vagus.models.figures import count

PREFIX = "ollama_chat"
PORT = 11434
TIMEOUT_SECONDS = 2
_UNITS = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
_FAILURES = (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError)


class OllamaModel(Value):
    name: str
    cloud: bool
    """Ollama passes its requests on to another host."""
    calls_tools: bool = True
    vision: bool | None = None
    parameters: float | None = None
    longest_window: int | None = None


def is_ollama(model: str) -> bool:
    return model.partition("/")[0] in ("ollama", PREFIX)


def is_cloud(model: str, url: str | None = None) -> bool:
    """As far as its name and address tell."""
    by_name = re.search(r":([^:/]*-)?cloud$", model, re.IGNORECASE)
    return bool(by_name or re.match(r"https?://(\w+\.)?ollama\.com\b", url or ""))


def address() -> str:
    """OLLAMA_HOST is also where the server listens, which is not always a place to connect to."""
    written = os.environ.get("OLLAMA_API_BASE") or os.environ.get("OLLAMA_HOST") or ""
    written = written.strip().strip("\"'")
    scheme, _, rest = written.rpartition("://")
    place, slash, path = rest.partition("/")
    if place.count(":") > 1 and not place.startswith("["):
        place = f"[{place}]"
    host, port = found.groups() if (found := re.fullmatch(r"(.*):(\d+)", place)) else (place, "")
    with suppress(ValueError):
        if (number := ipaddress.ip_address(host.strip("[]"))).is_unspecified:
            host = "127.0.0.1" if number.version == 4 else "[::1]"
    port = f":{port}" if port else "" if scheme else f":{PORT}"
    return f"{scheme or 'http'}://{host or '127.0.0.1'}{port}{slash}{path}".rstrip("/")


def _client(url: str, key: SecretStr | None) -> httpx.Client:
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    return httpx.Client(base_url=url, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False)


def show(url: str, name: str, key: SecretStr | None = None) -> OllamaModel | None:
    """None if Ollama does not answer, or does not have it."""
    with suppress(*_FAILURES), _client(url, key) as ollama:
        shown = ollama.post("/api/show", json={"model": name}).raise_for_status().json()
        return _model(url, name, shown)
    return None


def installed(url: str, key: SecretStr | None = None) -> Iterator[OllamaModel]:
    """Newest first, and none if Ollama does not answer."""
    with suppress(*_FAILURES), _client(url, key) as ollama:
        for tag in ollama.get("/api/tags").raise_for_status().json()["models"]:
            model = _model(url, tag["name"], tag)
            # Asking about a cloud model would make Ollama ask its host.
            if not model.cloud:
                shown = ollama.post("/api/show", json={"model": model.name})
                model = _model(url, model.name, tag | (shown.json() if shown.is_success else {}))
            yield model


def _model(url: str, name: str, said: dict[str, Any]) -> OllamaModel:
    info, details = said.get("model_info") or {}, said.get("details") or {}
    size = re.fullmatch(r"([\d.]+)([KMBT])", str(details.get("parameter_size")).upper())
    # An old Ollama lists no capabilities, so only an embedding model's name and family tell.
    embeds = "embed" in name.lower() or "bert" in str(details.get("family"))
    capabilities = said.get("capabilities")
    return OllamaModel(
        name=name,
        cloud=is_cloud(name, url) or bool(said.get("remote_host") or said.get("remote_model")),
        calls_tools=not embeds
        if capabilities is None
        else "tools" in capabilities and "embedding" not in capabilities,
        vision=None if capabilities is None else "vision" in capabilities,
        parameters=count(info.get("general.parameter_count"))
        or (float(size[1]) * _UNITS[size[2]] if size else None),
        longest_window=count(info.get(f"{info.get('general.architecture')}.context_length")),
    )
