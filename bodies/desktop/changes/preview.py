"""What an undo would leave alone, found without changing anything."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from bodies.desktop.changes.inverse import inverses
from bodies.desktop.changes.operations import (
    CHANGED,
    GONE,
    MOVED_ON,
    TRADED,
    has_other_mode,
    stamp_of,
)
from bodies.desktop.changes.plan import Change, Store
from bodies.desktop.hard_links import has_other_names
from bodies.desktop.wording import some
from vagus import CallContext


@dataclass
class _Outlook:
    """The disk, as the undos so far would have left it. A stamp of None is not known."""

    undo_folder: Path = Path()
    """Of the call that is being looked at."""
    stamps: dict[str, str | None] = field(default_factory=dict)
    histories: dict[str, str] = field(default_factory=dict)
    altered_folders: set[str] = field(default_factory=set)
    shared: dict[tuple[int, int], str | None] = field(default_factory=dict)
    """The stamps of files that would be changed in place, and so under all their names."""

    def stamp(self, change: Change, path: str) -> str | None:
        if any(str(folder) in self.stamps for folder in Path(path).parents):
            return None
        if change.kind == "repository" and path in self.histories:
            return self.histories[path]
        if path in self.altered_folders:
            return None
        if path in self.stamps:
            return self.stamps[path]
        with suppress(OSError):
            if self.shared and (file := _identity(path)) in self.shared:
                return self.shared[file]
            return stamp_of(replace(change, path=path, ring=()))
        return None

    def obstacle(self, back: Change) -> str | None:
        if back.ring:
            stamps = zip(sorted(back.ring), back.expects.split(","), strict=True)
            is_as_left = all(self.stamp(back, name) in (None, stamp) for name, stamp in stamps)
            return None if is_as_left else f"{back.path} ({TRADED})"
        start = back.origin if back.kind == "moved" else back.path
        found = self.stamp(back, start) if back.expects else None
        if found not in (None, back.expects) and (found or back.kind != "deleted"):
            why = MOVED_ON if back.kind == "repository" else CHANGED if found else GONE
            return f"{start} ({why})"
        if found and start not in self.stamps and has_other_mode(back):
            return f"{start} ({CHANGED})"
        if back.kind in ("created", "moved") and self.stamp(back, back.path):
            return f"{back.path} (its name is taken)"
        return None

    def take(self, back: Change, made: Change) -> None:
        if back.kind == "repository":
            self.histories[back.path] = made.stamp
        elif back.kind == "moved":
            self._set(back.origin, "")
            self._set(back.path, made.stamp)
        elif back.ring:
            stamps = dict(zip(sorted(back.ring), made.stamp.split(","), strict=True))
            for name, to in zip(back.ring, (*back.ring[1:], back.ring[0]), strict=True):
                self._set(to, stamps[name])
        elif self._is_shared(back):
            self.shared[_identity(back.path)] = made.expects or None
            self.altered_folders.update(map(str, Path(back.path).parents))
        elif back.kind in ("folder", "emptied", "mode"):
            self.altered_folders.add(back.path)
        elif back.kind == "created" and not (made.expects or made.is_folder):
            self._set(back.path, self.stamp(back, str(self.undo_folder / back.source)))
        else:
            self._set(back.path, "" if back.kind == "deleted" else made.expects or None)

    def _is_shared(self, back: Change) -> bool:
        is_in_place = back.in_place or back.kind in ("appended", "truncated")
        return is_in_place and back.path not in self.stamps and has_other_names(Path(back.path))

    def _set(self, path: str, stamp: str | None) -> None:
        self.stamps[path] = stamp
        self.altered_folders.update(map(str, Path(path).parents))


def _identity(path: str) -> tuple[int, int]:
    with suppress(OSError):
        return (status := os.lstat(path)).st_dev, status.st_ino
    return 0, 0


def preview(made: list[Change], call: CallContext) -> str:
    outlook: _Outlook = call.foreseen.setdefault(__name__, _Outlook())
    outlook.undo_folder, obstacles = Store.of(call).root, []
    for back, change in zip(inverses(made), reversed(made), strict=True):
        if back.optional or not (obstacle := outlook.obstacle(back)):
            outlook.take(back, change)
            continue
        obstacles.append(obstacle)
        if back.kind == "repository":
            break
    return f"Would be left alone: {some(obstacles, separator='; ')}." if obstacles else ""
