"""fetch_page."""

import asyncio
import contextlib
import re
from collections.abc import Callable
from urllib.parse import urljoin

import httpx
from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from bodies.desktop.addresses import CheckedTransport, is_public
from vagus import Body, VagusError
from vagus.sdk import Settings

MAX_BYTES = 3 * 2**20
MAX_REDIRECTS = 10
TIMEOUT_SECONDS = 45

_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Vagus)", "Accept-Encoding": "gzip"}
_TEXT_TYPES = re.compile(r"^text/|json|xml$|javascript|yaml|^$")


def add_tools(body: Body, settings: Settings) -> None:
    @body.tool(
        effect="read", outside=True, sends=True, link="url", group="web", timeout=TIMEOUT_SECONDS
    )
    async def fetch_page(url: str) -> str:
        """Get a web page as text."""
        return await fetch(url, lambda address: settings.allow_private_fetch or is_public(address))


async def fetch(url: str, allowed: Callable[[str], bool]) -> str:
    url = url.strip()
    timeout = httpx.Timeout(TIMEOUT_SECONDS, connect=8)
    try:
        async with httpx.AsyncClient(
            transport=CheckedTransport(allowed), headers=_HEADERS, timeout=timeout
        ) as client:
            request = client.build_request("GET", url if "://" in url else f"https://{url}")
            # Followed here, as httpx would read a redirect's body with no limit.
            for _ in range(MAX_REDIRECTS + 1):
                async with contextlib.aclosing(await client.send(request, stream=True)) as response:
                    if response.next_request is None:
                        return await _as_text(response)
                    request = response.next_request
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise VagusError(f"{url} was not fetched: {str(error) or type(error).__name__}") from None
    raise VagusError(f"{url} redirects more than {MAX_REDIRECTS} times.")


async def _as_text(response: httpx.Response) -> str:
    if not response.is_success:
        raise VagusError(
            f"{response.url} answered {response.status_code} {response.reason_phrase}."
        )
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not _TEXT_TYPES.search(kind):
        raise VagusError(f"{response.url} is {kind}, not text.")
    # Packed twice, a few bytes could unpack to gigabytes at once.
    if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip"):
        raise VagusError(f"{response.url} came in an encoding that was not asked for.")
    data, note = bytearray(), ""
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > MAX_BYTES:
            del data[MAX_BYTES:]
            note = f"\n[Cut: only the page's first {MAX_BYTES:,} bytes were read.]"
            break
    if "html" in kind:
        text = await asyncio.to_thread(_markdown, bytes(data), response)
    else:
        text = data.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
    return (text.strip() or "The page has no text; it may need JavaScript.") + note


def _markdown(html: bytes, response: httpx.Response) -> str:
    page = BeautifulSoup(html, "html.parser", from_encoding=response.charset_encoding)
    for unseen in page(["script", "style", "template", "svg"]):
        unseen.decompose()
    for link in page.find_all("a", href=True):
        with contextlib.suppress(ValueError):
            link["href"] = urljoin(str(response.url), str(link["href"]))
    converter = MarkdownConverter(
        heading_style="atx", strip=["img"], escape_underscores=False, escape_asterisks=False
    )
    try:
        return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(page))
    except RecursionError:
        # Tags that are never closed nest without end.
        return page.get_text("\n", strip=True)
