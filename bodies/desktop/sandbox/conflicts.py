"""What someone else did, while a command ran, that its changes would overwrite or take back."""

from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

from bodies.desktop import disk
from bodies.desktop.changes.plan import Change
from bodies.desktop.sandbox.runs import Run


def changed_meanwhile(changes: list[Change], missing: Set[Path], ran: Run) -> list[Path]:
    """`missing` have gone from the real folder, unless the command renamed a file to them."""
    began_ns = ran.sandbox.began_ns
    firm = [(change.kind, Path(change.path)) for change in changes if not change.optional]
    overwritten = [path for kind, path in firm if kind in ("replaced", "appended", "deleted")]
    remade = (path for kind, path in firm if kind in ("created", "folder") and path in missing)
    above = {folder for path in overwritten for folder in path.parents}
    folders = (each for each in above if any(map(each.is_relative_to, ran.layers)))
    theirs = {inner for path in overwritten for inner in _newer_in(path, began_ns)}
    theirs |= {path for kind, path in firm if kind == "mode" and _is_newer(path, began_ns)}
    theirs |= {path for path in remade if _is_newer(path.parent, began_ns)}
    theirs |= {folder for folder in folders if _has_moved(folder, began_ns)}
    return sorted(theirs)


def _is_newer(path: Path, moment_ns: int) -> bool:
    with suppress(OSError):
        return path.lstat().st_ctime_ns > moment_ns
    return False


def _newer_in(path: Path, moment_ns: int) -> Iterator[Path]:
    with suppress(OSError):
        if _is_newer(path, moment_ns):
            yield path
        elif disk.is_folder(path):
            for inner in path.iterdir():
                yield from _newer_in(inner, moment_ns)


def _has_moved(folder: Path, moment_ns: int) -> bool:
    """A move leaves the times of its files alone. It sets the folder's ctime, but not its mtime."""
    status = folder.lstat()
    return status.st_ctime_ns > moment_ns and status.st_ctime_ns != status.st_mtime_ns
