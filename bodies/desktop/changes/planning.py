"""Gathering a call's changes. Nothing that a person can see is touched until `apply`."""

import os
import shutil
from collections import deque
from dataclasses import replace
from pathlib import Path

from bodies.desktop import disk
from bodies.desktop.changes.diffs import keep_diff
from bodies.desktop.changes.operations import stamp_of
from bodies.desktop.changes.plan import Change, Plan, Store, Wording
from bodies.desktop.changes.running import carry_out
from vagus import CallContext
from vagus.sdk import digest, size_of

# Of a bigger file, only the part that changes is kept.
MAX_KEPT_WHOLE_BYTES = 2**20

_new_folders: deque[Path] = deque(maxlen=1_000)


class Changes:
    def __init__(self, call: CallContext) -> None:
        self._call, self._store = call, Store.of(call)
        self._folders: set[Path] = set()
        self.planned: list[Change] = []

    def write(self, path: Path, data: bytes, in_place: bool = False) -> None:
        staged = self._stage(data)
        if path.exists():
            shutil.copymode(path, staged)
            disk.copy_owner(path, staged)
            change = replace(replacement(path, staged), copies=True)
            self.planned.append(replace(change, in_place=True, ends=(0, 0)) if in_place else change)
        else:
            self._share_new_folders(path)
            self.copy(staged, path)

    def append(self, path: Path, data: bytes) -> None:
        self.planned.append(appending(path, self._stage(data)))

    def copy(self, source: Path, target: Path) -> None:
        self._make_folder(target.parent)
        change = Change("created", str(target), source=str(source), copies=True)
        self.planned.append(replace(change, is_folder=disk.is_folder(source)))

    def move(self, source: Path, target: Path) -> None:
        self._make_folder(target.parent)
        is_folder = disk.is_folder(source)
        self.planned.append(Change("moved", str(target), origin=str(source), is_folder=is_folder))

    def rotate(self, ring: list[Path]) -> None:
        self.planned.append(Change("rotated", str(ring[0]), ring=tuple(map(str, ring))))

    def delete(self, path: Path) -> None:
        self.planned.append(Change("deleted", str(path), is_folder=disk.is_folder(path)))

    def take(self, file: Path) -> Path:
        """Move a file of the body's own to where it lasts as long as the call."""
        self._store.staged.mkdir(parents=True, exist_ok=True)
        return file.replace(self._store.staged / "taken")

    @property
    def bytes_to_keep(self) -> int:
        destroying = (each for each in self.planned if each.kind in ("deleted", "replaced"))
        return sum(size_of(Path(each.path)) - sum(each.ends) for each in destroying)

    def apply(self, wording: Wording) -> str:
        return str(self.carry_out(wording))

    def carry_out(self, wording: Wording, may_discard: bool = True) -> object:
        """What is too big to keep was asked about, if the call is approved."""
        call = self._call
        keeps = not (may_discard and call.approved and self.bytes_to_keep > call.undo_room)
        changes = [self._placed(n, change, keeps) for n, change in enumerate(self.planned)]
        if keeps:
            keep_diff(changes, self._store, wording)
        return carry_out(Plan(changes, wording, keeps=keeps), call)

    def _placed(self, number: int, change: Change, keeps: bool) -> Change:
        if change.kind not in ("deleted", "replaced"):
            return change
        if keeps:
            return replace(change, origin=self._store.keeping_place(number, change.path))
        # On its own disk, and only until the other changes have been made.
        beside = disk.draft_of(Path(change.path), f"old-{digest(self._call.id, number)}")
        return replace(change, origin=str(beside))

    def _stage(self, data: bytes) -> Path:
        staged = self._store.staged / str(len(self.planned))
        try:
            staged.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(data)
        except OSError as error:
            raise self._store.give_up(self._call, error) from None
        return staged

    def _make_folder(self, folder: Path) -> None:
        if folder not in self._folders and not folder.is_dir():
            self._make_folder(folder.parent)
            self._folders.add(folder)
            _new_folders.append(folder)
            self.planned.append(Change("folder", str(folder)))

    def _share_new_folders(self, path: Path) -> None:
        """Writes that came side by side are undone in any order, and the last takes the folder."""
        for folder in reversed(path.parents):
            if folder in _new_folders and folder.is_dir() and not disk.is_empty(folder):
                self.planned.append(Change("folder", str(folder)))


def appending(path: Path, tail: Path) -> Change:
    before = path.stat()
    change = Change("appended", str(path), size=before.st_size, source=str(tail))
    return replace(change, modified_ns=before.st_mtime_ns, expects=stamp_of(change))


def replacement(path: Path, new: Path) -> Change:
    modes = disk.mode_of(path), disk.mode_of(new)
    change = Change("replaced", str(path), source=str(new), modes=modes)
    change = replace(change, expects=stamp_of(change))
    can_compare = all(
        e.is_file() and not e.is_symlink() and os.access(e, os.R_OK) for e in (path, new)
    )
    if can_compare and (size := path.stat().st_size) > MAX_KEPT_WHOLE_BYTES:
        ends = disk.shared_ends(path, new)
        # With little saved, the whole file is better: a person can take it from the undo folder.
        return replace(change, ends=ends) if sum(ends) > size // 2 else change
    return change
