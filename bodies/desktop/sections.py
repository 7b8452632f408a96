"""One file's part of what read_files returns: its text, and then its pictures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from bodies.desktop.contents import (
    Places,
    Stretch,
    document_of,
    is_source,
    kind_of,
    stretches_of,
)
from bodies.desktop.excerpts import Span
from bodies.desktop.paging import Page, Range, Room, page_of
from vagus import Attachment, VagusError, sdk

if TYPE_CHECKING:
    from vagus.sdk import Document

View = Literal["text", "source", "pictures"]

# The heading's own words, the way to go on, and a note on pictures.
FRAME_WEIGHT = 450
ALL_PAGES = range(1, 10**9)

_PAGES = re.compile(r"\s*(\d{1,8})\s*(?:(-|\u2013|to)\s*(\d{1,8})?)?\s*")
_NUMBERED = re.compile(r"(?:page|slide) (\d+)")


@dataclass(frozen=True)
class Request:
    lines: Range | None
    pages: range | None
    view: View | None
    cache: Path


@dataclass(frozen=True)
class Section:
    file: Path
    name: str
    text: str
    is_complete: bool = True
    pictured: Sequence[int] = ()
    """The pages, or the pictures within it, that are to be given as pictures, if it has them."""


def pages_from(text: str) -> range | None:
    if not text.strip():
        return None
    if asked := _PAGES.fullmatch(text):
        last = int(asked[3] or ALL_PAGES[-1]) if asked[2] else int(asked[1])
        if pages := range(max(int(asked[1]), 1), last + 1):
            return pages
    raise VagusError('pages is one number or one range, such as "3", "3-9" or "3-".')


def section_of(file: Path, name: str, request: Request, room: Room) -> Section:
    kind = kind_of(file)
    if kind == "picture":
        return Section(file, name, f"== {name} (a picture) ==", pictured=request.pages or ALL_PAGES)
    room = room.of_size(room.size - FRAME_WEIGHT - room.taken_by(name))
    if request.view == "source" and kind in sdk.TEXT_KINDS:
        return _as_source(file, name, request, room)
    if not is_source(file, kind) or (kind == "html" and request.view == "text"):
        return _as_document(file, name, request, room)
    source = _as_source(file, name, request, room)
    is_a_long_page = kind == "html" and not (source.is_complete or request.lines)
    # A saved web page is mostly scripts and styles, which would fill the result.
    if is_a_long_page and room.of_a_model and _has_text(file, name):
        return _as_document(file, name, request, room)
    return source


def illustrated(section: Section, view: View | None, most: int) -> tuple[str, list[Attachment]]:
    """Its text, and up to `most` of its pictures. With 0, the model cannot see."""
    if not (pages := section.pictured):
        return section.text, []
    if not most:
        return f"{section.text}\n[You cannot see its pictures. Do not guess what they show.]", []
    document = sdk.read_document(
        section.file,
        section.name,
        pictures=len(pages[:most]),
        from_page=pages[0],
        every_page=view == "pictures",
    )
    notes = [f"[{each}]" for each in document.problems if each not in section.text]
    if document.next_page and document.next_page <= pages[-1]:
        rest = f"{document.next_page}-{pages[-1]}".removesuffix(str(ALL_PAGES[-1]))
        same_view = f', view="{view}"' if view else ""
        notes.append(f'[It has more pictures. Go on with pages="{rest}"{same_view}.]')
    return "\n".join([section.text, *notes]), pictures_of(document, section.name)


def pictures_of(document: "Document", name: str) -> list[Attachment]:
    return [
        Attachment(", ".join(filter(None, (name, each.place))), each.jpeg, "image/jpeg")
        for each in document.pictures
    ]


def _has_text(file: Path, name: str) -> bool:
    try:
        return bool(document_of(file, name).text.strip())
    except VagusError:
        return False


def _as_source(file: Path, name: str, request: Request, room: Room) -> Section:
    page = page_of(name, lambda: stretches_of(file, name), request.lines, room, request.cache)
    text = f"== {name} ({page.about}) ==\n{page.text}{_way_on(page, request.view)}"
    return Section(file, name, text, not page.go_on)


def _as_document(file: Path, name: str, request: Request, room: Room) -> Section:
    document = document_of(file, name)
    text, places, notes = document.text, Places(document.text), list(document.notes)
    is_web_page = document.kind == "html" and is_source(file, "html")
    if is_web_page:
        notes.append('This is the text of the page. For its HTML, give view="source".')
    said = "".join(f"\n[{note}]" for note in notes)
    room = room.of_size(room.size - room.taken_by(said))
    lines = request.lines or lines_of_pages(name, text, places, request.pages)
    page = page_of(name, lambda: [Stretch.whole(text)], lines, room, request.cache)
    start = page.span[0]
    within = "" if start in places.starts else places.at(start)
    about = f"as text, {page.about}" + (f", from within {within}" if within else "")
    pictured = _pictured(document, places, page.span, request)
    said += _way_on(page, "text" if is_web_page else request.view)
    text = f"== {name} ({about}) ==\n{page.text.rstrip()}{said}"
    return Section(file, name, text, not page.go_on, pictured)


def _pictured(document: "Document", places: Places, shown: Span, request: Request) -> Sequence[int]:
    if document.kind == "pdf":
        pages = [number for at, number in _numbered(places) if shown[0] <= at < shown[1]]
        return pages if request.view == "pictures" else sorted({*document.scans} & {*pages})
    # A mail's attachments and pasted scans belong to no line, so they come with the first.
    is_due = (request.pages and not request.lines) or shown[0] == 0
    has_some = document.next_page or request.view == "pictures"
    return (request.pages or ALL_PAGES) if has_some and is_due else ()


def _way_on(page: Page, view: View | None) -> str:
    same_view = f', view="{view}"' if view else ""
    return f"\n[There is more. Go on with {page.go_on}{same_view}.]" if page.go_on else ""


def _numbered(places: Places) -> list[tuple[int, int]]:
    found = zip(places.starts, map(_NUMBERED.fullmatch, places.names), strict=True)
    return [(at, int(number[1])) for at, number in found if number]


def lines_of_pages(name: str, text: str, places: Places, pages: range | None) -> Range | None:
    if not pages or not (numbered := _numbered(places)):
        return None
    if not (starts := [at for at, number in numbered if number in pages]):
        raise VagusError(f"{name} has only pages {numbered[0][1]} to {numbered[-1][1]}.")
    end = next((at for at in places.starts if at > starts[-1]), None)
    return Range(text.count("\n", 0, starts[0]) + 1, text.count("\n", 0, end) if end else -1)
