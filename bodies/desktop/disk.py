"""Copying, moving and recognising files and whole folders. Links are kept as links."""

import errno
import hashlib
import os
import shutil
import stat
from pathlib import Path

from vagus.sdk import digest

# Bigger files are recognised by size and time, so that moving a photo library need not read it.
MAX_HASHED_BYTES = 256 * 1024


def stamp(path: Path) -> str:
    """A fingerprint that changes when the file, or anything in the folder, does."""
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        return digest("link", str(path.readlink()))
    if not os.access(path, os.R_OK):
        return digest(status.st_size, status.st_mtime_ns)
    if stat.S_ISDIR(status.st_mode):
        return digest({child.name: stamp(child) for child in path.iterdir()})
    if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_HASHED_BYTES:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return digest(status.st_size, status.st_mtime_ns)


def duplicate(source: Path, target: Path) -> None:
    """Copy all or nothing, and never over something else."""
    _require_free(target)
    try:
        if _is_folder(source):
            shutil.copytree(source, target, symlinks=True, copy_function=_copy_file)
        else:
            _copy_file(str(source), str(target))
    except OSError:
        if os.path.lexists(target):
            _remove(target)
        raise


def relocate(source: Path, target: Path) -> None:
    if not is_respelling(source, target):
        _require_free(target)
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _relocate_across_disks(source, target)


def is_respelling(source: Path, target: Path) -> bool:
    """Whether both name one file, on a disk that ignores letter case."""
    return (
        str(source).casefold() == str(target).casefold()
        and os.path.lexists(target)
        and os.path.samestat(source.lstat(), target.lstat())
    )


def _relocate_across_disks(source: Path, target: Path) -> None:
    duplicate(source, target)
    try:
        _remove(source)
    except OSError as error:
        if _is_folder(source):
            said = f"{error.strerror}; part of it may be gone, and a whole copy is in {target}"
            raise OSError(error.errno, said) from None
        target.unlink()
        raise


def _require_free(target: Path) -> None:
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, f"{target} already exists")


def _copy_file(source: str, target: str) -> None:
    if not (Path(source).is_symlink() or Path(source).is_file()):
        raise OSError(errno.EINVAL, f"{source} is not an ordinary file")
    shutil.copy2(source, target, follow_symlinks=False)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _remove(path: Path) -> None:
    if _is_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink()
