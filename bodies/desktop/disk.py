"""Copying, moving and recognising files and whole folders. Links are kept as links.

Whatever takes more than one step is built in a draft beside its target, under a hidden name that
`tag` decides, so that nothing half made has a real name and a later start can clear it away."""

import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from vagus.sdk import digest, remove

# Bigger files are recognised by size and time, so that moving a photo library need not read it.
MAX_HASHED_BYTES = 256 * 1024
PIECE_BYTES = 2**20


def real(path: Path) -> Path:
    """With links resolved. Unlike Path.resolve, it does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def is_empty(folder: Path) -> bool:
    # iterdir would list it all first.
    with os.scandir(folder) as entries:
        return next(entries, None) is None


def mode_of(path: Path) -> int:
    return stat.S_IMODE(path.lstat().st_mode)


def stamp(path: Path) -> str:
    """A fingerprint that changes when the file, or anything in the folder, does."""
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        return digest("link", str(path.readlink()))
    if stat.S_ISDIR(status.st_mode) and os.access(path, os.R_OK | os.X_OK):
        return digest({child.name: stamp(child) for child in path.iterdir()})
    is_small = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_HASHED_BYTES
    if is_small and os.access(path, os.R_OK):
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return digest(status.st_size, status.st_mtime_ns)


def draft_of(path: Path, tag: str) -> Path:
    return path.with_name(f".vagus-{tag}")


def duplicate(source: Path, target: Path, tag: str, overwrite: bool = False) -> None:
    _require_free(target, overwrite)
    draft = draft_of(target, tag)
    try:
        remove(draft)
        _copy(source, draft)
        _rename(draft, target, overwrite)
    finally:
        remove(draft)


def relocate(source: Path, target: Path, tag: str, overwrite: bool = False) -> None:
    try:
        _rename(source, target, overwrite or is_respelling(source, target))
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        try:
            _copy(source, draft_of(target, tag))
            source.replace(draft_of(source, f"{tag}-left"))
            _rename(draft_of(target, tag), target, overwrite)
        finally:
            clear_drafts(source, target, tag)


def clear_drafts(source: Path, target: Path, tag: str) -> None:
    """Leave a move between disks either made or not begun."""
    left, arriving = draft_of(source, f"{tag}-left"), draft_of(target, tag)
    if os.path.lexists(left) and os.path.lexists(arriving):
        _rename(left, source)
    remove(arriving)
    remove(left)


def is_respelling(source: Path, target: Path) -> bool:
    """Whether both name one file, on a disk that ignores letter case."""
    return (
        str(source).casefold() == str(target).casefold()
        and os.path.lexists(target)
        and os.path.samestat(source.lstat(), target.lstat())
    )


def write_durably(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path, "draft")
    _write(draft, [data])
    draft.replace(path)


def splice(
    parts: Iterable[tuple[Path, int, int]], target: Path, tag: str, like: Path | None = None
) -> None:
    """Write a file from parts of others, each given by its start and its end."""
    draft = draft_of(target, tag)
    try:
        remove(draft)
        _write(draft, (piece for part in parts for piece in pieces(*part)))
        if like:
            copy_owner(like, draft)
            shutil.copystat(like, draft)
        draft.replace(target)
    finally:
        remove(draft)


def pieces(path: Path, start: int, end: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(max(start, 0))
        while piece := file.read(max(min(PIECE_BYTES, end - file.tell()), 0)):
            yield piece


def lines_before(path: Path, end: int) -> int:
    return sum(piece.count(b"\n") for piece in pieces(path, 0, end))


def shared_ends(one: Path, other: Path) -> tuple[int, int]:
    """How many bytes they have in common at their start, and after that at their end."""
    sizes = one.stat().st_size, other.stat().st_size
    with one.open("rb") as first, other.open("rb") as second:

        def shared(most: int, from_end: bool) -> int:
            same, step = 0, PIECE_BYTES
            while step := min(step, most - same):
                for file, size in zip((first, second), sizes, strict=True):
                    file.seek(size - same - step if from_end else same)
                if first.read(step) == second.read(step):
                    same += step
                else:
                    step //= 2
            return same

        head = shared(min(sizes), from_end=False)
        return head, shared(min(sizes) - head, from_end=True)


def copy_owner(source: Path, target: Path) -> None:
    """Only root can, and only root's changes would take a file from its owner."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        status = source.lstat()
        # Some disks have no owners.
        with suppress(PermissionError):
            os.chown(target, status.st_uid, status.st_gid, follow_symlinks=False)


def _rename(source: Path, target: Path, overwrite: bool = False) -> None:
    _require_free(target, overwrite)
    source.replace(target)


def _require_free(target: Path, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, f"{target} already exists")


def _write(path: Path, data: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(data)
        file.flush()
        os.fsync(file.fileno())


def _copy(source: Path, target: Path) -> None:
    if is_folder(source):
        target.mkdir()
        for inner in source.iterdir():
            _copy(inner, target / inner.name)
    elif source.is_symlink() or source.is_file():
        shutil.copyfile(source, target, follow_symlinks=False)
        if not source.is_symlink():
            with target.open("r+b") as file:
                os.fsync(file.fileno())
    else:
        raise OSError(errno.EINVAL, f"{source} is not an ordinary file")
    copy_owner(source, target)
    shutil.copystat(source, target, follow_symlinks=False)
