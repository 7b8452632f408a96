"""`read_document`. Text is read here, and whatever needs a parser in a child process."""

import asyncio
import threading
from pathlib import Path

from vagus.documents.formats import parse
from vagus.documents.kinds import kind_of
from vagus.documents.types import Document, Request
from vagus.errors import TooLargeError, VagusError

MAX_DOCUMENT_BYTES = 200_000_000
PICTURES = 8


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
        if size > MAX_DOCUMENT_BYTES and kind != "binary":
            raise TooLargeError(f"{name} is over {MAX_DOCUMENT_BYTES // 10**6} MB. Split it.")
        if isinstance(source, Path):
            source = source.absolute()
        request = Request(
            source, name, kind, media_type, url, pictures, from_page, every_page, rows
        )
        if kind in ("text", "csv", "binary"):
            return parse(request)
    except OSError as error:
        raise VagusError(f"{name} cannot be opened: {error.strerror or error}.") from None
    from vagus.documents.pool import pool

    return pool.parse(request, stop or threading.Event())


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
        return await asyncio.to_thread(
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
    finally:
        stop.set()
