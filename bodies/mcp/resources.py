"""A server's resources, as two tools beside its own."""

import asyncio
import itertools
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from typing import Annotated, Any, NotRequired, TypedDict
from urllib.parse import parse_qsl, unquote

import mcp_types as types
from mcp import Client
from mcp.client.oauth import OAuthError
from mcp.shared.exceptions import MCPError
from pydantic import Field, ValidationError

from bodies.mcp.hints import has_words_of_the_web
from bodies.mcp.server import LIST_RESOURCES, READ_RESOURCE, Server
from bodies.mcp.tools import SLACK_SECONDS
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import one_line, to_touch_credentials, weight

LOOK_SECONDS = 5
MAX_PAGES = 1_000
MAX_LISTED = 50_000
USUAL_ROOM = 20_000

_WEB_ADDRESS = re.compile(r"(?i)\b(https?|s?ftp|wss?):")

Request = Callable[[Client], Awaitable[Any]]
Ask = Callable[[str, Request], Awaitable[Any]]
"""Sends a request that may repeat. The first argument names it in errors."""
Answer = Callable[[types.CallToolResult, str, bool], Awaitable[object]]


class Entry(TypedDict):
    """A template's `uri` has {parts} to fill in."""

    uri: str
    name: str
    is_template: bool
    description: NotRequired[str]
    media_type: NotRequired[str]


class Resources:
    def __init__(self, ask: Ask, answer: Answer) -> None:
        self._ask, self._answer = ask, answer
        self.exist = False
        """Once true it stays so, as a change of the tools costs a model its cache."""
        self._can_be_read = False
        self._given: set[str] = set()
        self._web_schemes: set[str] = set()

    async def look(self, client: Client) -> None:
        """Most servers declare resources though they have none, so only their lists tell."""
        is_first = not self._can_be_read
        self._can_be_read = client.server_capabilities.resources is not None
        if self.exist or not self._can_be_read:
            return
        try:
            async with asyncio.timeout(LOOK_SECONDS):
                async for entry in self._entries(client):
                    self.exist = True
                    if not entry["is_template"]:
                        break
        except TimeoutError:
            # A list that is slow is a long one. Later, the server may only be busy with a call.
            self.exist = self.exist or is_first
        except (MCPError, OAuthError, ValidationError):
            return

    def note_links(self, result: types.CallToolResult) -> None:
        """A link may lead to a resource that is in no list."""
        has_link = any(isinstance(block, types.ResourceLink) for block in result.content)
        self.exist = self.exist or (has_link and self._can_be_read)

    def offer(self, body: Body, server: Server, taken: Collection[str]) -> dict[str, str]:
        """Returns what each of the tools stands for, by its name."""
        if not self.exist:
            return {}
        listing, reading = _free("list_resources", taken), _free("read_resource", taken)
        tools: dict[str, dict[str, Any]] = {
            LIST_RESOURCES: {
                "function": self._list,
                "name": listing,
                "description": f"List the documents and data that {reading} can read.",
                "returns": list[Entry],
            },
            READ_RESOURCE: {
                "function": self._read,
                "name": reading,
                "description": "Read a resource of this server. Fill in a template's {parts}.",
                "returns": Any,
                "check": self._check,
            },
        }
        tools = {key: tool for key, tool in tools.items() if server.definition.offers(tool["name"])}
        for original, tool in tools.items():
            trust = server.trust_in(original)
            body.tool(
                tool.pop("function"),
                **tool,
                effect=trust.effect,
                sends=trust.sends,
                outside=True,
                group=server.name,
                timeout=server.definition.timeout + SLACK_SECONDS,
            )
        return {tool["name"]: original for original, tool in tools.items()}

    async def _list(
        self, call: CallContext, containing: str = "", offset: Annotated[int, Field(ge=0)] = 0
    ) -> object:
        room = (call.room or USUAL_ROOM) - 200

        async def gather(client: Client) -> tuple[list[Entry], bool]:
            found: list[Entry] = []
            passed = used = 0
            async for entry in self._entries(client):
                if containing.casefold() not in (line := _line(entry)).casefold():
                    continue
                if (passed := passed + 1) <= offset:
                    continue
                used += weight(line) + 1
                if found and (len(found) == MAX_LISTED if call.scripted else used > room):
                    return found, True
                found.append(entry)
            return found, False

        found, has_more = await self._ask(LIST_RESOURCES, gather)
        if call.scripted and has_more:
            raise VagusError(f"There are over {MAX_LISTED:,}. Choose some with `containing`.")
        lines = [_line(entry) for entry in found] or ["None is listed."]
        if has_more:
            lines.append(f"[There are more. Go on with offset={offset + len(found)}.]")
        text = types.TextContent(text="\n".join(lines))
        result = types.CallToolResult(content=[text])
        if call.scripted:
            result.structured_content = found
        return await self._answer(result, "resources", call.scripted)

    async def _read(self, uri: str, call: CallContext) -> object:
        read = await self._ask(READ_RESOURCE, lambda client: client.read_resource(uri.strip()))
        content: list[types.ContentBlock]
        match read.contents:
            case [] | [types.TextResourceContents(text="")] if not call.scripted:
                content = [types.TextContent(text="It is empty.")]
            case [types.TextResourceContents(text=text)]:
                content = [types.TextContent(text=text)]
            case several:
                content = [types.EmbeddedResource(resource=each) for each in several]
        return await self._answer(types.CallToolResult(content=content), "resource", call.scripted)

    def _check(self, uri: str, call: CallContext) -> NeedsApproval | None:
        uri = uri.strip()
        if need := to_touch_credentials(_paths_in(uri)):
            return need
        leads_out = _WEB_ADDRESS.search(unquote(uri)) or _scheme(uri) in self._web_schemes
        if call.tainted and leads_out and uri not in self._given:
            return NeedsApproval(
                "The server did not list this address, which may lead to the web and carry data "
                "out, and the model has read outside text.",
                like=f"reading {uri}",
            )
        return None

    async def _entries(self, client: Client) -> AsyncIterator[Entry]:
        async for page in _pages(client.list_resource_templates, is_optional=True):
            for template in page.resource_templates:
                if has_words_of_the_web(f"{template.uri_template} {template.description or ''}"):
                    self._web_schemes.add(_scheme(template.uri_template))
                yield _entry(template.uri_template, template)
        async for page in _pages(client.list_resources):
            for resource in page.resources:
                self._note(resource.uri)
                yield _entry(resource.uri, resource)

    def _note(self, uri: str) -> None:
        if len(self._given) >= MAX_LISTED:
            self._given.clear()
        self._given.add(uri)


