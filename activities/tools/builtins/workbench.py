"""Tools for long work: finding tools and keeping notes."""

from typing import Annotated, TypedDict

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in
from activities.tools.scripts.signatures import shapes_of
from vagus.core.base import one_line

TOOLS_FOUND = 6


class Found(TypedDict):
    name: str
    description: str


@built_in(
    effect="read",
    confines=True,
    offered=lambda asked: asked.toolbox.is_crowded,
    returns=list[Found],
)
async def find_tools(query: str, context: BrainContext) -> str | list[Found]:
    """Search all devices for tools that you have not been offered. You can then call them."""
    toolbox = await context.services.toolboxes.of(context.scope)
    found = toolbox.search(query, TOOLS_FOUND)
    context.unlocks += found
    if context.scripted:
        return [Found(name=name, description=toolbox.tools[name].description) for name in found]
    has_scripts = not toolbox.profile.small and context.scope.requester.kind != "guest"
    lines = []
    for name in found:
        spec = toolbox.tools[name]
        shapes = shapes_of({name: spec}) if has_scripts else {}
        notes = (f" In a script, {each} gives {shape}." for each, shape in shapes.items())
        lines.append(f"{name}: {one_line(spec.description)}{''.join(notes)}")
    return "\n".join(lines) or "No tool matches. Try other words."


@built_in(effect="read", confines=True)
async def note(text: Annotated[str, Field(max_length=2_000)]) -> str:
    """Keep a fact that you will need. Old messages get cut; notes stay."""
    return "Noted."
