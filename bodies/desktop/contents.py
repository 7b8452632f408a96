"""A file's text, to read or search: in stretches if it is huge, and kept if it is a document's."""

import io
import os
import re
import threading
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache, cached

from bodies.desktop.text import plain
from vagus import VagusError, sdk

if TYPE_CHECKING:
    from vagus.sdk import Document, Kind

# As much as edit_file takes, so that both find the same encoding.
DECODED_WHOLE_BYTES = 64 * 2**20
STRETCH_CHARACTERS = 2**20
MARGIN_CHARACTERS = 2**15
KEPT_CHARACTERS = 2**24

_MARKER = re.compile(r"^\[((?:page|sheet|slide) .+)\]$", re.MULTILINE)


class Stretch(NamedTuple):
    """Whole lines, `text[start:end]`, with some of what stands before and after them."""

    text: str
    start: int
    end: int
    line: int
    """The number of the first."""
    guess: str = ""
    """Names the encoding, if it was guessed."""

    @classmethod
    def whole(cls, text: str, guess: str = "") -> "Stretch":
        return cls(text, 0, len(text), 1, guess)


def kind_of(file: Path) -> "Kind":
    # Opening a pipe or a device could wait for ever.
    if not file.is_file():
        raise VagusError(f"{file.name} is not an ordinary file.")
    return sdk.kind_of(file)


def is_source(file: Path, kind: "Kind") -> bool:
    """Whether it is read as it is stored, so that what is read can be edited."""
    if kind == "html":
        # Banks and shops export web pages under these names.
        return file.suffix.lower() not in (".xls", ".doc")
    return kind in ("text", "csv")


def stretches_of(file: Path, name: str) -> Iterator[Stretch]:
    """At least one. Every line ends in a line feed."""
    with file.open("rb") as data:
        if os.fstat(data.fileno()).st_size <= DECODED_WHOLE_BYTES:
            # A log that is being written may end within a character.
            whole = sdk.decode(data.read(), name, partial=True)
            yield Stretch.whole(plain(whole.text), whole.guess)
            return
        start = sdk.decode(data.read(STRETCH_CHARACTERS), name, partial=True)
        data.seek(len(start.mark))
        text = io.TextIOWrapper(data, start.encoding, errors="replace")

        def lines() -> str:
            return text.read(STRETCH_CHARACTERS) + text.readline(DECODED_WHOLE_BYTES)

        before, these, line = "", lines(), 1
        while these:
            after = lines()
            end = len(before) + len(these)
            yield Stretch(before + these + after, len(before), end, line, start.guess)
            before, these, line = these[-MARGIN_CHARACTERS:], after, line + these.count("\n")


def _version_of(file: Path, name: str) -> object:
    status = file.stat()
    return file, name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cached(
    LRUCache(KEPT_CHARACTERS, getsizeof=lambda document: len(document.text) + 1_000),
    key=_version_of,
    lock=threading.Lock(),
)
def document_of(file: Path, name: str) -> "Document":
    """With no pictures. A model searches a document and then pages through it."""
    return sdk.read_document(file, name, pictures=0)


class Places:
    """Where the pages, sheets or slides of a document's text begin."""

    def __init__(self, text: str) -> None:
        found = list(_MARKER.finditer(text))
        self.starts = [each.start() for each in found]
        self.names = [each[1] for each in found]

    def at(self, offset: int) -> str:
        before = bisect_right(self.starts, offset)
        return self.names[before - 1] if before else ""
