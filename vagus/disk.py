"""Room on the disk: measuring it, freeing it, and noticing that there is none, which SQLite and
Temporal report in many ways, and seldom by name."""

import asyncio
import errno
import logging
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

# With less than this, small writes may succeed while the databases' fail.
LEAST_FREE_BYTES = 8 * 2**20
RECHECK_SECONDS = 1.0
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

log = logging.getLogger(__name__)


def disk_full(folder: Path) -> str | None:
    """What to tell people, if the disk that holds this folder is full."""
    try:
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        if shutil.disk_usage(existing).free >= LEAST_FREE_BYTES:
            # Only a write shows that a quota or the inodes are used up.
            with tempfile.TemporaryFile(dir=existing) as probe:
                os.write(probe.fileno(), b"x")
            return None
    except OSError as error:
        if error.errno not in _NO_ROOM:
            return None
    return f"The disk is full. Free some space for {folder}."


def size_of(path: Path) -> int:
    """Of a file, or of all that can be read in a folder. Links are not followed."""
    total = 0
    with suppress(OSError):
        status = path.lstat()
        if not stat.S_ISDIR(status.st_mode):
            return status.st_size
        total = sum(map(size_of, path.iterdir()))
    return total


def remove(path: Path) -> None:
    """As much of a file or a folder as can be, read-only folders in it included."""
    with suppress(OSError):
        if not stat.S_ISDIR(path.lstat().st_mode):
            path.unlink()
            return
        with suppress(OSError):
            path.chmod(stat.S_IRWXU)
        for inner in path.iterdir():
            remove(inner)
        path.rmdir()


async def wait_for_room(folder: Path) -> None:
    if problem := disk_full(folder):
        log.warning("%s", problem)
        while disk_full(folder):
            await asyncio.sleep(RECHECK_SECONDS)
