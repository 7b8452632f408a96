"""Tools for long work: paging through results, finding tools and keeping notes."""

import asyncio
from typing import Annotated

from pydantic import Field

from activities.builtins.context import BrainContext
from activities.toolbox import toolbox_for
from vagus.body.tool import Tool
from vagus.domain.base import one_line
from vagus.errors import VagusError

PAGE_CHARACTERS = 3_800
TOOLS_FOUND = 6


async def read_artifact(
    artifact_id: str, context: BrainContext, offset: Annotated[int, Field(ge=0)] = 0
) -> str:
    """Read a page of a long result, from the character at `offset`."""
    artifacts, scope = context.brain.artifacts, context.scope
    artifact = await artifacts.get(artifact_id.strip())
    if artifact is None or (scope.requester.kind != "owner" and artifact.family != scope.family):
        raise VagusError(f"There is no artifact {artifact_id}. Use an id from an earlier result.")
    try:
        text = (await asyncio.to_thread(artifacts.path(artifact).read_bytes)).decode()
    except UnicodeDecodeError:
        raise VagusError(f"{artifact.name} is {artifact.media_type}, not text.") from None
    if offset >= len(text):
        raise VagusError(f"{artifact.id} has only {len(text)} characters.")
    end = min(offset + PAGE_CHARACTERS, len(text))
    rest = f"Go on at offset {end}." if end < len(text) else "That is the end."
    return f"{text[offset:end]}\n[Characters {offset} to {end} of {len(text)}. {rest}]"


async def find_tools(query: str, context: BrainContext) -> str:
    """Search all devices for tools that you have not been offered. You can then call them."""
    toolbox = await toolbox_for(context.brain, context.scope)
    found = [name for name, score in toolbox.search(query)[:TOOLS_FOUND] if score]
    context.unlocks += found
    lines = [f"{name}: {one_line(toolbox.tools[name].description)}" for name in found]
    return "\n".join(lines) or "No tool matches. Try other words."


async def note(text: Annotated[str, Field(max_length=2_000)]) -> str:
    """Keep a fact that you will need. Old messages get cut; notes stay."""
    return "Noted."


TOOLS = (
    Tool(read_artifact, effect="read", outside=True),
    Tool(find_tools, effect="read"),
    Tool(note, effect="read"),
)
