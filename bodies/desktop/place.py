"""Where a call's paths lead, and which of them it may reach or change."""

import os
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from bodies.desktop.disk import real
from bodies.desktop.git import repository_of
from bodies.desktop.wording import some
from vagus import CallContext, NeedsApproval, VagusError
from vagus.sdk import Settings, size_of

WORKSPACE = "$VAGUS_WORKSPACE"
NAMES_SHOWN = 30

# A process's entries there show its environment, and so its keys.
_PROCESS_FILES = re.compile(r"/proc/\d+(/|$)")


class Place:
    def __init__(self, settings: Settings, call: CallContext) -> None:
        self.call = call
        self.workspace = real(settings.workspace)
        self._home = real(settings.home)
        self._home_stat = self._home.stat()
        self._closed: dict[Path, bool] = {}

    @cached_property
    def folder(self) -> Path:
        """Where relative paths start."""
        if self.call.folder is None:
            self.workspace.mkdir(parents=True, exist_ok=True)
            return self.workspace
        if not (self.call.folder.is_absolute() and self.call.folder.is_dir()):
            raise VagusError(
                f"The order's folder, {self.call.folder}, is not on this computer. "
                f"Give a full path; the workspace is {self.workspace}."
            )
        return real(self.call.folder)

    def start_of(self, text: str) -> tuple[Path, Path]:
        """A written path as the folder that it starts from, and the rest."""
        if not text.strip() or "\0" in text:
            raise VagusError('A path is empty or holds a NUL. Name a file, or "." for this folder.')
        path = Path(os.path.expanduser(text))  # noqa: PTH111 - Path's raises on "~$draft.docx"
        if path.parts[:1] == (WORKSPACE,):
            return self.workspace, path.relative_to(WORKSPACE)
        if path.is_absolute():
            return Path(path.anchor), path.relative_to(path.anchor)
        return self.folder, path

    def locate(self, text: str) -> Path:
        return Path(*self.start_of(text))

    def target(self, path: Path) -> Path:
        """What the path leads to, through every link."""
        return self._open(real(path))

    def entry(self, path: Path) -> Path:
        """The name itself, which may be a link, as something to move or delete."""
        return self._open(real(path) if path.name == ".." else real(path.parent) / path.name)

    def is_closed(self, path: Path) -> bool:
        """Whether a path with no links above it is in Vagus's home, however it is spelled."""
        if path not in self._closed:
            self._closed[path] = (
                _is_same(path, self._home_stat)
                or bool(_PROCESS_FILES.match(str(path)))
                or (path.parent != path and self.is_closed(path.parent))
            )
        return self._closed[path]

    def require_no_home_inside(self, path: Path) -> None:
        if path.is_dir() and any(_is_same(above, path.lstat()) for above in self._home.parents):
            raise VagusError(
                f"{self.show(path)} holds Vagus's own home, which is closed to file tools. "
                "Name the other things in it instead."
            )

    def approval_for(
        self, changed: Iterable[Path], destroyed: Collection[Path] = (), verb: str = "overwrites"
    ) -> NeedsApproval | None:
        """`destroyed` are those whose contents are lost, and kept whole for an undo."""
        if self.call.approved:
            return None
        return self.needs(changed, destroyed, verb, sum(map(size_of, destroyed)))

    def needs(
        self, changed: Iterable[Path], destroyed: Collection[Path], verb: str, bytes_to_keep: int
    ) -> NeedsApproval | None:
        asks = [
            self._to_destroy(destroyed, verb),
            self._to_reach(changed),
            self._to_lose(destroyed, bytes_to_keep),
        ]
        if not (needs := list(filter(None, asks))):
            return None
        like = ", and ".join(need.like or "" for need in needs)
        return NeedsApproval(" ".join(need.reason for need in needs), like=like)

    def _to_destroy(self, paths: Iterable[Path], verb: str) -> NeedsApproval | None:
        if self.call.own_files is None:
            return None
        own = set(map(Path, self.call.own_files))
        others = [path for path in paths if os.path.lexists(path) and not _is_own(path, own)]
        if not others:
            return None
        names = some([self.show(path) + "/" * path.is_dir() for path in others], NAMES_SHOWN)
        folders = sorted({str(path.parent) for path in others})
        return NeedsApproval(
            f"A small model {verb} what it did not make: {names}.",
            like=f"a small model {verb} in {' and '.join(folders)}",
        )

    def _to_lose(self, paths: Iterable[Path], size: int) -> NeedsApproval | None:
        if size <= self.call.undo_room:
            return None
        names = some([str(path) for path in paths], 5) or "files that Git keeps or ignores"
        return NeedsApproval(
            f"This cannot be undone: it would take {size / 1e6:,.0f} MB to keep {names}, and there "
            f"is room for {self.call.undo_room / 1e6:,.0f} MB (VAGUS_MAX_UNDO_BYTES).",
            like=f"losing {names} for good",
        )

    def _to_reach(self, changed: Iterable[Path]) -> NeedsApproval | None:
        guarded = [path for path in changed if not self._is_free(path)]
        if not guarded:
            return None
        why = (
            "among Git's own files" if all(map(repository_of, guarded)) else "outside the workspace"
        )
        folders = sorted({str(path.parent) for path in guarded})
        return NeedsApproval(
            f"It changes {some([str(path) for path in guarded], 5)}, {why}.",
            like=f"changes in {' and '.join(folders)}",
        )

    def require_permission(
        self, changed: Iterable[Path], destroyed: Collection[Path] = (), verb: str = "overwrites"
    ) -> None:
        """Asked again just before acting, as links and files may have changed since the check."""
        if need := self.approval_for(changed, destroyed, verb):
            raise VagusError(f"{need.reason} That needs approval, so nothing was done.")

    def show(self, path: Path) -> str:
        start = self.shown_from
        return path.relative_to(start).as_posix() if path.is_relative_to(start) else str(path)

    def contents(self, folder: Path, limit: int = 20) -> str:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        names = [path.name + "/" * path.is_dir() for path in paths if not self.is_closed(path)]
        return some(names, limit) or "nothing"

    def missing(self, path: Path) -> VagusError:
        folder = next(above for above in self.target(path).parents if above.is_dir())
        return VagusError(
            f"No such file: {self.show(path)}. "
            f"The folder {self.show(folder)} holds: {self.contents(folder)}."
        )

    @cached_property
    def shown_from(self) -> Path:
        return real(self.call.folder or self.workspace)

    @cached_property
    def free_folders(self) -> list[Path]:
        folder, user = self.call.folder, real(Path.home())
        if folder is None or not folder.is_absolute() or not folder.is_dir():
            return [self.workspace]
        too_wide = any(_is_same(above, folder.stat()) for above in (user, *user.parents))
        return [self.workspace] if too_wide else [self.workspace, real(folder)]

    def _is_free(self, path: Path) -> bool:
        inside = any(path.parent.is_relative_to(free) for free in self.free_folders)
        return inside and not repository_of(path)

    def _open(self, path: Path) -> Path:
        if self.is_closed(path):
            raise VagusError(
                f"{self.show(path)} is closed to file tools, as Vagus's home and keys are there."
            )
        return path


def _is_own(path: Path, own: set[Path]) -> bool:
    """A folder is, if it holds files and all of them are."""
    if path.is_symlink() or not path.is_dir():
        return path in own
    inside = list(path.iterdir())
    return bool(inside) and all(_is_own(each, own) for each in inside)


def _is_same(path: Path, other: os.stat_result) -> bool:
    try:
        return os.path.samestat(path.lstat(), other)
    except OSError:
        return False
