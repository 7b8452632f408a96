"""web_search."""

from typing import Annotated, TypedDict

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in
from vagus.core.base import one_line
from vagus.core.weight import weight
from vagus.errors import VagusError
from vagus.web_search import TIMEOUT_SECONDS, search


class Hit(TypedDict):
    title: str
    url: str
    snippet: str


# `link` marks its results as the web's, where the model's own writes cannot plant an address.
@built_in(
    effect="read",
    outside=True,
    sends=True,
    link="query",
    group="web",
    timeout=2 * TIMEOUT_SECONDS,
    returns=list[Hit],
)
async def web_search(
    query: Annotated[str, Field(max_length=400)], context: BrainContext
) -> str | list[Hit]:
    """Search the web. Gives titles, links and snippets. Once you have read their files, a query
    needs approval unless it keeps to their own words."""
    if not query.strip():
        raise VagusError("The query is empty. Give a few keywords.")
    hits = await search(context.services.live.settings, context.services.live.redact(query.strip()))
    if context.scripted:
        return [Hit(title=h.title or "", url=h.url or "", snippet=h.snippet or "") for h in hits]
    text = ""
    for hit in hits:
        lines = (one_line(hit.title or "", 120), hit.url, one_line(hit.snippet or "", 280))
        entry = "\n".join(filter(None, lines))
        # A longer result would be cut in its middle, and perhaps through a link.
        if weight(text + entry) < context.room:
            text += f"{entry}\n\n"
    return text.strip() or "Nothing was found. Try other words."
