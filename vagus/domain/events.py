"""Things that happen at a body or come in by a webhook, and what is matched against them."""

import json
from typing import Annotated

from pydantic import AfterValidator, JsonValue

from vagus.domain.base import JsonObject

MAX_EVENT_BYTES = 256_000


def _fits(data: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(data, ensure_ascii=False).encode()) > MAX_EVENT_BYTES:
        raise ValueError(f"an event holds at most {MAX_EVENT_BYTES:,} bytes; send less")
    return data


EventData = Annotated[JsonObject, AfterValidator(_fits)]
