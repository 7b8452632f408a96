"""A whole home in one file, and back."""

import os
import shutil
import sqlite3
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath

from filelock import FileLock

from vagus.errors import ConflictError, VagusError
from vagus.launch.health import local_health
from vagus.launch.record import end_leftovers
from vagus.launch.run_folder import RunFolder
from vagus.launch.waiting import wait_until
from vagus.settings import Settings

FORMAT = "vagus-backup-1"
"""The name of the one folder in the archive."""
SET_ASIDE = "before-restore-"
LEFT_OUT = ("run", "logs", SET_ASIDE + "*")
SQLITE_HEADER = b"SQLite format 3\0"
SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")


def back_up(settings: Settings, target: Path) -> None:
    run = RunFolder(settings.home)
    if not _contents(settings):
        raise VagusError(f"{settings.home} holds nothing to back up. Is VAGUS_HOME right?")
    run.create()
    draft = target.with_name(target.name + ".part")
    draft.touch(mode=0o600)
    try:
        with tempfile.TemporaryDirectory(dir=run.path) as scratch:
            # Temporal's histories point into the store, so the two are copied at one moment.
            # Journals and artifacts may be newer than that, as they may be after a crash.
            with _standing_still(settings, run):
                copies = {
                    path: _copy_database(path, Path(scratch) / path.name)
                    for path in _contents(settings)
                    if _is_database(path)
                }
            with tarfile.open(draft, "w:gz", compresslevel=3) as archive:
                packer = _Packer(archive, Path(scratch) / "copy", {draft, target, settings.cache})
                for path in _contents(settings):
                    # A link at the top, such as prompts kept elsewhere, stands for its target.
                    packer.add(copies.get(path, path).resolve(), f"{FORMAT}/{path.name}")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def restore(settings: Settings, source: Path, *, replace: bool) -> Path | None:
    """Unpack a backup into the home. Returns the folder to which its old contents were moved."""
    run = RunFolder(settings.home)
    place = run.claim()
    if not place:
        raise ConflictError(f"Vagus is running on {settings.home}. Stop it first: `vagus down`.")
    try:
        end_leftovers(run)
        old = [path for path in _contents(settings) if path.resolve() != source.resolve()]
        if old and not replace:
            raise ConflictError(
                f"{settings.home} is not empty. Add --replace to set its contents aside, "
                "or set VAGUS_HOME to a new folder."
            )
        with tempfile.TemporaryDirectory(dir=run.path) as scratch:
            _unpack(source, Path(scratch))
            aside = None
            if old:
                prefix = SET_ASIDE + time.strftime("%Y%m%d-")
                aside = Path(tempfile.mkdtemp(prefix=prefix, dir=settings.home))
                for path in old:
                    path.rename(aside / path.name)
            for path in (Path(scratch) / FORMAT).iterdir():
                path.rename(settings.home / path.name)
        return aside
    finally:
        place.release()


def _contents(settings: Settings) -> list[Path]:
    return [
        path
        for path in sorted(settings.home.glob("*"))
        if not any(path.match(name) for name in LEFT_OUT)
        and not settings.cache.is_relative_to(path)
    ]


@contextmanager
def _standing_still(settings: Settings, run: RunFolder) -> Iterator[None]:
    if settings.temporal_address and settings.database_url:
        yield
    elif place := run.claim():
        try:
            if not end_leftovers(run) and local_health(settings) != "absent":
                raise ConflictError(
                    f"A gateway that `vagus up` did not start is at {settings.local_url}. "
                    "Stop it and its workers, then back up."
                )
            yield
        finally:
            place.release()
    else:
        with FileLock(run.backup_lock):
            if not wait_until(run.still.exists, 60):
                raise VagusError("The brain did not stop for the backup. Run `vagus down` first.")
            yield


def _is_database(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def _copy_database(path: Path, copy: Path) -> Path:
    """A copy with what its write-ahead log holds, whoever is writing."""
    copy.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(copy)) as still:
            live.backup(still)
    except sqlite3.Error as error:
        raise VagusError(f"{path} cannot be copied: {error}.") from None
    return copy


class _Packer:
    def __init__(self, archive: tarfile.TarFile, scratch: Path, skipped: set[Path]) -> None:
        self._archive = archive
        self._scratch = scratch
        self._skipped = {path.resolve() for path in skipped}

    def add(self, path: Path, name: str) -> None:
        if path in self._skipped or self._is_side_file(path):
            return
        try:
            source = _copy_database(path, self._scratch) if _is_database(path) else path
            # Forgotten, or files that share their bytes would be stored as hard links.
            self._archive.inodes.clear()  # type: ignore[attr-defined]
            if source.is_symlink() or source.is_file() or source.is_dir():
                self._archive.add(source, name, recursive=False)
            inner = sorted(path.iterdir()) if path.is_dir() and not path.is_symlink() else []
        except FileNotFoundError:
            return  # The running brain has cleared it away meanwhile.
        for child in inner:
            self.add(child, f"{name}/{child.name}")

    @staticmethod
    def _is_side_file(path: Path) -> bool:
        database, dash, ending = path.name.rpartition("-")
        return (
            bool(database)
            and dash + ending in SQLITE_SIDE_FILES
            and _is_database(path.with_name(database))
        )


def _unpack(source: Path, folder: Path) -> None:
    try:
        with tarfile.open(source, "r:gz") as archive:
            links = []
            for member in archive:
                path = _place(member, folder)
                if member.issym():
                    links.append(member)
                else:
                    _unpack_member(archive, member, path)
            # Last, so that nothing is written through one.
            for member in links:
                _place(member, folder).symlink_to(member.linkname)
            # The checksum is at the very end.
            while archive.fileobj.read(2**20):
                pass
        if not (folder / FORMAT).is_dir() or (folder / FORMAT).is_symlink():
            raise tarfile.TarError("it is empty")
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise VagusError(
            f"{source} cannot be restored ({error}). It must be a whole file that "
            "`vagus backup` wrote. The home is as it was."
        ) from None


def _place(member: tarfile.TarInfo, folder: Path) -> Path:
    name = PurePath(member.name)
    path = folder / name
    inside = (
        name.parts[:1] == (FORMAT,)
        and ".." not in name.parts
        and name.parts[1:2] != ("run",)
        and path.resolve().is_relative_to(folder.resolve() / FORMAT)
    )
    if not inside or not (member.isfile() or member.isdir() or member.issym()):
        raise tarfile.TarError(f"{member.name} is no part of a home")
    return path


def _unpack_member(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
    if content := archive.extractfile(member):
        if member.size > shutil.disk_usage(path.parent).free:
            raise tarfile.TarError(f"the disk has no room for {member.name}")
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(member.mode & 0o755 | 0o600)
        os.utime(path, (member.mtime, member.mtime))
