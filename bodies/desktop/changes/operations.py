"""Making one change. After a kill at any point in it, it can be made again to the same end."""

import os
from dataclasses import dataclass
from operator import eq
from pathlib import Path
from typing import assert_never

from bodies.desktop import disk
from bodies.desktop.changes import in_place, rings
from bodies.desktop.changes.plan import Change, Store
from bodies.desktop.git import history_stamp, stamp_in_git
from bodies.desktop.wording import cause
from vagus import VagusError
from vagus.sdk import digest

CHANGED = "changed since"
GONE = "moved or deleted since"
TRADED = "it, or a file that it traded names with, has changed since"
MOVED_ON = "the repository has moved on since, so all of this command's changes stay"


def stamp_of(change: Change) -> str:
    """Empty if nothing is at its path."""
    path = Path(change.path)
    if change.kind == "repository":
        return history_stamp(path)
    if change.ring:
        return ",".join(stamp_of(Change("moved", name)) for name in sorted(change.ring))
    return _stamp(path) if os.path.lexists(path) else ""


def has_other_mode(change: Change) -> bool:
    """A file that a person has made private since must not get its old mode back."""
    is_known = change.kind == "replaced" and any(change.modes) and not change.optional
    return is_known and disk.mode_of(Path(change.path)) != change.modes[0]


