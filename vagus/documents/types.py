"""What is asked of the reader, and what it gives."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

Kind = Literal[
    "text", "csv", "html", "mail", "mbox", "rtf",
    "pdf", "word", "sheet", "slides", "outlook", "epub", "picture", "binary",
]  # fmt: skip


@dataclass(frozen=True)
class Part:
    place: str
    """Such as "page 3" or "sheet Costs". Empty in a document that is all one part."""
    text: str
    rows: list[list[str]] = field(default_factory=list)
    """The cells of a sheet or a CSV file, if they were asked for."""


@dataclass(frozen=True)
class Picture:
    place: str
    jpeg: bytes = field(repr=False)


@dataclass(frozen=True)
class Document:
    kind: Kind
    parts: tuple[Part, ...] = ()
    pictures: tuple[Picture, ...] = ()
    problems: tuple[str, ...] = ()
    """What was left out, each as a sentence."""
    scans: tuple[int, ...] = ()
    """The pages that have to be seen to be read."""
    next_page: int | None = None
    """The `from_page` that gives the pictures which did not fit."""
    title: str = ""
    caveats: tuple[str, ...] = ()
    """What may mislead although all was read, such as a guessed encoding."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What to tell whoever is shown the text."""
        return (*self.problems, *self.caveats)

    @cached_property
    def text(self) -> str:
        return "\n\n".join(
            f"[{part.place}]\n{part.text}".rstrip("\n") if part.place else part.text
            for part in self.parts
        )


@dataclass(frozen=True)
class Request:
    source: Path | bytes
    name: str
    kind: Kind
    media_type: str | None
    url: str | None
    pictures: int
    from_page: int
    every_page: bool
    rows: bool

    @property
    def charset(self) -> str | None:
        found = re.search(r"charset=[\"' ]*([\w:-]+)", self.media_type or "", re.IGNORECASE)
        return found[1] if found else None

    def data(self) -> bytes:
        return self.source if isinstance(self.source, bytes) else self.source.read_bytes()


class UnreadableError(Exception):
    """The rest of a sentence that starts with the file's name: "is locked. Save a copy."."""
