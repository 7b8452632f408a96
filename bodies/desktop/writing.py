"""write_file and edit_file."""

import filecmp
import itertools
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from bodies.desktop import access, csv_formulas
from bodies.desktop.access import Intent
from bodies.desktop.changes.diffs import diff
from bodies.desktop.changes.planning import Changes
from bodies.desktop.changes.preview import preview
from bodies.desktop.changes.running import recover, undo
from bodies.desktop.changes.turns import changing
from bodies.desktop.editing import edit
from bodies.desktop.formats import (
    Format,
    format_of,
    kind_held,
    require_mail_kept,
    require_rich_text_kept,
)
from bodies.desktop.hard_links import is_from_a_store
from bodies.desktop.place import Place
from bodies.desktop.saving import (
    MAX_EDITED_BYTES,
    all_or_none,
    file_to_write,
    read_start,
    read_whole,
    save,
)
from bodies.desktop.text import (
    BOM,
    encoded_like,
    guess_said,
    has_mixed_endings,
    line_count,
    with_endings_of,
)
from bodies.desktop.unmasking import Unmasking, holds_a_mask
from bodies.desktop.wording import some
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import Check, Decoded, NotTextError, Settings, read_document

STYLE_SAMPLE_BYTES = 65_536
NEIGHBOURS_COMPARED = 200

Function = TypeVar("Function", bound=Callable[..., Any])

UNDOABLE: dict[str, Any] = {"undo": undo, "preview": preview, "diff": diff, "recover": recover}


def changes_files(body: Body, check: Check, **traits: Any) -> Callable[[Function], Function]:
    """One that names no resource takes turns with all, so none acts on what is half done."""
    declare: Callable[[Function], Function] = body.tool(
        effect="write",
        group="files",
        timeout=1_800,
        check=check,
        confines=True,
        **UNDOABLE | traits,
    )
    return declare


def add_tools(body: Body, settings: Settings) -> None:
    def check_write(path: str, append: bool = False, *, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: _to_write(place, path, append))

    def check_edit(path: str, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: _to_write(place, path, editing=True))

    @changes_files(body, check_write, resource="path", unmasks=True)
    def write_file(path: str, content: str, append: bool = False, *, call: CallContext) -> str:
        """Create, replace or append to a text file. A .docx is made from Markdown, and an .xlsx
        from CSV or Markdown tables, each sheet under "## Name" (values only, no formulas)."""
        with changing(_file(Place(settings, call), path)):
            return write(Place(settings, call), path, content, append)

    # Its result shows lines of the file.
    @changes_files(body, check_edit, resource="path", unmasks=True, outside=True)
    def edit_file(path: str, old: str, new: str, all: bool = False, *, call: CallContext) -> str:
        """Replace old with new in a text file, .docx or .xlsx. old must match once, unless all."""
        with changing(_file(Place(settings, call), path)):
            return edit(Place(settings, call), path, old, new, all)


def _file(place: Place, written: str) -> Path:
    place.call.untouched = True
    return place.target(place.locate(written))


def _to_write(place: Place, written: str, append: bool = False, editing: bool = False) -> Intent:
    file = file_to_write(place, written)
    format_of(place, file, editing)
    return Intent.to_write(file, append)


def write(place: Place, written: str, content: str, append: bool = False, done: str = "") -> str:
    """With `done`, it is a tool's own text that is saved, and not a model's."""
    place.call.untouched = True
    path = file_to_write(place, written)
    access.require(place, Intent.to_write(path, append))
    shown, existed = place.show(path), path.exists()
    if (format := format_of(place, path)) != "text":
        if done:
            raise VagusError(f"A list is text, and cannot become {shown}. Name a .txt or .md file.")
        return _write_document(place, path, format, content, append)
    held = _held(place, path, content, whole=place.call.scripted and not append)
    require_rich_text_kept(shown, path, held.text, content, append)
    if not append:
        require_mail_kept(shown, path, held.text, content)
    if not done and holds_a_mask(content):
        content = _unmasked(Unmasking(place, shown, held.text), content, append)
    if content.startswith(BOM) and not held.text.startswith(BOM):
        content = content[1:]
        held = replace(held, mark=BOM.encode()) if held.encoding == "utf-8" else held
    # A script was given the file as it is, and what it has not changed must stay so.
    is_exact = place.call.scripted and bool(held.text) and not append
    if not (is_exact and has_mixed_endings(held.text)):
        content = with_endings_of(held.text, content)
    content, note = csv_formulas.as_text(path, content, held.text)
    note += guess_said(held, content)
    if existed and append:
        return _append(place, path, held, content, f"Appended to {shown}.{note}")
    wrote = done or f"Wrote {shown}{', replacing what it held' if existed else ''}."
    is_whole = is_exact and held.guess and path.stat().st_size < MAX_EDITED_BYTES
    data = encoded_like(held, content, shown, read_whole(place, path) if is_whole else b"")
    wrote = save(place, path, data, wrote + note)
    is_a_models = not (done or place.call.scripted)
    if is_a_models and line_count(content) > 1 and (twin := _twin_of(place, path)):
        return f"{wrote} It is an unchanged copy of {place.show(twin)}."
    return wrote


