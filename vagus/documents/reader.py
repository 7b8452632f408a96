"""`read_document`. Text is read here, and whatever needs a parser in a child process."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from vagus.documents.formats import parse
from vagus.documents.kinds import TEXT_KINDS, kind_of, named_kind
from vagus.documents.types import Document, Kind, Request
from vagus.errors import TooLargeError, VagusError

MAX_DOCUMENT_BYTES = 200_000_000
PICTURES = 8
SMALL_TABLE_BYTES = 10_000_000

# Not the loop's own threads: files that wait for a child would leave none for other work.
_threads = ThreadPoolExecutor(8, "documents")


def read_document(
    source: Path | bytes,
    name: str = "",
    media_type: str | None = None,
    *,
    url: str | None = None,
    pictures: int = PICTURES,
    from_page: int = 1,
    every_page: bool = False,
    rows: bool = False,
    stop: threading.Event | None = None,
) -> Document:
    """The whole text, and at most `pictures` pictures, from page `from_page` on.

    Scanned pages become pictures, or with `every_page` all do. `url` is where a web page came
    from, and `rows` asks for the cells of tables. Raises a VagusError that names the file.
    """
    name = name or (source.name if isinstance(source, Path) else "The file")
    try:
        size = source.stat().st_size if isinstance(source, Path) else len(source)
        kind = kind_of(source, name, media_type)
        # A browser shows the source of a page that is served as plain text.
        if url and kind == "html" and (media_type or "").lower().startswith("text/plain"):
            kind = "text"
        if size > MAX_DOCUMENT_BYTES and kind != "binary":
            raise TooLargeError(f"{name} is over {MAX_DOCUMENT_BYTES // 10**6} MB. Split it.")
        if not url and (found := _impostor(name, kind, size)):
            raise VagusError(f"{name} is {found}, not what its name says. Get the file again.")
        if isinstance(source, Path):
            source = source.absolute()
        request = Request(
            source, name, kind, media_type, url, pictures, from_page, every_page, rows
        )
        if kind in ("text", "binary") or (kind == "csv" and size < SMALL_TABLE_BYTES):
            return parse(request)
    except OSError as error:
        raise VagusError(f"{name} cannot be opened: {error.strerror or error}.") from None
    try:
        from vagus.documents.pool import pool
    except ModuleNotFoundError:
        raise VagusError(
            f"{name} needs libraries that vagus-body lacks. Upload it, or install all of Vagus."
        ) from None
    return pool.parse(request, stop or threading.Event())


def _impostor(name: str, kind: Kind, size: int) -> str | None:
    """What a failed download has left in a document's place, such as a login page."""
    named = named_kind(name)
    if not size and kind != "binary" and named and named not in TEXT_KINDS:
        return "empty"
    if named in ("pdf", "picture"):
        return {"html": "a web page", "text": "plain text"}.get(kind)
    return None


async def read_document_async(
    source: Path | bytes,
    name: str = "",
    media_type: str | None = None,
    *,
    url: str | None = None,
    pictures: int = PICTURES,
    from_page: int = 1,
    every_page: bool = False,
    rows: bool = False,
) -> Document:
    """As `read_document`. Cancelling it ends the child process."""
    stop = threading.Event()
    try:
        read = partial(
            read_document,
            source,
            name,
            media_type,
            url=url,
            pictures=pictures,
            from_page=from_page,
            every_page=every_page,
            rows=rows,
            stop=stop,
        )
        return await asyncio.get_running_loop().run_in_executor(_threads, read)
    finally:
        stop.set()
