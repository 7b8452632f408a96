"""What Git makes of a path: a setting that it obeys, a record of its own, or one to ignore."""

import hashlib
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from bodies.desktop import disk
from vagus.sdk import digest

GIT_SECONDS = 60

# Each names a program to run, or another place to take such names from.
_SETTINGS = {"config", "config.worktree", "commondir", "gitdir", "attributes", "alternates"}
_SETTINGS |= {"hooks", "git-rebase-todo"}
_FRESH_CONFIG = re.compile(
    r"\[core\](\s+(repositoryformatversion|filemode|bare|logallrefupdates) = \w+)+\s*"
)


def repository_of(path: Path) -> Path | None:
    """The `.git` that the path is, or is in."""
    for at, part in enumerate(path.parts):
        if part.lower().rstrip(". ") == ".git":
            return Path(*path.parts[: at + 1])
    return None


def is_setting(path: Path, new: Path | None) -> bool:
    """Whether putting `new` there, or nothing, could change what Git runs. What `git init` writes
    could not."""
    if (repository := repository_of(path)) is None:
        return False
    parts = [part.lower() for part in path.relative_to(repository).parts]
    if not parts or (new and new.is_symlink()):
        return True
    if parts[0] in ("refs", "logs") or _SETTINGS.isdisjoint(parts) or path.suffix == ".sample":
        return False
    if parts == ["config"] and new and not os.path.lexists(path):
        with suppress(OSError):
            return not _FRESH_CONFIG.fullmatch(
                b"".join(disk.pieces(new, 0, 4_096)).decode("latin-1")
            )
    return True


def stamp_in_git(path: Path, file: Path | None = None) -> str | None:
    """For an index, of what is staged: even `git status` writes it afresh. `file` is read in its
    place."""
    file = file or path
    if path.name != "index" or not repository_of(path) or not file.is_file():
        return None
    staged = _git(path.parent, path.parent, "ls-files", "--stage", "-t", GIT_INDEX_FILE=str(file))
    return None if staged is None else hashlib.sha256(staged).hexdigest()[:16]


def history_stamp(repository: Path) -> str:
    """It changes with anything that could come to need one of the repository's objects."""
    found = {}
    for folder, folders, names in os.walk(repository):
        parts = Path(folder).relative_to(repository).parts
        is_history = "refs" in parts or "logs" in parts
        if not is_history:
            folders[:] = [name for name in folders if name not in ("objects", "lfs", "hooks")]
        for path in (Path(folder, name) for name in names if not name.endswith(".lock")):
            if is_history or path.name in ("HEAD", "packed-refs", "index"):
                found[str(path)] = stamp_in_git(path) or disk.stamp(path)
    return digest(found)


def ignored_as(paths: Iterable[Path]) -> dict[Path, Path]:
    """Those that Git ignores, each with the outermost ignored path that it is or is in."""

    @cache
    def top_of(folder: Path) -> Path | None:
        if os.path.lexists(folder / ".git"):
            return folder
        return None if folder.parent == folder else top_of(folder.parent)

    by_top: defaultdict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        if top := top_of(path.parent):
            by_top[top].append(path)
    found = {}
    for top, theirs in by_top.items():
        # A folder that is yet to be made is known as one only by its slash.
        names = {path: _names(path, top) for path in theirs}
        asked = b"".join(name + b"\0" for name in {n for each in names.values() for n in each})
        answer = _git(top / ".git", top, "check-ignore", "-z", "--stdin", data=asked)
        ignored = set((answer or b"").split(b"\0"))
        for path, its in names.items():
            if its[-1] in ignored:
                found[path] = top / os.fsdecode(next(name for name in its if name in ignored))
    return found


def _names(path: Path, top: Path) -> list[bytes]:
    parts = os.fsencode(path.relative_to(top)).split(b"/")
    folders = [b"/".join([b".", *parts[:depth], b""]) for depth in range(1, len(parts))]
    return [*folders, b"/".join([b".", *parts])]


def _git(records: Path, tree: Path, *words: str, data: bytes = b"", **more: str) -> bytes | None:
    """None if it fails. The only setting that would have these commands run a program is off."""
    command = ["git", f"--git-dir={records}", f"--work-tree={tree}", "-c", "core.fsmonitor=false"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            [*command, *words],
            input=data,
            cwd=tree,
            env=variables | more | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""},
            capture_output=True,
            timeout=GIT_SECONDS,
            check=True,
        ).stdout
    return None
