"""Writing over a file where it lies, for one that a new file under its name would not stand for."""

import os
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from bodies.desktop import disk


def would_lose_something(file: Path) -> bool:
    """Whether a new file in its place would lack its owner, its group or its attributes."""
    status = file.stat()
    is_bound = hasattr(os, "geteuid") and os.geteuid() != 0
    if is_bound and (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid()):
        return True
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            return any(name != "security.selinux" for name in os.listxattr(file))
    return False


def overwrite(file: Path, source: Path) -> None:
    """The file grows first, so that a full disk stops it before any old byte is lost."""
    wanted = source.stat()
    with file.open("r+b") as out:
        size = out.seek(0, os.SEEK_END)
        out.writelines(disk.pieces(source, size, wanted.st_size))
        out.flush()
        out.seek(0)
        out.writelines(disk.pieces(source, 0, min(size, wanted.st_size)))
        out.truncate(wanted.st_size)
        os.fsync(out.fileno())
    # Only its owner may set a file's times.
    with suppress(PermissionError):
        os.utime(file, ns=(wanted.st_atime_ns, wanted.st_mtime_ns))


def is_part_way(file: Path, old: Path, new: Path) -> bool:
    """Whether each of its bytes is the old one or the new one, so that nobody else has written."""
    sizes = [path.stat().st_size for path in (file, old, new)]
    if sizes[0] < min(sizes[1:]):
        return False
    sides = (disk.pieces(path, 0, sizes[0]) for path in (file, old, new))
    return all(
        piece in others or all(byte in either for byte, *either in zip_longest(piece, *others))
        for piece, *others in zip_longest(*sides, fillvalue=b"")
    )
