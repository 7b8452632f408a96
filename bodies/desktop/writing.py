"""write_file and edit_file."""

import difflib
import filecmp
import itertools
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from bodies.desktop import access
from bodies.desktop.access import Intent
from bodies.desktop.changes.diffs import diff
from bodies.desktop.changes.plan import Wording
from bodies.desktop.changes.planning import Changes
from bodies.desktop.changes.preview import preview
from bodies.desktop.changes.running import changing, recover, undo
from bodies.desktop.place import Place
from bodies.desktop.text import (
    BOM,
    LINE_END,
    NotTextError,
    line_count,
    plain,
    read_exactly,
    with_endings_of,
)
from bodies.desktop.unmasking import Unmasking, holds_a_mask, in_sight
from bodies.desktop.wording import count
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import BARE_MASK, MASK, Check, Settings, one_line

MAX_EDITED_CHARACTERS = 64 * 2**20
STYLE_SAMPLE_CHARACTERS = 65_536
NEIGHBOURS_COMPARED = 200
SHORTEST_UNIQUE_SECRET = 17

Function = TypeVar("Function", bound=Callable[..., Any])

UNDOABLE: dict[str, Any] = {"undo": undo, "preview": preview, "diff": diff, "recover": recover}


def changes_files(
    body: Body, check: Check, resource: str | None = None, unmasks: bool = False
) -> Callable[[Function], Function]:
    """One that names no resource takes turns with all, so none acts on what is half done."""
    return body.tool(
        effect="write",
        group="files",
        resource=resource,
        timeout=1_800,
        check=check,
        confines=True,
        unmasks=unmasks,
        **UNDOABLE,
    )


def add_tools(body: Body, settings: Settings) -> None:
    def check_write(path: str, append: bool = False, *, call: CallContext) -> NeedsApproval | None:
        return access.check(
            settings, call, lambda place: Intent.to_write(file_to_write(place, path), append)
        )

    def check_edit(path: str, call: CallContext) -> NeedsApproval | None:
        return check_write(path, call=call)

    @changes_files(body, check_write, resource="path", unmasks=True)
    def write_file(path: str, content: str, append: bool = False, *, call: CallContext) -> str:
        """Create or replace a text file, or append lines to it."""
        with changing:
            return write(Place(settings, call), path, content, append)

    @changes_files(body, check_edit, resource="path", unmasks=True)
    def edit_file(path: str, old: str, new: str, call: CallContext) -> str:
        """Replace each exact occurrence of old with new in a file."""
        with changing:
            return _edit(Place(settings, call), path, old, new)


def file_to_write(place: Place, written: str) -> Path:
    path = place.target(place.locate(written))
    shown = place.show(path)
    if path.is_dir() or (written.endswith(("/", os.sep)) and not path.suffix):
        raise VagusError(f"{shown} is a folder. Name a file; its folders are made as needed.")
    if not os.path.lexists(path):
        require_room_for(place, path)
    elif not path.is_file():
        raise VagusError(f"{shown} is not an ordinary file.")
    elif not os.access(path, os.W_OK):
        raise VagusError(f"{shown} is read-only.")
    return path


def require_room_for(place: Place, new: Path) -> None:
    if "*" in place.show(new):
        raise VagusError(f"A new name cannot hold *, as {place.show(new)} does. Give it in full.")
    nearest = next(above for above in new.parents if os.path.lexists(above))
    if not nearest.is_dir():
        raise VagusError(f"{place.show(nearest)} is a file, not a folder. Choose another name.")


def write(place: Place, written: str, content: str, append: bool = False, done: str = "") -> str:
    path = file_to_write(place, written)
    access.require(place, Intent.to_write(path, append))
    shown, existed = place.show(path), path.exists()
    if not done and holds_a_mask(content):
        content = _unmasked(place, path, content, append)
    changes = Changes(place.call)
    if existed and append:
        start = read_exactly(path, STYLE_SAMPLE_CHARACTERS)
        if plain(start) and content[:1] not in "\r\n" and not _ends_a_line(path):
            content = "\n" + content
        changes.append(path, with_endings_of(start, content).encode())
        return changes.apply(all_or_none(place, f"Appended to {shown}."))
    changes.write(path, (_in_style_of(path, content) if existed else content).encode())
    wrote = f"Wrote {shown}{', replacing what it held' if existed else ''}."
    wrote = changes.apply(all_or_none(place, done or wrote))
    if not done and line_count(content) > 1 and (twin := _twin_of(place, path)):
        return f"{wrote} It is an unchanged copy of {place.show(twin)}."
    return wrote


