"""What a tool would be allowed if its server's hints were believed."""

import re
from collections.abc import Iterator

import mcp_types as types

from bodies.mcp.server import RESOURCE_TOOLS, Trust

# MCP says that these only read, which can no more be checked than a tool's hint.
RESOURCE_HINTS = dict.fromkeys(RESOURCE_TOOLS, Trust(effect="read", sends=False))

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OPEN_WORLD = re.compile(
    r"(url|uri|iri|link|href|host|hostname|domain|endpoint|site|website|webpage|webhook)s?"
    r"|web|internet|online|https?|dns|ip|ipv|browser?|crawl|scrape"
)


def trust_by_hints(tool: types.Tool) -> Trust:
    """A missing hint has MCP's default: not read-only, destructive, and reaching the open world."""
    hints = tool.annotations or types.ToolAnnotations()
    if hints.read_only_hint:
        # Many servers mark their reads and say no more. By MCP's default each would then ask.
        unstated = hints.open_world_hint is None
        sends = _speaks_of_the_web(tool) if unstated else bool(hints.open_world_hint)
        return Trust(effect="read", sends=sends)
    if hints.destructive_hint is False:
        return Trust(effect="write", sends=hints.open_world_hint is not False)
    return Trust()


def _speaks_of_the_web(tool: types.Tool) -> bool:
    if tool.input_schema.get("properties") == {}:
        return False
    if "properties" not in tool.input_schema:
        return True
    texts = [tool.name, tool.title or "", tool.description or "", *_texts(tool.input_schema)]
    return has_words_of_the_web(" ".join(texts))


def has_words_of_the_web(text: str) -> bool:
    return any(_OPEN_WORLD.fullmatch(word.lower()) for word in _WORD.findall(text))


def _texts(schema: object) -> Iterator[str]:
    left = [schema]
    while left:
        match left.pop():
            case str(text):
                yield text
            case list(items):
                left += items
            case dict(fields):
                # The address of the schema's own dialect says nothing of the tool.
                left += [each for each in fields.items() if each[0] not in ("$schema", "$id")]
            case tuple(field):
                left += field
