"""Reading an overlay's upper folder, which holds just what a command changed."""

import filecmp
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from bodies.desktop import disk

_MARKS = "user.overlay."


@dataclass(frozen=True)
class Entry:
    file: Path
    status: os.stat_result
    """As the command left it."""
    children: dict[str, "Entry"] = field(default_factory=dict)
    is_opaque: bool = False
    """The folder was made afresh, so nothing shows through of one that was there before."""
    is_copy: bool = False
    """It began as a real file, of this name or another."""
    existed: bool = False
    """A real file is known to have had this name."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)

    @property
    def is_deletion(self) -> bool:
        """A pipe is not carried over, so it only deletes what had its name."""
        return stat.S_IFMT(self.status.st_mode) not in (stat.S_IFDIR, stat.S_IFREG, stat.S_IFLNK)

    @property
    def mode(self) -> int:
        return stat.S_IMODE(self.status.st_mode)

    def is_same_as(self, path: Path) -> bool:
        """In its contents, modes and times, as a file is that was only opened, or moved."""
        other = path.lstat()
        if self.status.st_mode != other.st_mode:
            return False
        if stat.S_ISLNK(other.st_mode):
            return os.readlink(self.file) == os.readlink(path)  # noqa: PTH115 - Path's drops "/."
        if not os.access(path, os.R_OK):
            return False
        if not self.is_folder:
            is_alike = self.status.st_mtime_ns == other.st_mtime_ns
            return is_alike and filecmp.cmp(self.file, path, shallow=False)
        return (
            os.access(path, os.X_OK)
            and self.children.keys() == {inner.name for inner in path.iterdir()}
            and all(child.is_same_as(path / name) for name, child in self.children.items())
        )


def read(file: Path, real: Path) -> Entry:
    """It opens each folder for good, and takes the overlay's marks off each file."""
    status = file.lstat()
    marks = [name for name in os.listxattr(file, follow_symlinks=False) if name.startswith(_MARKS)]
    is_copy = f"{_MARKS}origin" in marks
    # A device stands for a real file that was deleted.
    existed = os.path.lexists(real) or stat.S_ISCHR(status.st_mode)
    if stat.S_ISDIR(status.st_mode):
        file.chmod(stat.S_IRWXU)
        children = {inner.name: read(inner, real / inner.name) for inner in sorted(file.iterdir())}
        # An overlay cannot rename a real folder, so its copy has its name.
        is_opaque, existed = f"{_MARKS}opaque" in marks, existed or is_copy
        return Entry(file, status, children, is_opaque, is_copy, existed)
    if stat.S_ISREG(status.st_mode):
        # A program that runs as its owner, whoever starts it, is no mere file.
        mode = disk.mode_of(file) & ~(stat.S_ISUID | stat.S_ISGID)
        file.chmod(mode | stat.S_IRUSR | stat.S_IWUSR)
        for name in marks:
            os.removexattr(file, name)
        file.chmod(mode)
    return Entry(file, status, is_copy=is_copy, existed=existed)