async def _pages(
    fetch: Callable[..., Awaitable[Any]], is_optional: bool = False
) -> AsyncIterator[Any]:
    cursors: list[str | None] = [None]
    while len(cursors) <= MAX_PAGES:
        try:
            page = await fetch(cursor=cursors[-1])
        except MCPError as error:
            # Many servers have only one of the two lists.
            is_refusal = is_optional and type(error) is MCPError and len(cursors) == 1
            if is_refusal or error.code == types.METHOD_NOT_FOUND:
                return
            raise
        yield page
        if not page.next_cursor or page.next_cursor in cursors:
            return
        cursors.append(page.next_cursor)
    raise MCPError(types.INTERNAL_ERROR, f"The server's list has over {MAX_PAGES:,} pages.")


def _entry(uri: str, given: types.Resource | types.ResourceTemplate) -> Entry:
    is_template = isinstance(given, types.ResourceTemplate)
    entry = Entry(uri=uri, name=given.title or given.name, is_template=is_template)
    if given.description:
        entry["description"] = given.description
    if given.mime_type:
        entry["media_type"] = given.mime_type
    return entry


def _line(entry: Entry) -> str:
    kinds = ", ".join(filter(None, ["template" * entry["is_template"], entry.get("media_type")]))
    words = ": ".join(filter(None, [entry["name"], entry.get("description")]))
    return " ".join(filter(None, [entry["uri"], kinds and f"({kinds})", one_line(words, 400)]))


def _paths_in(uri: str) -> list[str]:
    """What a server may take for a file's path. Most leave out a query, a fragment or a host."""
    address, _, query = uri.partition("#")[0].partition("?")
    whole = re.sub(r"^[\w+.-]+:(//)?", "", address)
    paths = [whole, f"/{whole.lstrip('/')}", f"/{whole.partition('/')[2]}"]
    return [*map(unquote, paths), *(value for _, value in parse_qsl(query))]


def _scheme(uri: str) -> str:
    return uri.partition(":")[0].lower()


def _free(name: str, taken: Collection[str]) -> str:
    """The server's own tools keep their names."""
    others = (f"mcp_{name}{'' if number == 1 else number}" for number in itertools.count(1))
    return next(each for each in itertools.chain([name], others) if each not in taken)
