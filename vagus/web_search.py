"""Searching the web, with the service that the settings name."""

import asyncio
import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import parse_qs

import httpx
from pydantic import AliasChoices, Field, ValidationError

from vagus.core.base import Value, one_line
from vagus.errors import VagusError
from vagus.running.health import is_loopback
from vagus.settings import Settings

RESULTS = 8
MAX_ANSWER_BYTES = 2 * 2**20
TIMEOUT_SECONDS = 20

_OTHER_SERVICE = "set VAGUS_SEARCH to another service"
_USER_AGENT = {"User-Agent": "Mozilla/5.0 (compatible; Vagus)"}


class Hit(Value):
    url: str | None = None
    title: str | None = None
    snippet: str | None = Field(None, validation_alias=AliasChoices("content", "description"))


class _Listing(Value):
    results: list[Hit]


class _BraveListing(Value):
    type: str
    web: _Listing = _Listing(results=[])


@dataclass(frozen=True)
class _Service:
    name: str
    url: str | None
    request: Callable[[str, str, str], httpx.Request]
    """Made from the address, the key and the query."""
    read: Callable[[bytes], list[Hit]]
    refused: str
    """The fix for a refusal."""
    needs_key: bool = False


async def search(settings: Settings, query: str) -> list[Hit]:
    """The best results that have a web address."""
    service = _SERVICES[settings.search]
    key = settings.search_key.get_secret_value().strip() if settings.search_key else ""
    if not (url := settings.search_url or service.url):
        raise VagusError(f"{service.name} has no address. Set VAGUS_SEARCH_URL to your instance.")
    if service.needs_key and not re.fullmatch(r"[!-~]+", key):
        raise VagusError(f"{service.name} needs a key. Set VAGUS_SEARCH_KEY to it, on one line.")
    try:
        content = await _fetch(service, service.request(url, key, query))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise VagusError(
            f"{service.name} cannot be reached ({one_line(str(error) or type(error).__name__)}). "
            f"Check the network and VAGUS_SEARCH_URL, or {_OTHER_SERVICE}."
        ) from None
    try:
        hits = await asyncio.to_thread(service.read, content)
    except ValidationError:
        raise _unexpected(service.name) from None
    usable = (hit for hit in hits if re.fullmatch(r"https?://\S{1,1000}", hit.url or ""))
    return list({hit.url: hit for hit in usable}.values())[:RESULTS]


async def _fetch(service: _Service, request: httpx.Request) -> bytes:
    request.headers.update(_USER_AGENT)
    request.extensions["timeout"] = httpx.Timeout(TIMEOUT_SECONDS).as_dict()
    # Made in a thread, as loading certificates takes a while. Redirects would carry the key off.
    client = await asyncio.to_thread(httpx.AsyncClient, trust_env=not is_loopback(str(request.url)))
    async with client:
        answer = await client.send(request, stream=True)
        if (status := answer.status_code) != httpx.codes.OK:
            raise VagusError(
                f"{service.name} answered with status {status}. {_mend(service, status)}."
            )
        content = bytearray()
        async for piece in answer.aiter_bytes():
            content += piece
            if len(content) > MAX_ANSWER_BYTES:
                raise _unexpected(service.name)
        return bytes(content)


def _mend(service: _Service, status: int) -> str:
    if status in (401, 403, 422):
        return service.refused
    if 300 <= status < 400 or status in (404, 405):
        return "Check VAGUS_SEARCH_URL"
    return f"It is busy or limits searches: try later, or {_OTHER_SERVICE}"


def _unexpected(name: str) -> VagusError:
    return VagusError(
        f"The answer is not a list of results from {name}. "
        f"Check VAGUS_SEARCH_URL, or {_OTHER_SERVICE}."
    )


def _ask_duckduckgo(url: str, _key: str, query: str) -> httpx.Request:
    # A word that starts with ! would send the query on to another site.
    return httpx.Request("POST", url, data={"q": re.sub(r"(?<!\S)!+", "", query), "b": ""})


def _read_duckduckgo(content: bytes) -> list[Hit]:
    # It loads chardet and lxml, which the brain's start can do without.
    from bs4 import BeautifulSoup

    page = BeautifulSoup(content.decode(errors="replace"), "html.parser")
    if page.select_one("#challenge-form"):
        raise VagusError(f"DuckDuckGo wants proof of a person. Try later, or {_OTHER_SERVICE}.")
    if not page.select_one("#links, .no-results, .result"):
        raise _unexpected("DuckDuckGo")
    hits = []
    for result in page.select(".result:not(.result--ad)"):
        if link := result.select_one("a.result__a[href]"):
            address, snippet = str(link["href"]), result.select_one(".result__snippet")
            # Some links lead through DuckDuckGo, with the real address in `uddg`.
            if through := re.match(r"((https:)?//duckduckgo\.com)?/l/\?(.*)", address):
                address = parse_qs(through[3]).get("uddg", [""])[0]
            words = snippet.get_text() if snippet else None
            hits.append(Hit(url=address, title=link.get_text()).but(snippet=words))
    return hits


def _ask_searxng(url: str, _key: str, query: str) -> httpx.Request:
    address = url.rstrip("/").removesuffix("/search") + "/search"
    return httpx.Request("GET", address, params={"q": query, "format": "json"})


def _ask_brave(url: str, key: str, query: str) -> httpx.Request:
    params = {"q": query, "count": str(RESULTS), "text_decorations": "false"}
    headers = {"X-Subscription-Token": key, "Accept": "application/json"}
    return httpx.Request("GET", url, params=params, headers=headers)


def _read_brave(content: bytes) -> list[Hit]:
    hits = _BraveListing.model_validate_json(content).web.results
    return [hit.but(snippet=html.unescape(hit.snippet or "")) for hit in hits]


def _ask_tavily(url: str, key: str, query: str) -> httpx.Request:
    asked = {"query": query, "max_results": RESULTS}
    return httpx.Request("POST", url, json=asked, headers={"Authorization": f"Bearer {key}"})


def _read_listing(content: bytes) -> list[Hit]:
    return _Listing.model_validate_json(content).results


_SERVICES = {
    "duckduckgo": _Service(
        "DuckDuckGo",
        "https://html.duckduckgo.com/html/",
        _ask_duckduckgo,
        _read_duckduckgo,
        refused=f"It turns some programs away: try later, or {_OTHER_SERVICE}",
    ),
    "searxng": _Service(
        "SearXNG",
        None,
        _ask_searxng,
        _read_listing,
        refused="Add json to search.formats in its settings.yml",
    ),
    "brave": _Service(
        "Brave Search",
        "https://api.search.brave.com/res/v1/web/search",
        _ask_brave,
        _read_brave,
        refused="Check VAGUS_SEARCH_KEY",
        needs_key=True,
    ),
    "tavily": _Service(
        "Tavily",
        "https://api.tavily.com/search",
        _ask_tavily,
        _read_listing,
        refused="Check VAGUS_SEARCH_KEY",
        needs_key=True,
    ),
}
