"""The other names of a file. A disk only counts them, so they have to be looked for."""

import os
import stat
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bodies.desktop.disk import real
from bodies.desktop.place import Place

LOOK_SECONDS = 5.0

# pnpm, uv and conda link these files to one store, which all of a user's projects share.
_PACKAGES = {"node_modules", "site-packages", "dist-packages"}


@dataclass
class OtherNames:
    unfound: int
    """So many are not in the folders that the call may change."""
    found: list[Path] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.unfound or self.found)


def has_other_names(file: Path) -> bool:
    with suppress(OSError):
        return stat.S_ISREG((status := file.lstat()).st_mode) and status.st_nlink > 1
    return False


def is_from_a_store(file: Path) -> bool:
    """Such a file is parted from its other names, as a change would reach every project."""
    if not has_other_names(file):
        return False
    is_condas = any((above / "conda-meta").exists() for above in file.parents)
    return is_condas or not _PACKAGES.isdisjoint(file.parts)


def other_names(place: Place, files: Iterable[Path]) -> dict[Path, OtherNames]:
    """Of those that have any, and are to keep them. A name that is kept for an undo is none."""
    linked = {f: f.lstat() for f in files if has_other_names(f) and not is_from_a_store(f)}
    if not linked:
        return {}
    names = {file: OtherNames(status.st_nlink - 1) for file, status in linked.items()}
    by_inode: dict[int, list[Path]] = {}
    for file, status in linked.items():
        by_inode.setdefault(status.st_ino, []).append(file)
    kept = [real(place.call.undo_folder).parent] if place.call.undo_folder else []
    near = [file.parent for file in linked if place.is_free(file)]
    for entry in _files_in([*near, *place.free_folders, *kept]):
        for file in by_inode.get(entry.inode(), ()):
            path = Path(entry.path)
            is_kept = any(map(path.is_relative_to, kept))
            if path != file and _is_same(path, file) and (is_kept or not place.is_closed(path)):
                names[file].unfound -= 1
                names[file].found += [] if is_kept else [path]
            if not any(each.unfound for each in names.values()):
                return {file: each for file, each in names.items() if each}
    return {file: each for file, each in names.items() if each}


def _is_same(path: Path, file: Path) -> bool:
    with suppress(OSError):
        return path.samefile(file)
    return False


def _files_in(folders: list[Path]) -> Iterator[os.DirEntry[str]]:
    """Nearest first, and for a limited time."""
    deadline, pending, seen = time.monotonic() + LOOK_SECONDS, deque(map(str, folders)), set()
    while pending and time.monotonic() < deadline:
        if (folder := pending.popleft()) in seen:
            continue
        seen.add(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    yield entry
