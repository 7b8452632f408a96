"""wait."""

import asyncio
from typing import Annotated

from pydantic import Field

from vagus import Body
from vagus.sdk import Settings

MAX_SECONDS = 3_600


def add_tools(body: Body, settings: Settings) -> None:
    @body.tool(effect="read", resumable=True, confines=True, timeout=MAX_SECONDS + 60)
    async def wait(seconds: Annotated[float, Field(ge=0, le=MAX_SECONDS)]) -> str:
        """Wait."""
        await asyncio.sleep(seconds)
        return f"Waited {seconds:g} s."
