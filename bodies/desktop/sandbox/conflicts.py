"""What someone else did, while a command ran, that its changes would overwrite or take back."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bodies.desktop import disk, git
from bodies.desktop.changes.plan import Change
from bodies.desktop.sandbox.comparing import CACHES
from bodies.desktop.sandbox.layer import Entry
from bodies.desktop.sandbox.runs import Run


def changed_meanwhile(changes: list[Change], ran: Run) -> list[Path]:
    changes = [change for change in changes if not change.optional]
    return sorted({*_written(changes, ran), *_removed(ran), *_swapped_folders(changes, ran)})


def _written(changes: list[Change], ran: Run) -> Iterator[Path]:
    for change in changes:
        path = Path(change.path)
        if change.kind == "mode" and _is_newer(path, ran):
            yield path
        elif change.kind in ("replaced", "appended", "deleted"):
            yield from (each for each in _newer_in(path, ran) if not _stages_the_same(each, ran))


def _stages_the_same(path: Path, ran: Run) -> bool:
    """An editor runs `git status` all the time, which writes the index afresh."""
    before = git.stamp_in_git(path, ran.sandbox.copy_of(path))
    return before is not None and before == git.stamp_in_git(path)


def _removed(ran: Run) -> Iterator[Path]:
    touched = [each for folder, layer in ran.layers.items() for each in _touched(folder, layer)]
    # A copy under a name that no real file has may also be a file that the command renamed.
    may_have_renamed = any(entry.existed and not entry.is_copy for _, entry in touched)
    for path, entry in touched:
        was_there = entry.existed or (entry.is_copy and not may_have_renamed)
        if was_there and not os.path.lexists(path) and _is_newer(path.parent, ran):
            yield path


def _touched(folder: Path, entry: Entry) -> Iterator[tuple[Path, Entry]]:
    """Without caches and Git's records, where files come and go by themselves."""
    for name, child in entry.children.items():
        if name not in (*CACHES, ".git"):
            yield folder / name, child
            if disk.is_folder(folder / name):
                yield from _touched(folder / name, child)


def _swapped_folders(changes: list[Change], ran: Run) -> Iterator[Path]:
    """A move leaves the times of a folder's files alone. It sets its ctime, but not its mtime."""
    for folder in {above for change in changes for above in Path(change.path).parents}:
        if any(map(folder.is_relative_to, ran.layers)) and _is_newer(folder, ran):
            status = folder.lstat()
            if status.st_ctime_ns != status.st_mtime_ns:
                yield folder


def _is_newer(path: Path, ran: Run) -> bool:
    with suppress(OSError):
        return path.lstat().st_ctime_ns > ran.sandbox.began_ns
    return False


def _newer_in(path: Path, ran: Run) -> Iterator[Path]:
    with suppress(OSError):
        if _is_newer(path, ran):
            yield path
        elif disk.is_folder(path):
            for inner in path.iterdir():
                yield from _newer_in(inner, ran)
