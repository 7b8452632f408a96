"""What the local model's server is doing, for the person who waits on it."""

import ssl
from functools import cache

import httpx

from vagus.core.base import Value
from vagus.models.choice import ModelChoice

PATIENCE_SECONDS = 2


class Progress(Value):
    text: str | None
    """None while the server has nothing to do."""


async def progress_of(choice: ModelChoice) -> str | None:
    """None for any other model, and on any trouble: the call itself reports that."""
    if not (choice.local and choice.url and choice.key):
        return None
    try:
        async with httpx.AsyncClient(
            timeout=PATIENCE_SECONDS, trust_env=False, verify=_certificates()
        ) as client:
            response = await client.get(
                f"{choice.url.rstrip('/')}/progress",
                headers={"Authorization": f"Bearer {choice.key.get_secret_value()}"},
            )
        return Progress.model_validate_json(response.raise_for_status().content).text
    except (httpx.HTTPError, httpx.InvalidURL, ValueError):
        return None


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them for each poll would take processor time from the model."""
    return httpx.create_ssl_context(trust_env=False)
