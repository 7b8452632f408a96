"""What write_file and edit_file share: finding the file, reading it, and saving it as it was."""

import os
from pathlib import Path

from bodies.desktop.changes.in_place import would_lose_something
from bodies.desktop.changes.plan import Wording
from bodies.desktop.changes.planning import Changes
from bodies.desktop.hard_links import is_from_a_store, other_names
from bodies.desktop.names import writing
from bodies.desktop.place import Place
from bodies.desktop.wording import some
from vagus import VagusError
from vagus.sdk import Decoded, decode

MAX_EDITED_BYTES = 64 * 2**20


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


def all_or_none(place: Place, done: str) -> Wording:
    return Wording(done, start=str(place.shown_from))


def read_whole(place: Place, file: Path) -> bytes:
    if file.stat().st_size > MAX_EDITED_BYTES:
        raise VagusError(
            f"{place.show(file)} is over {MAX_EDITED_BYTES >> 20} MiB, the most that is edited."
        )
    return file.read_bytes()


def read_start(place: Place, file: Path, limit: int = MAX_EDITED_BYTES) -> Decoded:
    if not file.exists():
        return Decoded("")
    with file.open("rb") as opened:
        data = opened.read(limit)
    if not data.strip(b"\0"):
        return Decoded("")
    return decode(data, place.show(file), partial=len(data) == limit)


def save(place: Place, file: Path, data: bytes, done: str, shown: str = "") -> str:
    """`shown` follows what is said of the file's other names."""
    names = other_names(place, [file]).get(file)
    is_parted = is_from_a_store(file)
    if is_parted:
        done += " It is this project's own copy now; the package store is as it was."
    elif names:
        found = [place.show(name) for name in names.found]
        if names.unfound:
            found.append("a file elsewhere")
        done += f" It is the same file as {some(found, 5)}."
    in_place = file.exists() and not is_parted and bool(names or would_lose_something(file))
    changes = Changes(place.call)
    changes.write(file, data, in_place)
    place.call.untouched = False
    with writing(file):
        return changes.apply(all_or_none(place, done + shown))