@dataclass
class Operation:
    change: Change
    store: Store
    number: int
    resumed: bool
    """It may have been made, wholly or in part, by a process that was killed."""

    def __post_init__(self) -> None:
        self._path = Path(self.change.path)
        self._origin = self.store.root / self.change.origin
        self._source = self.store.root / self.change.source
        self._tag = digest(self.store.own.name, self.number)[:12]

    def perform(self) -> str | None:
        """The stamp of what it has left, or None if there was nothing to do."""
        change, path = self.change, self._path
        folders = {path.parent, self._origin.parent if change.kind == "moved" else path.parent}
        folders.update(Path(name).parent for name in change.ring)
        if any(disk.real(folder) != folder for folder in folders):
            raise VagusError("its folder has become a link")
        match change.kind:
            case "created":
                if not self._has_come(self._source):
                    self._bring()
            case "replaced" if change.in_place:
                self._overwrite()
            case "replaced":
                if not (self._has_come(self._source) and os.path.lexists(self._origin)):
                    self._require_expected(path)
                    self._keep()
                    self._bring(overwrite=True)
            case "deleted":
                return self._delete()
            case "moved":
                if not self._has_come(self._origin):
                    self._require_expected(self._origin)
                    self._carry(self._origin, path)
            case "rotated":
                self._rotate()
            case "appended":
                self._append()
            case "truncated":
                self._truncate()
            case "folder":
                path.mkdir(exist_ok=True)
                return self._set_mode() if change.modes[1] else ""
            case "emptied":
                return self._remove_if_empty()
            case "mode":
                return self._set_mode()
            case "repository":
                found = history_stamp(path)
                if change.expects and change.expects != found:
                    raise VagusError(MOVED_ON)
                return found
            case _:
                assert_never(change.kind)
        if change.sets_ns:
            os.utime(path, ns=(change.sets_ns, change.sets_ns))
        return stamp_of(change)

    def _has_come(self, source: Path) -> bool:
        if not self.resumed:
            return False
        disk.clear_drafts(source, self._path, self._tag)
        if not os.path.lexists(self._path):
            return False
        if self.change.rebuilds:
            return self._is_rebuilt()
        if self.change.copies:
            return os.path.lexists(source) and disk.stamp(source) == disk.stamp(self._path)
        return not os.path.lexists(source)

    def _is_rebuilt(self) -> bool:
        (head, tail), middle, whole = self.change.ends, self._source.stat(), self._path.stat()
        is_alike = (middle.st_mode, middle.st_mtime_ns) == (whole.st_mode, whole.st_mtime_ns)
        if not is_alike or whole.st_size != head + middle.st_size + tail:
            return False
        ours = disk.pieces(self._source, 0, middle.st_size)
        return all(map(eq, ours, disk.pieces(self._path, head, whole.st_size - tail)))

    def _require_expected(self, path: Path) -> None:
        if not os.path.lexists(path):
            raise VagusError(GONE)
        is_other = self.change.expects and self.change.expects != _stamp(path)
        if is_other or has_other_mode(self.change):
            raise VagusError(CHANGED)

    def _carry(self, source: Path, target: Path, overwrite: bool = False) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        disk.relocate(source, target, self._tag, overwrite)

    def _bring(self, overwrite: bool = False) -> None:
        if self.change.rebuilds:
            (head, tail), path, middle = self.change.ends, self._path, self._source
            size = path.stat().st_size
            parts = [(path, 0, head), (middle, 0, middle.stat().st_size), (path, size - tail, size)]
            disk.splice(parts, path, self._tag, like=middle)
        elif self.change.copies:
            disk.duplicate(self._source, self._path, self._tag, overwrite)
        else:
            self._carry(self._source, self._path, overwrite)

    def _keep(self) -> None:
        self._origin.parent.mkdir(parents=True, exist_ok=True)
        self._origin.unlink(missing_ok=True)
        head, tail = self.change.ends
        if head or tail:
            middle = (self._path, head, self._path.stat().st_size - tail)
            disk.splice([middle], self._origin, self._tag, like=self._path)
            return
        try:
            os.link(self._path, self._origin, follow_symlinks=False)
        except (OSError, NotImplementedError):
            disk.duplicate(self._path, self._origin, self._tag)

    def _overwrite(self) -> None:
        """The old contents are whole in the undo folder before the first byte is written."""
        path, old, new = self._path, self._origin, self._source
        if not (self.resumed and old.exists()):
            self._require_expected(path)
            old.parent.mkdir(parents=True, exist_ok=True)
            disk.duplicate(path, old, self._tag, overwrite=True)
        elif not new.exists():
            return
        elif path.is_symlink() or not in_place.is_part_way(path, old, new):
            raise VagusError(f"{CHANGED}; what it held before is in {old}")
        try:
            in_place.overwrite(path, new)
        except OSError as error:
            if disk.shared_ends(path, old)[0] == path.stat().st_size == old.stat().st_size:
                raise
            try:
                in_place.overwrite(path, old)
            except OSError:
                raise VagusError(f"{cause(error)}; it is half written, and was {old}") from None
            raise
        if not self.change.copies:
            new.unlink()

    def _rotate(self) -> None:
        ring = [Path(name) for name in self.change.ring]
        aside, begun = disk.draft_of(ring[-1], self._tag), self.store.own / f"begun-{self.number}"
        if not (self.resumed and (os.path.lexists(aside) or begun.exists())):
            if not all(map(os.path.lexists, ring)):
                raise VagusError(GONE)
            if self.change.expects not in ("", stamp_of(self.change)):
                raise VagusError(TRADED)
        rings.turn(ring, aside, begun)

    def _delete(self) -> str | None:
        if self.resumed:
            disk.clear_drafts(self._path, self._origin, self._tag)
            if os.path.lexists(self._origin):
                return ""
        if not os.path.lexists(self._path):
            return None
        self._require_expected(self._path)
        self._carry(self._path, self._origin)
        return ""

    def _append(self) -> None:
        """In place, as another program may have the file open, and a copy may not fit."""
        data, size = self._source.read_bytes(), self.change.size
        if not self.resumed:
            self._require_expected(self._path)
        with self._path.open("r+b", buffering=0) as file:
            before = os.fstat(file.fileno())
            file.seek(size)
            there = file.read(len(data))
            if before.st_size < size or (there and not (self.resumed and data.startswith(there))):
                raise VagusError(CHANGED)
            try:
                rest = memoryview(data)[len(there) :]
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                os.utime(self._path, ns=(before.st_atime_ns, before.st_mtime_ns))
                raise

    def _truncate(self) -> None:
        size = self.change.size
        if not (self.resumed and self._origin.exists() and self._path.stat().st_size == size):
            self._require_expected(self._path)
            self._origin.parent.mkdir(parents=True, exist_ok=True)
            disk.splice([(self._path, size, self._path.stat().st_size)], self._origin, self._tag)
            os.truncate(self._path, size)

    def _remove_if_empty(self) -> str | None:
        if self.resumed and not os.path.lexists(self._path):
            return ""
        if not disk.is_folder(self._path) or not disk.is_empty(self._path):
            return None
        self._path.rmdir()
        return ""

    def _set_mode(self) -> str:
        before, after = self.change.modes
        if not disk.is_folder(self._path):
            raise VagusError(GONE)
        if self.change.kind == "mode" and disk.mode_of(self._path) not in (before, after):
            raise VagusError(CHANGED)
        self._path.chmod(after)
        return ""


def _stamp(path: Path) -> str:
    return stamp_in_git(path) or disk.stamp(path)
