"""What a folder holds, as list_files shows it."""

import os
import stat
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from operator import itemgetter
from pathlib import Path
from typing import TypedDict

from bodies.desktop.matching import SCAN_SECONDS, Scan, expand, filter_for
from bodies.desktop.paging import Room
from bodies.desktop.place import Entry, Place, leads_to_a_folder
from bodies.desktop.wording import count, some
from vagus import VagusError

MOST_FOR_A_MODEL, MOST_FOR_A_PROGRAM = 1_000, 10_000
MOST_FOR_A_SCRIPT = 100_000
KINDS_SHOWN = 8


class Listed(TypedDict):
    path: str
    name: str
    is_folder: bool
    size: int
    modified: str


def can_list(path: Path) -> bool:
    return os.access(path, os.R_OK | os.X_OK) and path.is_dir()


def most_listed(place: Place) -> int:
    if place.call.scripted:
        return MOST_FOR_A_SCRIPT
    return MOST_FOR_A_PROGRAM if place.call.room is None else MOST_FOR_A_MODEL


def entries(place: Place, path: str, pattern: str) -> list[Listed]:
    """For a script: all of them, or an error."""
    scan = Scan(place)
    _, found, _ = _found(place, scan, path, pattern, MOST_FOR_A_SCRIPT)
    if scan.cut_short or len(found) > MOST_FOR_A_SCRIPT:
        raise VagusError(
            f"A listing holds up to {MOST_FOR_A_SCRIPT:,} names, found within {SCAN_SECONDS:g} s. "
            "Start from a deeper folder, or narrow the pattern."
        )
    scan.require_none_denied()
    listed = (_listed(place, each) for each in found)
    return sorted(filter(None, listed), key=itemgetter("path"))


def _listed(place: Place, each: Entry | Path) -> Listed | None:
    """None if it has gone meanwhile."""
    try:
        status = _status(place, path := Path(each))
    except FileNotFoundError:
        return None
    is_folder = _is_a_folder(place, each)
    return Listed(
        path=place.show(path),
        name=path.name,
        is_folder=is_folder,
        size=0 if is_folder else status.st_size,
        modified=_changed(status).isoformat(timespec="seconds"),
    )


def _found(
    place: Place, scan: Scan, path: str, pattern: str, most: int
) -> tuple[Path, Sequence[Entry | Path], str]:
    """Where it looked, what is there, and the pattern if that counted."""
    root = place.target(place.locate(path := path.strip() or "."))
    if not root.is_dir():
        return root, expand(place, [path], most + 1), ""
    if not can_list(root):
        raise VagusError(f"{place.show(root)} cannot be listed: permission denied.")
    if pattern.strip() in ("", "*"):
        return root, scan.children(root), ""
    return root, [*scan.below(root, filter_for(pattern, root))], pattern


def listing(place: Place, path: str, pattern: str = "", most: int | None = None) -> str:
    """All are counted, but only the `most` that are shown cost a look at the disk."""
    scan, most = Scan(place), most or most_listed(place)
    root, found, pattern = _found(place, scan, path, pattern, most)
    folders: list[Entry | Path] = []
    files: list[Entry | Path] = []
    for each in found:
        (folders if _is_a_folder(place, each) else files).append(each)
    summary = "Over " if len(found) > most and not root.is_dir() else ""
    summary += count(len(files), "file") + ("" if pattern else _kinds(files))
    summary += f" and {count(len(folders), 'folder')}" if folders else ""
    summary += f" matching {pattern}" if pattern else ""
    summary += f" in {root}{scan.if_cut_short()}"
    if not found:
        return f"{summary}." + (f"\nThe folder holds: {place.contents(root)}." if pattern else "")
    lines = [f"{place.show(Path(each))}/" for each in folders[:most]]
    lines += [_described(place, Path(each)) for each in files[: most - len(lines)]]
    room = Room.of(place.call)
    left = room.size - room.taken_by(summary + _left_out(most)) - 10
    lines = lines[: bisect_right(list(accumulate(room.taken_by(f"{n}\n") for n in lines)), left)]
    rest = [_left_out(len(lines))] if len(lines) < len(found) else []
    return "\n".join([f"{summary}:", *sorted(lines), *rest])


def _left_out(shown: int) -> str:
    return f"[Only {shown:,} are shown. Narrow it with a pattern, or save all with save_list.]"


def _is_a_folder(place: Place, each: Entry | Path) -> bool:
    is_one = os.path.isdir(each) if isinstance(each, Path) else leads_to_a_folder(each)  # noqa: PTH112
    return is_one and (not each.is_symlink() or place.may_follow(Path(each)))


def _kinds(files: Sequence[Entry | Path]) -> str:
    """Models count a long list badly."""
    endings = (file.name.rpartition(".") for file in files)
    kinds = Counter(ending.lower() for stem, _, ending in endings if stem and ending)
    counted = [f"{number:,} .{kind}" for kind, number in kinds.most_common()]
    return f" ({some(counted, KINDS_SHOWN)})" if kinds else ""


def _described(place: Place, file: Path) -> str:
    try:
        status = _status(place, file)
    except OSError:
        return place.show(file)
    return f"{place.show(file)} ({count(status.st_size, 'byte')}, {_changed(status):%Y-%m-%d})"


def _status(place: Place, file: Path) -> os.stat_result:
    status = file.lstat()
    is_followed = stat.S_ISLNK(status.st_mode) and file.exists() and place.may_follow(file)
    return file.stat() if is_followed else status


def _changed(status: os.stat_result) -> datetime:
    return datetime.fromtimestamp(max(status.st_mtime, 86_400))
