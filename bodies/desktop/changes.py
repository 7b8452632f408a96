"""Every change to a file goes through here, and leaves what is needed to take it back."""

import os
import secrets
import shutil
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bodies.desktop.disk import duplicate, relocate, stamp
from bodies.desktop.place import real
from bodies.desktop.wording import cause, count, some
from vagus import CallContext, FileChange, VagusError
from vagus.sdk import ChangeKind

_REPORTED_AS: dict[str, ChangeKind] = {
    "created": "made",
    "replaced": "changed",
    "appended": "changed",
    "moved": "arrived",
    "deleted": "removed",
}
_new_folders: deque[Path] = deque(maxlen=1_000)


@dataclass(frozen=True)
class Change:
    kind: Literal["folder", "created", "replaced", "appended", "moved", "deleted"]
    path: str
    stamp: str = ""
    """Of what the change left at `path`."""
    origin: str = ""
    """Where a moved file was; or, within the undo folder, where the old contents are."""
    size: int = 0
    modified_ns: int = 0


class Changes:
    """The changes of one call. Each is noted as it is made, so half a job can be undone too."""

    def __init__(self, call: CallContext) -> None:
        self._store = _store_of(call)
        self._made: list[Change] = []
        self._reported: list[FileChange] = []
        call.undo_data, call.changes = self._made, self._reported

    def write(self, path: Path, data: bytes) -> None:
        if not path.exists():
            self._share_new_folders(path)
            self._make_folder(path.parent)
            _replace(path, data)
            self._note(Change("created", str(path), stamp(path)))
            return
        modified = path.stat().st_mtime_ns
        kept = self._keeping_place(path)
        duplicate(path, self._store / kept)
        _replace(path, data)
        self._note(Change("replaced", str(path), stamp(path), kept, modified_ns=modified))

    def append(self, path: Path, data: bytes) -> None:
        before = path.stat()
        with path.open("ab") as file:
            file.write(data)
        self._note(
            Change("appended", str(path), stamp(path), "", before.st_size, before.st_mtime_ns)
        )

    def copy(self, source: Path, target: Path) -> None:
        self._make_folder(target.parent)
        duplicate(source, target)
        self._note(Change("created", str(target), stamp(target)))

    def move(self, source: Path, target: Path) -> None:
        self._make_folder(target.parent)
        relocate(source, target)
        self._note(Change("moved", str(target), stamp(target), str(source)))

    def delete(self, path: Path) -> None:
        kept = self._keeping_place(path)
        relocate(path, self._store / kept)
        self._note(Change("deleted", str(path), origin=kept))

    def _note(self, change: Change) -> None:
        self._made.append(change)
        if change.kind == "moved":
            self._reported.append(FileChange(kind="removed", path=change.origin))
        if kind := _REPORTED_AS.get(change.kind):
            self._reported.append(FileChange(kind=kind, path=change.path))

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir()
            _new_folders.append(folder)
            self._note(Change("folder", str(folder)))

    def _share_new_folders(self, path: Path) -> None:
        """Writes that came side by side are undone in any order, and the last takes the folder."""
        for folder in reversed(path.parents):
            if folder in _new_folders and folder.is_dir() and any(folder.iterdir()):
                self._note(Change("folder", str(folder)))

    def _keeping_place(self, path: Path) -> str:
        # The file keeps its name, so that a person can find it there.
        number = str(len(self._made))
        (self._store / number).mkdir(parents=True, exist_ok=True)
        return f"{number}/{path.name}"


def undo(changes: list[Change], call: CallContext) -> str:
    store = _store_of(call)
    left: list[str] = []
    for number, change in reversed(list(enumerate(changes))):
        try:
            _take_back(change, store, aside=store / f"undone-{number}")
        except (OSError, VagusError) as error:
            why = cause(error) if isinstance(error, OSError) else str(error)
            if change.kind in ("replaced", "deleted"):
                why += f"; the old one is {store / change.origin}"
            left.append(f"{change.path} ({why})")
    total = sum(change.kind != "folder" for change in changes)
    if left:
        done = f"Undid {total - len(left):,} of {count(total, 'change')}."
        raise VagusError(f"{done} Left alone: {some(left, 50, '; ')}.")
    return f"Undid {count(total, 'change')}."


def _take_back(change: Change, store: Path, aside: Path) -> None:
    path = Path(change.path)
    if change.kind == "folder":
        if real(path) == path and path.is_dir() and not any(path.iterdir()):
            path.rmdir()
        return
    if change.kind == "deleted":
        _put_back(store / change.origin, path)
        return
    if not os.path.lexists(path):
        if change.kind == "created":
            return
        raise VagusError("moved or deleted since")
    if real(path.parent) != path.parent or stamp(path) != change.stamp:
        raise VagusError("changed since")
    match change.kind:
        case "created":
            # Set aside, not erased: a copy may by now be the only one.
            _put_back(path, aside / path.name)
        case "moved":
            _put_back(path, Path(change.origin))
        case "replaced":
            _replace(path, (store / change.origin).read_bytes())
        case "appended":
            os.truncate(path, change.size)
    if change.modified_ns:
        os.utime(path, ns=(change.modified_ns, change.modified_ns))


def _put_back(source: Path, target: Path) -> None:
    if real(target.parent) != target.parent:
        raise VagusError("its folder has become a link")
    target.parent.mkdir(parents=True, exist_ok=True)
    relocate(source, target)


def _replace(path: Path, data: bytes) -> None:
    """A crash leaves the old contents or the new, never half of either."""
    draft = path.with_name(f".vagus-{secrets.token_hex(6)}")
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
            _keep_owner(path, draft)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _keep_owner(path: Path, draft: Path) -> None:
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        os.chown(draft, path.stat().st_uid, path.stat().st_gid)


def _store_of(call: CallContext) -> Path:
    if call.undo_folder is None:
        raise VagusError("Files are changed only under a journal, which keeps their old contents.")
    return real(call.undo_folder)
