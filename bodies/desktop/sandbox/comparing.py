"""The changes that make a real folder what a command left in its overlay."""

import filecmp
import os
import re
import stat
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from bodies.desktop import disk, git
from bodies.desktop.changes.operations import stamp_of
from bodies.desktop.changes.plan import Change
from bodies.desktop.changes.planning import appending, replacement
from bodies.desktop.hard_links import is_from_a_store
from bodies.desktop.sandbox.layer import Entry

CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".coverage"}
# In an ignored folder of such a name, a file that is written over is no loss.
_BUILT = re.compile(r".*cache.*|\.?(build|dist|target|obj|venv|tox|next|node_modules)", re.I)
MAX_APPENDED_BYTES = 64 * 2**20
MOVES_TRIED = 20


class Comparison:
    def __init__(self, layers: dict[Path, Entry]) -> None:
        self._opened: list[Change] = []
        self._closed: list[Change] = []
        self._deleted: dict[Path, None] = {}
        self._vacated: defaultdict[object, dict[Path, None]] = defaultdict(dict)
        """Deleted paths that nothing takes the place of, by what a move would keep of them."""
        self._new: list[tuple[Path, Entry]] = []
        self._rest: list[Change] = []
        for folder, layer in layers.items():
            self._compare_children(folder, layer, is_opaque=False)
            if not _is_shut(folder):
                self._close(folder, disk.mode_of(folder), layer.mode)
        for path, entry in self._new:
            self._add(path, entry)

    def changes(self) -> list[Change]:
        deletions = [Change("deleted", str(p), is_folder=disk.is_folder(p)) for p in self._deleted]
        # A folder can be moved aside only while it may be written.
        shut = (path for path in self._deleted if disk.is_folder(path) and _is_shut(path))
        middle = sorted([*deletions, *self._rest], key=_turn_in_git)
        closed = sorted(self._closed, key=lambda change: -change.path.count("/"))
        changes = [*self._opened, *map(_opening, shut), *middle, *closed]
        changes = list(map(_expecting, _folded(changes)))
        repositories = {git.repository_of(Path(change.path)) for change in changes}
        stamps = [
            Change("repository", str(path), folded_into=str(path))
            for path in sorted(filter(None, repositories))
        ]
        return [*stamps, *changes, *stamps]

    def _compare_children(self, folder: Path, entry: Entry, is_opaque: bool) -> None:
        if is_opaque:
            for gone in (path for path in folder.iterdir() if path.name not in entry.children):
                self._delete(gone, may_have_moved=True)
        for name, child in entry.children.items():
            self._compare(folder / name, child, is_opaque)

    def _compare(self, path: Path, entry: Entry, is_opaque: bool) -> None:
        if not os.path.lexists(path):
            self._new += [] if entry.is_deletion else [(path, entry)]
        elif entry.is_deletion:
            self._delete(path, may_have_moved=True)
        elif entry.is_folder != disk.is_folder(path):
            self._delete(path, may_have_moved=False)
            self._new.append((path, entry))
        elif entry.is_folder:
            mode = disk.mode_of(path)
            if _is_shut(path) and (entry.children or entry.is_opaque or is_opaque):
                self._opened.append(_opening(path))
                mode |= stat.S_IRWXU
            self._compare_children(path, entry, is_opaque or entry.is_opaque)
            self._close(path, mode, entry.mode)
        elif not (entry.is_same_as(path) or _is_same_to_git(path, entry)):
            self._rest.append(_as_append(path, entry) or replacement(path, entry.file))

    def _delete(self, path: Path, may_have_moved: bool) -> None:
        self._deleted[path] = None
        if may_have_moved and not git.repository_of(path) and not _is_shut(path):
            for likeness in _likenesses(path, path.lstat()):
                self._vacated[likeness][path] = None

    def _add(self, path: Path, entry: Entry) -> None:
        """An overlay shows a move as a copy and a deletion."""
        keys = [] if git.repository_of(path) else _likenesses(path, entry.status)
        alike = chain.from_iterable(islice(self._vacated[key], MOVES_TRIED) for key in keys)
        if origin := next((each for each in alike if entry.is_same_as(each)), None):
            for likeness in _likenesses(origin, origin.lstat()):
                self._vacated[likeness].pop(origin, None)
            del self._deleted[origin]
            move = Change("moved", str(path), origin=str(origin), is_folder=entry.is_folder)
            self._rest.append(move)
        elif entry.is_folder:
            mode = entry.mode | stat.S_IRWXU
            self._rest.append(Change("folder", str(path), modes=(mode, mode)))
            for name, child in entry.children.items():
                if not child.is_deletion:
                    self._add(path / name, child)
            self._close(path, mode, entry.mode)
        else:
            self._rest.append(Change("created", str(path), source=str(entry.file)))

    def _close(self, folder: Path, mode: int, wanted: int) -> None:
        if mode != wanted:
            self._closed.append(Change("mode", str(folder), modes=(mode, wanted)))


