"""What read_files gives a script: each file whole, or an error."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from bodies.desktop.contents import Places, Stretch, document_of, is_source, kind_of, stretches_of
from bodies.desktop.excerpts import masked_cells
from bodies.desktop.paging import Range, lines_of
from bodies.desktop.place import Place
from bodies.desktop.sections import ALL_PAGES, Request, lines_of_pages, pictures_of
from bodies.desktop.text import for_a_script
from bodies.desktop.wording import cause, some
from vagus import Attachment, VagusError, sdk
from vagus.sdk import MAX_PICTURES, ROOM

if TYPE_CHECKING:
    from vagus.sdk import Document

_IN_PARTS = "Read it in parts, with start_line and end_line."


class Table(TypedDict):
    name: str
    rows: list[list[str]]


class FileRead(TypedDict):
    path: str
    text: str
    tables: list[Table]
    pictures: list[Attachment]
    notes: list[str]


def read_whole_files(
    place: Place, files: list[Path], request: Request, seconds: float
) -> list[FileRead]:
    deadline, characters, pictures = time.monotonic() + seconds, 0, 0
    read: list[FileRead] = []
    problems: list[str] = []
    for file in files:
        if characters > ROOM or pictures > MAX_PICTURES or time.monotonic() > deadline:
            raise VagusError(
                f"One call reads up to {ROOM:,} bytes and {MAX_PICTURES} pictures, for {seconds:g} "
                f"s, and that was reached at file {len(read):,} of {len(files):,}. Give fewer."
            )
        try:
            read.append(one := _read(file, place.show(file), request))
            characters, pictures = characters + len(one["text"]), pictures + len(one["pictures"])
        except VagusError as error:
            problems.append(str(error))
        except OSError as error:
            problems.append(f"{place.show(file)} cannot be read: {cause(error)}.")
    if problems:
        alone = " To go on without such files, read each in a call of its own." * (len(files) > 1)
        raise VagusError(some(problems, separator=" ") + alone)
    return read


def tables_of(document: "Document", cache: Path) -> list[Table]:
    masked = masked_cells(document.text, cache)
    return [
        Table(name=part.place.removeprefix("sheet "), rows=[masked(row) for row in part.rows])
        for part in document.parts
        if document.kind in ("csv", "sheet")
    ]


def _read(file: Path, name: str, request: Request) -> FileRead:
    if file.is_dir():
        raise VagusError(f"{name} is a folder. Use list_files, or a pattern such as {name}/*.md.")
    kind, view = kind_of(file), request.view
    read = FileRead(path=name, text="", tables=[], pictures=[], notes=[])
    as_stored = view == "source" and kind in sdk.TEXT_KINDS
    if as_stored or (is_source(file, kind) and not (kind == "html" and view == "text")):
        _add_source(read, file, request)
    elif kind == "picture":
        read["notes"].append("It is a picture.")
        _add_pictures(read, file, request)
    else:
        _add_document(read, file, request, with_tables=kind == "sheet")
    if kind == "csv" and not (view or request.lines):
        document = sdk.read_document(file, name, rows=True)
        if document.problems:
            read["notes"].append("Its quotes do not pair up, so it has no table.")
        else:
            read["tables"] = tables_of(document, request.cache)
    if sum(len(cell) + 8 for t in read["tables"] for row in t["rows"] for cell in row) > ROOM // 2:
        raise VagusError(f'{name} has too many cells for one result. view="text" leaves them out.')
    return read


def _add_source(read: FileRead, file: Path, request: Request) -> None:
    name = read["path"]
    if request.lines:
        read["text"] = _lines(name, lambda: stretches_of(file, name), request.lines, request)
        return
    if file.stat().st_size > ROOM:
        raise VagusError(f"{name} is over {ROOM:,} bytes, the most for one result. {_IN_PARTS}")
    decoded = sdk.decode(file.read_bytes(), name)
    read["text"] = for_a_script(decoded.text)
    read["notes"] += decoded.caveats


def _add_document(read: FileRead, file: Path, request: Request, with_tables: bool) -> None:
    name = read["path"]
    if with_tables and not (request.view or request.lines):
        document = sdk.read_document(file, name, pictures=0, rows=True)
        read["tables"] = tables_of(document, request.cache)
    else:
        document = document_of(file, name)
    text = read["text"] = document.text
    if lines := request.lines or lines_of_pages(name, text, Places(text), request.pages):
        read["text"] = _lines(name, lambda: [Stretch.whole(text)], lines, request)
    read["notes"] += document.notes
    if document.scans:
        pages = some([str(page) for page in document.scans])
        read["notes"].append(f"Its text lacks these pages, which are scans: {pages}.")
    elif document.next_page:
        read["notes"].append("Its text lacks what its pictures show.")
    if document.next_page or request.view == "pictures":
        _add_pictures(read, file, request)


def _add_pictures(read: FileRead, file: Path, request: Request) -> None:
    if request.view == "text" or request.lines:
        return
    name, pages = read["path"], request.pages or ALL_PAGES
    document = sdk.read_document(
        file,
        name,
        pictures=len(pages[:MAX_PICTURES]),
        from_page=pages[0],
        every_page=request.view == "pictures",
    )
    if document.next_page and document.next_page <= pages[-1]:
        raise VagusError(
            f'{name} has too many pictures for one result. Give pages="{pages[0]}-'
            f'{document.next_page - 1}" and go on from there, or view="text" for none.'
        )
    if document.kind == "pdf":
        # Only its scans count towards that number, so some may lie beyond the pages.
        wanted = (each for each in document.pictures if int(each.place.split()[-1]) in pages)
        document = replace(document, pictures=tuple(wanted))
    read["pictures"] = pictures_of(document, name)
    read["notes"] += [each for each in document.problems if each not in read["notes"]]


def _lines(name: str, text: Callable[[], Iterable[Stretch]], lines: Range, request: Request) -> str:
    parts, size = [], 0
    for part in lines_of(text, lines, request.cache):
        parts.append(part)
        if (size := size + len(part)) > ROOM:
            raise VagusError(f"Those lines of {name} are over {ROOM:,} bytes. Ask for fewer.")
    return "".join(parts)