def _unmasked(place: Place, path: Path, content: str, append: bool) -> str:
    held = ""
    with suppress(NotTextError):
        held = read_exactly(path, MAX_EDITED_CHARACTERS)
    unmasking = Unmasking(place, place.show(path), held)
    content = unmasking.of_tags(content)
    if not append:
        content = unmasking.of_bare_masks(content)
        unmasking.require_none_lost(content)
    return content


def all_or_none(place: Place, done: str) -> Wording:
    return Wording(done, start=str(place.shown_from))


def _twin_of(place: Place, path: Path) -> Path | None:
    """A model that was to rework a file sometimes writes it out as it was, and does not notice."""
    with suppress(OSError), os.scandir(path.parent) as entries:
        for entry in itertools.islice(entries, NEIGHBOURS_COMPARED):
            is_other = entry.name != path.name and entry.is_file(follow_symlinks=False)
            if is_other and filecmp.cmp(entry.path, path, shallow=False):
                return None if place.is_secret(Path(entry.path)) else Path(entry.path)
    return None


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() in (b"\n", b"\r")


def _in_style_of(path: Path, content: str) -> str:
    try:
        start = read_exactly(path, STYLE_SAMPLE_CHARACTERS)
    except NotTextError:
        return content
    mark = BOM if start.startswith(BOM) and not content.startswith(BOM) else ""
    return mark + with_endings_of(start, content)


def _edit(place: Place, written: str, old: str, new: str) -> str:
    path = file_to_write(place, written)
    access.require(place, Intent.to_write(path))
    if not path.exists():
        raise place.missing(path)
    if not plain(old):
        raise VagusError("old is empty. To add text, use write_file with append.")
    text = read_exactly(path, MAX_EDITED_CHARACTERS + 1)
    if len(text) > MAX_EDITED_CHARACTERS:
        raise VagusError(f"Only files of up to {MAX_EDITED_CHARACTERS:,} characters are edited.")
    unmasking = Unmasking(place, place.show(path), text)
    sought, new = unmasking.of_tags(plain(old)), unmasking.of_tags(new)
    if BARE_MASK in sought and sought not in plain(text):
        sought, new = unmasking.of_bare_masks(sought), unmasking.of_bare_masks(new)
    replacement = with_endings_of(text, new)
    found = list(_pattern_for(sought, text).finditer(text))
    if not found:
        raise VagusError(f"{place.show(path)} does not hold that text. {_nearest(text, old)}")
    meant = in_sight(found, place, holds_a_mask(old))
    if not meant:
        raise VagusError("That text is only part of a secret. Give all of it, or its mask, as old.")
    if len(meant) > 1 and MASK.fullmatch(old.strip()) and len(sought) < SHORTEST_UNIQUE_SECRET:
        raise VagusError("That secret is a common text in the file. Give its whole line as old.")
    edges = [0, *(edge for each in meant for edge in each.span()), len(text)]
    edited = replacement.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    unmasking.require_none_lost(edited)
    changes = Changes(place.call)
    changes.write(path, edited.encode())
    done = f"Replaced {count(len(meant), 'occurrence')} in {place.show(path)}."
    done += " Its secrets are left as they were." * (len(meant) < len(found))
    return changes.apply(all_or_none(place, done))


def _pattern_for(old: str, text: str) -> re.Pattern[str]:
    """`old` with any line endings; failing that, with any spaces before them, which go unseen."""
    # Atomic, so that one CRLF is never taken for two line endings.
    line_end = f"(?>{LINE_END.pattern})"
    exact = re.compile(line_end.join(map(re.escape, old.split("\n"))))
    if exact.search(text) or not old.partition("\n")[0].strip():
        return exact
    return re.compile(f"[ \t]*{line_end}".join(map(re.escape, re.split(r"[ \t]*\n", old))))


def _nearest(text: str, old: str) -> str:
    lines = [line[:300] for line in plain(text[:200_000]).split("\n")]
    sought = plain(old).strip().split("\n")[0][:300]
    near = [line for line in lines if sought.casefold() in line.casefold()]
    near = near or difflib.get_close_matches(sought, lines, n=1)
    return f"Its nearest line is: {one_line(near[0])}" if near else "Read it, and copy old exactly."
