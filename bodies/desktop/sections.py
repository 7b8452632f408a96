"""One file's part of what read_files returns: its text, and then its pictures."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bodies.desktop.contents import (
    Places,
    Stretch,
    document_of,
    is_source,
    kind_of,
    stretches_of,
)
from bodies.desktop.paging import Page, Range, Room, page_of
from bodies.desktop.wording import count
from vagus import Attachment, VagusError, sdk

View = Literal["text", "source", "pictures"]

# The heading's own words, the way to go on, and a note on pictures.
FRAME_WEIGHT = 450

_PAGES = re.compile(r"\s*(\d{1,9})\s*(?:(-|\u2013|to)\s*(\d{1,9})?)?\s*")
_NUMBERED = re.compile(r"(?:page|slide) (\d+)")


@dataclass(frozen=True)
class Request:
    lines: Range | None
    pages: str
    view: View | None
    cache: Path


@dataclass(frozen=True)
class Section:
    file: Path
    name: str
    text: str
    is_complete: bool = True
    is_a_picture: bool = False
    pictured: tuple[int, ...] = ()
    """The pages of it that are to be given as pictures."""

    @property
    def pictures_wanted(self) -> int:
        return len(self.pictured) + self.is_a_picture


def section_of(file: Path, name: str, request: Request, room: Room) -> Section:
    kind = kind_of(file)
    if kind == "picture":
        return Section(file, name, f"== {name} (a picture) ==", is_a_picture=True)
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
    if not section.pictures_wanted:
        return section.text, []
    if not most:
        what = "it" if section.is_a_picture else "its scanned pages"
        return f"{section.text}\n[You cannot see pictures, so not {what}. Do not guess.]", []
    pages, later = section.pictured[:most] or (1,), section.pictured[most:]
    document = sdk.read_document(
        section.file,
        section.name,
        pictures=len(pages),
        from_page=pages[0],
        every_page=view == "pictures",
    )
    pictures = [
        Attachment(", ".join(filter(None, (section.name, each.place))), each.jpeg, "image/jpeg")
        for each in document.pictures
    ]
    notes = [f"[{each}]" for each in document.problems if each not in section.text]
    if later:
        notes.append(
            f"[{count(len(later), 'more page')} can only be read as pictures. "
            f'Go on with pages="{later[0]}-{later[-1]}".]'
        )
    return "\n".join([section.text, *notes]), pictures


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
    text, places, notes = document.text, Places(document.text), list(document.problems)
    is_web_page = document.kind == "html" and is_source(file, "html")
    if is_web_page:
        notes.append('This is the text of the page. For its HTML, give view="source".')
    said = "".join(f"\n[{note}]" for note in notes)
    room = room.of_size(room.size - room.taken_by(said))
    lines = request.lines or _lines_of_pages(name, text, places, request.pages)
    page = page_of(name, lambda: [Stretch.whole(text)], lines, room, request.cache)
    start, end = page.span
    within = "" if start in places.starts else places.at(start)
    about = f"as text, {page.about}" + f", from within {within}" * bool(within)
    shown = [n for at, n in _numbered(places) if start <= at < end]
    is_drawn = request.view == "pictures" and document.kind == "pdf"
    pictured = tuple(shown if is_drawn else sorted(set(document.scans).intersection(shown)))
    said += _way_on(page, "text" if is_web_page else request.view)
    text = f"== {name} ({about}) ==\n{page.text.rstrip()}{said}"
    return Section(file, name, text, not page.go_on, pictured=pictured)


def _way_on(page: Page, view: View | None) -> str:
    same_view = f', view="{view}"' if view else ""
    return f"\n[There is more. Go on with {page.go_on}{same_view}.]" if page.go_on else ""


def _numbered(places: Places) -> list[tuple[int, int]]:
    found = zip(places.starts, map(_NUMBERED.fullmatch, places.names), strict=True)
    return [(at, int(number[1])) for at, number in found if number]


def _lines_of_pages(name: str, text: str, places: Places, pages: str) -> Range | None:
    if not pages.strip():
        return None
    if not (asked := _PAGES.fullmatch(pages)):
        raise VagusError('pages is one number or one range, such as "3", "3-9" or "3-".')
    if not (numbered := _numbered(places)):
        return None
    first = int(asked[1])
    last = int(asked[3] or numbered[-1][1]) if asked[2] else first
    if not (starts := [at for at, number in numbered if first <= number <= last]):
        raise VagusError(f"{name} has pages {numbered[0][1]} to {numbered[-1][1]}, not {pages}.")
    end = next((at for at in places.starts if at > starts[-1]), None)
    return Range(text.count("\n", 0, starts[0]) + 1, text.count("\n", 0, end) if end else -1)