def _held(place: Place, path: Path, content: str, whole: bool) -> Decoded:
    """Its start is enough for mere ASCII. Otherwise its encoding may show only further on."""
    is_a_table = path.suffix.lower() in (".csv", ".tsv")
    if whole or is_a_table or not content.isascii() or holds_a_mask(content):
        with suppress(NotTextError):
            return read_start(place, path)
    return read_start(place, path, STYLE_SAMPLE_BYTES)


def _unmasked(unmasking: Unmasking, content: str, append: bool) -> str:
    content = unmasking.of_tags(content)
    if not append:
        content = unmasking.of_bare_masks(content)
        unmasking.require_none_lost(content)
    return content


def _append(place: Place, path: Path, held: Decoded, content: str, done: str) -> str:
    if held.text and content[:1] not in "\r\n" and not _ends_a_line(path, held.encoding):
        content = with_endings_of(held.text, "\n") + content
    data = encoded_like(replace(held, mark=b""), content, place.show(path))
    if is_from_a_store(path):
        return save(place, path, read_whole(place, path) + data, done)
    changes = Changes(place.call)
    changes.append(path, data)
    place.call.untouched = False
    return changes.apply(all_or_none(place, done))


def _write_document(place: Place, path: Path, format: Format, content: str, append: bool) -> str:
    from bodies.desktop.office import package

    shown, held = place.show(path), kind_held(path)
    if append and held == "text":
        raise VagusError(f"{shown} is really text. Write all of it anew, without append.")
    if holds_a_mask(content):
        text = read_document(path, pictures=0).text if held else ""
        content = _unmasked(Unmasking(place, shown, text), content, append)
    package.require_fit_for_xml(content)
    if format == "word":
        from bodies.desktop.office.word import append as add
        from bodies.desktop.office.word import make
    else:
        from bodies.desktop.office.workbook import make
        from bodies.desktop.office.workbook_edits import append as add
    if append and held:
        with package.unless_damaged(shown):
            data, holds = add(read_whole(place, path), content)
        return save(place, path, data, f"Appended to {shown}: {holds}.")
    data, holds = make(content)
    lost = ""
    if held == format:
        with package.unless_damaged(shown):
            lost = _lost_by_replacing(place, path, format, data)
    return save(place, path, data, f"Wrote {shown}: {holds}.{lost}")


def _lost_by_replacing(place: Place, path: Path, format: Format, new: bytes) -> str:
    """Raises if that is more than its formatting and the text that is written in its place."""
    from bodies.desktop.office.package import Package
    from bodies.desktop.office.workbook_parts import Book

    shown, old = place.show(path), read_whole(place, path)
    earlier = Package(old)
    beyond, what = earlier.beyond_text(), "earlier text"
    # A model is told what it has replaced, but nobody reads what a script is told.
    if place.call.scripted and earlier.maker() != Package(new).maker():
        beyond.append("another program's formatting")
    if format == "sheet":
        sheets, kept = Book(old).names, Book(new).names
        what = f"earlier sheets ({some(sheets)})"
        if len(sheets) > 1 and (left_out := [name for name in sheets if name not in kept]):
            beyond.append(f"other sheets ({some(left_out)})")
    if beyond:
        raise VagusError(
            f"Nothing was written: {shown} has {some(beyond)}, which writing it anew would lose. "
            "Change it with edit_file, add to it with append, or choose another name. To discard "
            "it, delete it first."
        )
    return f" That replaces all of its {what} and their formatting."


def _twin_of(place: Place, path: Path) -> Path | None:
    """A model that was to rework a file sometimes writes it out as it was, and does not notice."""
    with suppress(OSError), os.scandir(path.parent) as entries:
        for entry in itertools.islice(entries, NEIGHBOURS_COMPARED):
            is_other = entry.is_file(follow_symlinks=False) and not path.samefile(entry.path)
            if is_other and filecmp.cmp(entry.path, path, shallow=False):
                return None if place.is_secret(Path(entry.path)) else Path(entry.path)
    return None


def _ends_a_line(path: Path, encoding: str) -> bool:
    endings = [ending.encode(encoding) for ending in "\n\r"]
    with path.open("rb") as file:
        file.seek(-len(endings[0]), os.SEEK_END)
        return file.read() in endings