def _folded(changes: list[Change]) -> Iterator[Change]:
    """An ignored file may be as dear as any, such as `.env`, so its loss is always listed."""
    paths = [Path(change.path) for change in changes]
    ignored = git.ignored_as(
        path
        for path, change in zip(paths, changes, strict=True)
        if change.kind in ("created", "folder", "replaced", "appended")
        and not (_cache_of(path) or git.repository_of(path))
    )
    for path, change in zip(paths, changes, strict=True):
        if change.kind == "moved":
            yield change
        elif repository := git.repository_of(path):
            yield (
                change if is_to_a_setting(change) else replace(change, folded_into=str(repository))
            )
        elif cache := _cache_of(path):
            yield replace(change, folded_into=str(cache), optional=True, expects="", ends=(0, 0))
        elif path in ignored and (
            change.kind in ("created", "folder") or _BUILT.fullmatch(ignored[path].name)
        ):
            yield replace(change, folded_into=str(ignored[path]))
        else:
            yield change


def is_to_a_setting(change: Change) -> bool:
    if change.kind not in ("created", "replaced", "deleted"):
        return False
    return git.is_setting(Path(change.path), Path(change.source) if change.source else None)


def _expecting(change: Change) -> Change:
    """For a recovery, by when someone may have changed what is to go."""
    is_deletion = change.kind == "deleted" and not change.optional
    if is_deletion and not (change.is_folder and _is_shut(Path(change.path))):
        return replace(change, expects=stamp_of(change))
    return change


def _cache_of(path: Path) -> Path | None:
    return next((each for each in reversed((path, *path.parents)) if each.name in CACHES), None)


def _is_same_to_git(path: Path, entry: Entry) -> bool:
    """Git writes its settings and its index afresh even when nothing in them changes."""
    if not (git.repository_of(path) and _are_plain_files(path, entry)):
        return False
    if staged := git.stamp_in_git(path):
        return staged == git.stamp_in_git(path, entry.file)
    return filecmp.cmp(path, entry.file, shallow=False)


def _are_plain_files(path: Path, entry: Entry) -> bool:
    mode = path.lstat().st_mode
    return stat.S_ISREG(mode) and mode == entry.status.st_mode and os.access(path, os.R_OK)


def _as_append(path: Path, entry: Entry) -> Change | None:
    """Made in place, so that a program which has the file open goes on writing to it."""
    size, end = path.lstat().st_size, entry.status.st_size
    if not (0 < size < end <= size + MAX_APPENDED_BYTES and _are_plain_files(path, entry)):
        return None
    if git.repository_of(path) or _cache_of(path) or not os.access(path, os.W_OK):
        return None
    if is_from_a_store(path) or disk.shared_ends(path, entry.file)[0] < size:
        return None
    with tempfile.NamedTemporaryFile(dir=entry.file.parent, delete=False) as tail:
        tail.writelines(disk.pieces(entry.file, size, end))
    return replace(appending(path, Path(tail.name)), sets_ns=entry.status.st_mtime_ns)


def _turn_in_git(change: Change) -> int:
    """At no moment does a repository name an object that it lacks, and its index can be read."""
    path = Path(change.path)
    if (repository := git.repository_of(path)) is None:
        return 1
    if path.is_relative_to(repository / "objects") and (repository / "objects").is_dir():
        return 3 if change.kind == "deleted" else 0
    return 2 if path.name == "index" else 1


def _likenesses(path: Path, status: os.stat_result) -> list[object]:
    """A file of the same name is the likeliest to be it."""
    likeness = (status.st_size if stat.S_ISREG(status.st_mode) else -1, status.st_mtime_ns)
    return [(path.name, likeness), likeness]


def _is_shut(path: Path) -> bool:
    return disk.is_folder(path) and disk.mode_of(path) & stat.S_IRWXU != stat.S_IRWXU


def _opening(folder: Path) -> Change:
    mode = disk.mode_of(folder)
    return Change("mode", str(folder), modes=(mode, mode | stat.S_IRWXU))
