"""fetch_page."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypedDict

import httpx

from bodies.desktop.addresses import CheckedTransport
from bodies.desktop.app_shell import is_app_shell
from bodies.desktop.sections import pictures_of
from bodies.desktop.whole_files import Table, tables_of
from vagus import Attachment, Body, CallContext, Illustrated, VagusError, sdk
from vagus.sdk import Settings, invoke, is_public

if TYPE_CHECKING:
    from vagus.sdk import Document

# A longer page or text is cut. A document cannot be, so a larger one is refused.
MAX_BYTES = 3 * 2**20
MAX_BYTES_FOR_A_SCRIPT = 12 * 2**20
MAX_DOCUMENT_BYTES = 50 * 2**20
MAX_REDIRECTS = 10
DOWNLOAD_SECONDS = 45
TIMEOUT_SECONDS = 120
NO_TEXT = "The page has no text."
USE_THE_BROWSER = (
    "Open it with browser__open. If there is no such tool, the owner can add it with "
    "`vagus connect browser`, or under Devices in the web app."
)
NEEDS_A_BROWSER = f"This page needs a browser: JavaScript fills it in. {USE_THE_BROWSER}"

_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Vagus)", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Download:
    url: str
    name: str
    media_type: str
    data: bytes
    cut: bool


class Page(TypedDict):
    title: str
    text: str
    tables: list[Table]
    pictures: list[Attachment]
    notes: list[str]


def add_tools(body: Body, settings: Settings) -> None:
    def allowed(address: str) -> bool:
        return settings.allow_private_fetch or is_public(address)

    @body.tool(
        effect="read",
        outside=True,
        sends=True,
        link="url",
        group="web",
        timeout=TIMEOUT_SECONDS,
        returns=Page,
    )
    async def fetch_page(url: str, from_page: int = 1, *, call: CallContext) -> Illustrated | Page:
        """Get a web page, PDF, Office file or picture. `from_page` is for a long scan."""
        if call.scripted:
            return await fetch_whole(url, allowed, from_page, settings.cache)
        return await fetch(url, allowed, from_page)


async def fetch_whole(
    url: str, allowed: Callable[[str], bool], from_page: int, cache: Path
) -> Page:
    got = await _get(url, allowed, MAX_BYTES_FOR_A_SCRIPT)
    if got.cut:
        raise VagusError(f"{url} is over {len(got.data) >> 20} MiB. Download it, then read it.")
    document = await sdk.read_document_async(
        got.data, got.name, got.media_type, url=got.url, from_page=from_page, rows=True
    )
    text = document.text.strip()
    return Page(
        title=document.title,
        text=text,
        tables=await invoke(tables_of, document, cache),
        pictures=pictures_of(document, got.name),
        notes=await _notes(got, document) + [NO_TEXT] * (not text and not document.pictures),
    )


async def fetch(url: str, allowed: Callable[[str], bool], from_page: int = 1) -> Illustrated:
    got = await _get(url, allowed, MAX_BYTES)
    document = await sdk.read_document_async(
        got.data, got.name, got.media_type, url=got.url, from_page=from_page
    )
    notes = await _notes(got, document)
    if got.cut:
        notes.append(f"Cut: only the page's first {MAX_BYTES:,} bytes were read.")
    pictures = pictures_of(document, got.name)
    text = document.text.strip() or ("A picture." if pictures else NO_TEXT)
    # First, since only the start of a long result is shown.
    return Illustrated("".join(f"[{note}]\n" for note in notes) + text, pictures)


async def _notes(got: Download, document: "Document") -> list[str]:
    notes = list(document.notes)
    if document.kind == "html" and await invoke(is_app_shell, got.data, document.text):
        notes.append(NEEDS_A_BROWSER)
    if document.scans:
        notes.append(f"{len(document.scans)} of its pages are scans, given as pictures.")
    if document.next_page:
        notes.append(f"For more of its pictures, ask with from_page={document.next_page}.")
    return notes


async def _get(url: str, allowed: Callable[[str], bool], most: int) -> Download:
    url = url.strip()
    try:
        async with asyncio.timeout(DOWNLOAD_SECONDS):
            return await _download(url, allowed, most)
    except TimeoutError:
        raise VagusError(f"{url} took over {DOWNLOAD_SECONDS} seconds to arrive.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise VagusError(f"{url} was not fetched: {str(error) or type(error).__name__}") from None


async def _download(url: str, allowed: Callable[[str], bool], most: int) -> Download:
    timeout = httpx.Timeout(DOWNLOAD_SECONDS, connect=8)
    async with httpx.AsyncClient(
        transport=CheckedTransport(allowed), headers=_HEADERS, timeout=timeout
    ) as client:
        request = client.build_request("GET", url if "://" in url else f"https://{url}")
        # Followed here, as httpx would read a redirect's body with no limit.
        for _ in range(MAX_REDIRECTS + 1):
            async with contextlib.aclosing(await client.send(request, stream=True)) as response:
                if response.next_request is None:
                    return await _receive(response, most)
                request = response.next_request
    raise VagusError(f"{url} redirects more than {MAX_REDIRECTS} times.")


async def _receive(response: httpx.Response, most: int) -> Download:
    url, headers = str(response.url), response.headers
    if not response.is_success:
        answer = f"{url} answered {response.status_code} {response.reason_phrase}."
        if response.status_code in (401, 403):
            answer += f" It may need a login or a browser. {USE_THE_BROWSER}"
        raise VagusError(answer)
    media_type = headers.get("content-type", "")
    if media_type.lower().startswith(("audio/", "video/")):
        raise VagusError(f"{url} is {media_type}, not text, a document or a picture.")
    # Packed twice, a few bytes could unpack to gigabytes at once.
    if headers.get("content-encoding", "").lower() not in ("", "identity", "gzip"):
        raise VagusError(f"{url} came in an encoding that was not asked for.")
    name, stated = _name(response), headers.get("content-length", "")
    data, is_document = bytearray(), False
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > most and not is_document:
            start = bytes(data[:most])
            if sdk.kind_of(start, name, media_type) in ("text", "csv", "html"):
                return Download(url, name, media_type, start, cut=True)
            is_document = True
        if is_document and max(len(data), int(stated or 0)) > MAX_DOCUMENT_BYTES:
            raise VagusError(
                f"{url} is over {MAX_DOCUMENT_BYTES // 2**20} MB. Download it, and read the file."
            )
    return Download(url, name, media_type, bytes(data), cut=False)


def _name(response: httpx.Response) -> str:
    header = Message()
    header["Content-Disposition"] = response.headers.get("content-disposition", "")
    name = header.get_filename() or PurePosixPath(response.url.path).name
    return sdk.one_line(name, 200) or "The page"
